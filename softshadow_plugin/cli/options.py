"""Options that several subcommands share."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from softshadow_plugin.engine.runtime.networks import Networks

Subparsers: TypeAlias = "argparse._SubParsersAction[Any]"


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("model")
    group.add_argument("--model", default="default", metavar="NAME|FILE", help="a shipped model or a checkpoint")
    group.add_argument(
        "--device",
        default="auto",
        choices=("auto", "cpu", "cuda", "mps"),
        help="default: auto, which takes a GPU where it is quicker",
    )
    group.add_argument(
        "--base-dir", type=Path, metavar="FOLDER", help="take the base models from here, with no download"
    )


def use_base_dir(args: argparse.Namespace) -> None:
    """Through the environment, so that child processes know it too."""
    if args.base_dir:
        from softshadow_plugin.engine.runtime.store import BASE_VARIABLE

        os.environ[BASE_VARIABLE] = str(args.base_dir)


def load_networks(args: argparse.Namespace) -> "Networks":
    from softshadow_plugin.engine.runtime.networks import Networks
    from softshadow_plugin.engine.terminal import terminal_job

    use_base_dir(args)
    with terminal_job() as job:
        return Networks.load(args.model, args.device, job)
