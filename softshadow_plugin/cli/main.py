"""Parses the command line, and turns failures into one line on stderr and an exit code."""

import argparse
import logging
import re
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from softshadow_plugin.cli import doctor, evaluate, host, install, remove
from softshadow_plugin.core.errors import SoftShadowError

COMMANDS = (remove, install, doctor, evaluate, host)


class Parser(argparse.ArgumentParser):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(allow_abbrev=False, **kwargs)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # so that `--box -5,0,90,90` is a value

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"softshadow: {message} (see '{self.prog} --help')\n")


class Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print("softshadow", version("softshadow"))
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="softshadow", description="Remove shadows from photos, on this computer and at full size.")
    parser.add_argument("--version", action=Version, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.add_parser(subparsers)
    args = parser.parse_args(argv)
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("softshadow: %(message)s"))
    logging.getLogger("softshadow").handlers = [handler]
    try:
        return int(args.run(args))
    except SoftShadowError as error:
        print(f"softshadow: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("softshadow: interrupted", file=sys.stderr)
        return 130
