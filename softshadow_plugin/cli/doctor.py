"""`softshadow doctor`."""

import argparse

from softshadow_plugin.cli.options import Subparsers


def add_parser(subparsers: Subparsers) -> None:
    summary = "check the model, the device, Qt and the plug-ins, and say how to mend each fault"
    subparsers.add_parser("doctor", help=summary, description=summary).set_defaults(run=run)


def run(_args: argparse.Namespace) -> int:
    from softshadow_installer.doctor import findings

    faults = 0
    for finding in findings():
        print(finding, flush=True)
        faults += finding.fault
    return 1 if faults else 0
