"""Options that several subcommands share."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from softshadow_plugin.engine.networks import Networks

Subparsers: TypeAlias = "argparse._SubParsersAction[Any]"


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("model")
    group.add_argument("--model", default="default", metavar="NAME|FILE", help="a shipped model or a checkpoint")
    group.add_argument("--device", default="auto", choices=("auto", "cpu", "cuda", "mps"), help="default: auto")
    group.add_argument(
        "--base-dir", type=Path, metavar="FOLDER", help="take SAM's model.safetensors from here, with no download"
    )


def load_networks(args: argparse.Namespace) -> "Networks":
    from softshadow_plugin.engine.networks import Networks
    from softshadow_plugin.engine.store import BASE_VARIABLE
    from softshadow_plugin.engine.terminal import terminal_job

    if args.base_dir:
        os.environ[BASE_VARIABLE] = str(args.base_dir)
    with terminal_job() as job:
        return Networks(args.model, args.device, job)
