"""What each finishing rule earns: the scores of evaluation sets with all the rules, and with each one off in turn.

python benchmarks/rules.py SET_DIR... [--every N] [--rules grain,sharpening] [--levelled] [--model FILE]

A set of pairs gives PSNR in dB. A labelled set gives the shares found and gone of its photos with masks, and the share
of its others that an album leaves alone. The networks run once for all the rules that show them the same thing.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from softshadow_plugin.core.arrays import Floats, from_floats, to_floats
from softshadow_plugin.core.files import read_photo
from softshadow_plugin.engine.rules import Rules
from softshadow_plugin.engine.runtime.networks import Networks
from softshadow_plugin.engine.session import Session
from softshadow_training.data.labels import MASK, Label
from softshadow_training.evaluation import metrics
from softshadow_training.evaluation.outlined import FOUND, Outlined
from softshadow_training.evaluation.sets import Case, read_set
from softshadow_training.evaluation.trial import LEFT_ALONE, srgb

RULES = [field.name for field in fields(Rules)]


class Remembering:
    """Networks that answer each question about one photo once."""

    def __init__(self, networks: Networks) -> None:
        self.info, self.identity, self._answers = networks.info, networks.identity, {}
        self.encode, self.soft_masks, self.light = map(
            self._once, (networks.encode, networks.soft_masks, networks.light)
        )

    def _once(self, call: Callable[..., Any]) -> Callable[..., Any]:
        def remembered(*arguments: Any) -> Any:
            key = call.__name__, *(each.tobytes() if isinstance(each, np.ndarray) else id(each) for each in arguments)
            if key not in self._answers:
                self._answers[key] = call(*arguments)
            return self._answers[key]

        return remembered


def psnr(result: Floats, truth: Floats) -> float:
    return metrics.psnr(float(np.square(result - truth).mean(dtype=np.float64)))


def scores(
    case: Case | Label, networks: Networks, variants: dict[str, Rules], levelled: bool
) -> Iterator[tuple[str, dict[str, float]]]:
    photo, remembering = read_photo(case.photo), Remembering(networks)
    if isinstance(case, Label):
        photo = replace(photo, pixels=np.ascontiguousarray(case.cropped(photo.pixels)), alpha=None)
    before, clean = srgb(photo), isinstance(case, Label) and case.label != MASK
    truth = srgb(read_photo(case.free)) if isinstance(case, Case) else None
    for name, rules in variants.items():
        relight = Session(photo, remembering, rules=rules).relight(in_album=clean)
        after = srgb(relight.result())
        if clean:
            yield name, {"left alone": relight.doubtful or metrics.moved_share(after, before) < LEFT_ALONE}
        elif truth is None:
            outlined = Outlined(from_floats(to_floats(read_photo(case.mask).pixels), np.uint8))
            found = outlined.overlap(to_floats(relight.mask())) > FOUND
            yield name, {"found": found, "gone": outlined.gone(before, after)}
        else:
            after = metrics.levelled(after, truth) if levelled else after
            yield name, {"256": psnr(metrics.small(after), metrics.small(truth)), "full size": psnr(after, truth)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+", metavar="SET_DIR")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="score one picture in N")
    parser.add_argument("--rules", default=",".join(RULES), help="those to switch off (default: %(default)s)")
    parser.add_argument("--split", default="dev")
    parser.add_argument("--levelled", action="store_true")
    parser.add_argument("--model", default="default")
    args = parser.parse_args()
    variants = {"all rules": Rules()} | {f"no {name}": Rules(**{name: False}) for name in args.rules.split(",") if name}
    networks = Networks.load(args.model, "cpu")
    for folder in args.sets:
        cases = read_set(folder, args.split, args.every)
        table: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in variants}
        for case in cases:
            for name, own in scores(case, networks, variants, args.levelled):
                for measure, value in own.items():
                    table[name][measure].append(value)
        measures = table["all rules"]
        print(f"\n| {folder.name} |", " | ".join(f"{name} ({len(values)})" for name, values in measures.items()), "|")
        print("|---" * (len(measures) + 1) + "|")
        for name, row in table.items():
            print(f"| {name} |", " | ".join(f"{fmean(values):.3f}" for values in row.values()), "|", flush=True)


if __name__ == "__main__":
    main()
