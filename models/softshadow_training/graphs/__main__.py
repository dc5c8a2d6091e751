"""Export the shipped graphs again, after a change to the networks' code. New weights need no new graphs."""

import argparse

from softshadow_plugin.engine.runtime.graphs import SHIPPED_GRAPHS
from softshadow_training.graphs.export import EXPORTED, export

parser = argparse.ArgumentParser(prog="python -m softshadow_training.graphs", description=__doc__)
parser.add_argument("architectures", nargs="*", metavar="ARCHITECTURE", help=f"default: {' '.join(EXPORTED)}")
for name in parser.parse_args().architectures or EXPORTED:
    export(name, SHIPPED_GRAPHS / name)
    print(SHIPPED_GRAPHS / name)
