"""`softshadow [PHOTO | FOLDER]`."""

import argparse
import os
from pathlib import Path

from softshadow_plugin.cli.options import add_model_options, use_base_dir

OPTIONS = ("--model", "--device", "--base-dir")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", type=_existing, metavar="PHOTO | FOLDER")
    add_model_options(parser)
    parser.set_defaults(run=run, model=None, device=None)  # the app's settings decide


def _existing(word: str) -> Path:
    if not os.path.exists(word):  # noqa: PTH110 - Path.exists raises on an over-long name
        raise argparse.ArgumentError(None, f"{word}: no such photo, folder or command")
    return Path(word)


def run(args: argparse.Namespace) -> int:
    from softshadow_gui.app import main

    use_base_dir(args)
    return main(args.path, **{name: value for name in ("model", "device") if (value := getattr(args, name))})
