"""Parses the command line, and turns failures into one line on stderr and an exit code."""

import argparse
import logging
import os
import re
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from softshadow_plugin.cli import app, doctor, evaluate, host, install, remove, train
from softshadow_plugin.cli.messages import advised, say
from softshadow_plugin.core.errors import SoftShadowError

COMMANDS = (remove, install, doctor, train, evaluate, host)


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


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = Parser(
        prog="softshadow",
        usage="softshadow [PHOTO | FOLDER] [--model NAME|FILE] [--device DEVICE]\n       softshadow COMMAND ...",
        description="Remove shadows from photos, on this computer and at full size. With no command, open the app.",
    )
    parser.add_argument("--version", action=Version, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(prog="softshadow", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.add_parser(subparsers)
    first = words[0] if words else ""
    if first.startswith(app.OPTIONS) or not (first in subparsers.choices or first.startswith("-")):
        app.add_arguments(parser := Parser(prog="softshadow", description="Open the app."))
    return parser.parse_args(words)


def main(argv: Sequence[str] | None = None) -> int:
    args = parse(sys.argv[1:] if argv is None else argv)
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("softshadow: %(message)s"))
    logging.getLogger("softshadow").handlers = [handler]
    try:
        status = int(args.run(args))
        print(end="", flush=True)  # which, unlike sys.stdout.flush, allows for an app with no console
        return status
    except SoftShadowError as error:
        say(advised(str(error), error))
        return 1
    except MemoryError:
        say("there is not enough memory")
        return 1
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain again when it flushes at exit.
        for stream in (sys.stdout, sys.stderr):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return 141
    except KeyboardInterrupt:
        say("interrupted")
        return 130
