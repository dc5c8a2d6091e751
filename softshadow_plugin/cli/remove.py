"""`softshadow remove`."""

import argparse
import json
import os
from collections.abc import Callable
from pathlib import Path

from softshadow_plugin.cli.options import Subparsers, add_model_options, load_networks


def add_parser(subparsers: Subparsers) -> None:
    summary = "remove the shadows from photos and folders"
    parser = subparsers.add_parser("remove", help=summary, description=summary)
    parser.add_argument("inputs", type=Path, nargs="+", metavar="INPUT", help="a photo, or a folder to mirror")
    parser.add_argument("-o", "--output", required=True, help="a file for one photo, else a folder")
    parser.add_argument(
        "--format", help="jpg, png, tiff, webp, avif, heic, psd or ora (default: OUTPUT's extension, else INPUT's)"
    )
    for name, what in (
        ("--save-mask", "also write the soft mask, as OUTPUT.mask.png"),
        ("--strip-metadata", "leave out EXIF, XMP and IPTC, such as the place and date"),
        ("--overwrite", "replace files that are in the way, but never an original"),
        ("--include-doubtful", "in a folder, also change the photos that the model is unsure of"),
        ("--report", "also write an offline page with before and after sliders"),
        ("--dry-run", "list what would be done, and write nothing"),
        ("--json", "print the result for each photo as JSON"),
    ):
        parser.add_argument(name, action="store_true", help=what)
    edit = parser.add_argument_group(
        "corrections", "Positions are pixels of the upright photo. Prompts may be repeated."
    )
    for name, form, what in (
        ("--click", "X,Y", "also remove the shadow here"),
        ("--keep", "X,Y", "keep the shadow here"),
        ("--box", "X0,Y0,X1,Y1", "work only inside this box"),
    ):
        edit.add_argument(name, type=_numbers(form), action="append", default=[], metavar=form, help=what)
    edit.add_argument("--mask", type=Path, metavar="FILE", help="work only where this picture is white")
    edit.add_argument("--strength", type=float, metavar="0..1", help="how much of the shadow goes (default: 1)")
    add_model_options(parser)
    parser.set_defaults(run=run)


def _numbers(form: str) -> Callable[[str], list[float]]:
    def parse(text: str) -> list[float]:
        try:
            return [float(part) for part, _ in zip(text.split(","), form.split(","), strict=True)]
        except ValueError:
            raise argparse.ArgumentTypeError(f"expected the numbers {form}, not {text!r}") from None

    return parse


def run(args: argparse.Namespace) -> int:
    from softshadow_plugin.cli.album_log import AlbumLog
    from softshadow_plugin.engine.album import Options, Status, run_album

    # os.path.isdir does not raise for a name that is too long.
    folders = any(map(os.path.isdir, (args.inputs[0], args.output))) or args.output.endswith(("/", os.sep))
    single = len(args.inputs) == 1 and not folders
    options = Options(
        format=args.format,
        clicks=args.click,
        keep=args.keep,
        boxes=args.box,
        mask=args.mask,
        strength=args.strength,
        model=args.model,
        # Someone who names one photo and its output will look at it.
        include_doubtful=args.include_doubtful or single,
        strip_metadata=args.strip_metadata,
        save_mask=args.save_mask,
        overwrite=args.overwrite,
        dry_run=args.dry_run,
        report=args.report,
    )
    with AlbumLog(single=single, list_plan=not args.json, say_unchanged=args.strength != 0) as log:
        output = Path(args.output)
        album = run_album(args.inputs, output, lambda: load_networks(args), options, log.show, single=single)
        log.album = album
    if args.json:
        print(json.dumps(album.to_dict(), indent=2))
    return int(album.counts[Status.FAILED] > 0)
