"""`softshadow install` and `softshadow uninstall`."""

import argparse

from softshadow_plugin.cli.options import Subparsers


def add_parser(subparsers: Subparsers) -> None:
    for name, summary in (
        ("install", "add Remove Shadow to GIMP or Krita, or SoftShadow to the desktop's menu"),
        ("uninstall", "undo install"),
    ):
        parser = subparsers.add_parser(name, help=summary, description=summary)
        parser.add_argument("target", choices=("gimp", "krita", "desktop"))
        parser.set_defaults(run=run, remove=name == "uninstall")


def run(args: argparse.Namespace) -> int:
    from softshadow_installer import install, uninstall

    print(*(uninstall if args.remove else install)(args.target), sep="\n")
    return 0
