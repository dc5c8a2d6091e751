"""`softshadow remove`."""

import argparse
import glob
import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from softshadow_plugin.cli.options import Subparsers, add_model_options, load_networks
from softshadow_plugin.cli.tuning import tune_process
from softshadow_plugin.core.errors import PhotoError

if TYPE_CHECKING:
    from softshadow_plugin.engine.runtime.networks import Networks

_EXTENSION = re.compile(r"\.[a-z][a-z0-9]{1,4}", re.IGNORECASE)
"""What ends the name of a file, but not that of a folder such as `Trip 2024.05`."""


def add_parser(subparsers: Subparsers) -> None:
    summary = "remove the shadows from photos and folders"
    parser = subparsers.add_parser("remove", help=summary, description=summary)
    parser.add_argument("inputs", type=Path, nargs="+", metavar="INPUT", help="a photo, or a folder to mirror")
    parser.add_argument("-o", "--output", required=True, help="a file for one photo, or a folder")
    parser.add_argument(
        "--format", help="jpg, png, tiff, webp, avif, heic, psd or ora (default: OUTPUT's extension, else INPUT's)"
    )
    for name, what in (
        ("--save-mask", "also write the soft mask, as OUTPUT.mask.png"),
        ("--strip-metadata", "leave out EXIF, XMP and IPTC, such as the place and date"),
        ("--overwrite", "replace files in the way, but no original and no other photo's result"),
        ("--include-doubtful", "in a folder, also change the photos that the model is unsure of"),
        ("--report", "also write an offline page with before and after sliders"),
        ("--dry-run", "list what would be done, and write nothing"),
        ("--json", "print the result for each photo as JSON"),
    ):
        parser.add_argument(name, action="store_true", help=what)
    edit = parser.add_argument_group(
        "corrections", "Positions are pixels of the upright photo. Prompts may be repeated."
    )
    for name, form, what in (
        ("--click", "X,Y", "also remove the shadow here"),
        ("--keep", "X,Y", "keep the shadow here"),
        ("--box", "X0,Y0,X1,Y1", "remove every shadow in this box, and none outside it"),
    ):
        edit.add_argument(name, type=_numbers(form), action="append", default=[], metavar=form, help=what)
    for name, what in (
        ("--mask", "work only where this picture is white"),
        ("--blend", "where this picture is white, match the brightness and colour of the surface around"),
        ("--heal", "where this picture is white, fill in texture from nearby"),
    ):
        edit.add_argument(name, type=Path, metavar="FILE", help=what)
    edit.add_argument(
        "--shadows", choices=("spoiling", "all"), help="those that spoil the photo (the default), or every cast shadow"
    )
    edit.add_argument("--whiten", action="store_true", help="make paper or a plain backdrop evenly white")
    edit.add_argument("--strength", type=float, metavar="0..2", help="how much of the shadow goes (default: 1)")
    add_model_options(parser)
    parser.set_defaults(run=run)


def _numbers(form: str) -> Callable[[str], list[float]]:
    def parse(text: str) -> list[float]:
        try:
            return [float(part) for part, _ in zip(text.split(","), form.split(","), strict=True)]
        except ValueError:
            raise argparse.ArgumentTypeError(f"expected the numbers {form}, not {text!r}") from None

    return parse


def _expanded(inputs: Sequence[Path]) -> list[Path]:
    """Windows shells leave patterns such as `*.jpg` to the program. Brackets are only part of a name there."""
    from softshadow_plugin.engine.album.scan import natural_order

    paths = []
    for given in inputs:
        is_pattern = not os.path.lexists(given) and any(sign in str(given) for sign in "*?")
        matches = glob.glob(str(given).replace("[", "[[]")) if is_pattern else []  # noqa: PTH207
        paths += [Path(match) for match in sorted(matches, key=natural_order)] or [given]
    return paths


def _is_single(inputs: Sequence[Path], output: str) -> bool:
    """Whether one file goes to one file."""
    from softshadow_plugin.engine.album.naming import known_format

    # os.path.isdir does not raise for a name that is too long.
    suffix = Path(output).suffix
    if os.path.isdir(output) or output.endswith(("/", os.sep)) or not _EXTENSION.fullmatch(suffix):  # noqa: PTH112
        return False
    if len(inputs) == 1 and not os.path.isdir(inputs[0]):  # noqa: PTH112
        return True
    if known_format(suffix):
        raise PhotoError("this is the name of a file, and an album needs a folder", Path(output))
    return False


def _loader(args: argparse.Namespace) -> Callable[[], "Networks"]:
    """Start-up takes only one core, so the model is loaded meanwhile."""
    if args.dry_run:
        return lambda: load_networks(args)
    from softshadow_plugin.engine.runtime.head_start import head_start

    loading = head_start(args.model, args.device)
    return lambda: loading.result() or load_networks(args)


def run(args: argparse.Namespace) -> int:
    tune_process()
    networks = _loader(args)
    from softshadow_plugin.cli.album_log import AlbumLog
    from softshadow_plugin.engine.album import Options, Status, run_album

    inputs = _expanded(args.inputs)
    single = _is_single(inputs, args.output)
    options = Options(
        format=args.format,
        clicks=args.click,
        keep=args.keep,
        boxes=args.box,
        mask=args.mask,
        blend=args.blend,
        heal=args.heal,
        strength=args.strength,
        shadows=args.shadows,
        whiten=args.whiten,
        model=args.model,
        include_doubtful=args.include_doubtful,
        strip_metadata=args.strip_metadata,
        save_mask=args.save_mask,
        overwrite=args.overwrite,
        dry_run=args.dry_run,
        report=args.report,
    )
    with AlbumLog(single=single, list_plan=not args.json, say_unchanged=args.strength != 0) as log:
        output = Path(args.output)
        album = run_album(inputs, output, networks, options, log.show, single=single)
        log.album = album
    if args.json:
        print(json.dumps(album.to_dict(), indent=2))
    return int(album.counts[Status.FAILED] > 0 or bool(album.exposed))
