"""`softshadow evaluate`."""

import argparse
import json
from pathlib import Path

from softshadow_plugin.cli.options import Subparsers, add_model_options, load_networks


def _at_least_one(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("it must be a whole number, 1 or more")
    return int(text)


def add_parser(subparsers: Subparsers) -> None:
    summary = "score the model on a set of pictures"
    parser = subparsers.add_parser("evaluate", help=summary, description=summary)
    parser.add_argument(
        "set",
        type=Path,
        metavar="SET_DIR",
        help="holds shadow/NAME with free/NAME (removal) or mask/NAME (detection), labels.csv with photos/ and masks/, "
        "or only shadow-free photos",
    )
    parser.add_argument(
        "--shadows", default="spoiling", choices=("spoiling", "all"), help="which shadows to remove (default: spoiling)"
    )
    parser.add_argument("--split", default="dev", metavar="NAME", help="the rows of labels.csv to score (default: dev)")
    parser.add_argument("--every", type=_at_least_one, default=1, metavar="N", help="score one picture in N")
    parser.add_argument("--levelled", action="store_true", help="scale each channel of a result to the truth's mean")
    parser.add_argument(
        "--clicks", type=int, default=3, metavar="N", help="simulated clicks for detection (default: 3)"
    )
    parser.add_argument("--sheet", type=Path, metavar="FILE", help="default: SET_NAME-sheet.jpg in this folder")
    parser.add_argument("--json", action="store_true", help="print every picture's scores and the means as JSON")
    add_model_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from softshadow_plugin.core.edit import Edit
    from softshadow_training.evaluation.evaluate import evaluate
    from softshadow_training.evaluation.sets import read_set
    from softshadow_training.evaluation.sheet import check_replaceable, write_sheet
    from softshadow_training.evaluation.table import table

    cases = read_set(args.set, args.split, args.every)
    sheet = args.sheet or Path(f"{args.set.resolve().name}-sheet.jpg")
    check_replaceable(sheet)
    outcome = evaluate(
        cases, load_networks(args), levelled=args.levelled, clicks=args.clicks, edit=Edit(scope=args.shadows)
    )
    print(json.dumps(outcome.to_dict(), indent=1) if args.json else f"{table(outcome)}\nContact sheet: {sheet}")
    write_sheet(outcome, sheet)
    return 0
