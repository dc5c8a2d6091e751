"""`softshadow train RECIPE`."""

import argparse
from pathlib import Path

from softshadow_plugin.cli.options import Subparsers


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "train",
        help="train or fine-tune a model",
        description="Train a model as a recipe says. Run the same command again to resume.",
    )
    parser.add_argument("recipe", type=Path, metavar="RECIPE", help="a TOML file")
    parser.add_argument("--device", choices=["auto", "cpu"], default="auto", help="auto uses a GPU if there is one")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from softshadow_plugin.engine.runtime import extras

    extras.require("train", "training")
    from softshadow_training.recipe import read_recipe

    recipe = read_recipe(args.recipe)  # before torch is imported, so that a slip is reported at once
    from softshadow_training.trainer import Trainer

    trainer = Trainer(recipe, cpu=args.device == "cpu")
    weights = trainer.train()
    if trainer.accelerator.is_main_process:
        print(weights)
    return 0
