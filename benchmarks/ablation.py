"""SoftShadow's ablation on a short, equal budget: python benchmarks/ablation.py SET_DIR.

Run it where the small recipe's data is. Each row trains untouched SAM jointly with a briefly trained remover, on the
same samples in the same order. A stopped run resumes.
"""

import sys
from pathlib import Path

from softshadow_plugin.engine.runtime.networks import Networks
from softshadow_training.evaluation.evaluate import evaluate
from softshadow_training.evaluation.sets import read_set
from softshadow_training.recipe import Losses, Stage, Validation, read_recipe
from softshadow_training.trainer import Trainer

SMALL = Path(__file__).parents[1] / "models/recipes/softshadow-small.toml"
REMOVER_STEPS, JOINT_STEPS = 600, 500
JOINT_RATE = 0.35
"""At the full rates, with no masker stage before it, the mask can saturate in the first steps."""
EVERY = 3
"""One picture in this many is scored."""
ROWS = {
    "removal": (Losses(mask=0, penumbra=0, removal=1), False),
    "removal-mask": (Losses(mask=1, penumbra=0, removal=1), False),
    "removal-mask-penumbra": (Losses(mask=1, penumbra=0.1, removal=1), False),
    "removal-binary-mask": (Losses(mask=1, penumbra=0, removal=1), True),
}
SCORES = ("psnr/untouched", "psnr/whole", "ssim/whole", "lab/whole", "psnr/penumbra", "lab/penumbra")


def train(name: str, binary: bool, **changes: object) -> Path:
    recipe = read_recipe(SMALL)
    sources = [source.model_copy(update={"binary": binary}) for source in recipe.sources]
    common = {"out": Path("runs/ablation", name), "sources": sources, "validation": Validation(samples=2, times=1)}
    return Trainer(recipe.model_copy(update=common | changes)).train()


def main() -> None:
    cases = read_set(Path(sys.argv[1]))[::EVERY]
    print(f"{len(cases)} pictures at 256 px:", *SCORES)
    for name, (losses, binary) in ROWS.items():
        alone = [Stage(name="remover", batch=4)]
        start = train("binary-remover" if binary else "soft-remover", binary, steps=REMOVER_STEPS, stages=alone)
        joint = [Stage(name="joint", rate=JOINT_RATE, decay=0.4)]
        weights = train(name, binary, start=str(start), steps=JOINT_STEPS, stages=joint, losses=losses)
        means = evaluate(cases, Networks.load(weights)).means
        print(f"{name:24}", *(f"{means['256/' + score]:8.3f}" for score in SCORES), flush=True)


if __name__ == "__main__":
    main()
