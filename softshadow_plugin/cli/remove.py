"""`softshadow remove`."""

import argparse
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from softshadow_plugin.cli.options import Subparsers, add_model_options, load_networks
from softshadow_plugin.core.errors import EditError, PhotoError


def add_parser(subparsers: Subparsers) -> None:
    summary = "remove the shadows from a photo"
    parser = subparsers.add_parser("remove", help=summary, description=summary)
    parser.add_argument("input", type=Path, metavar="INPUT")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--format", choices=("png", "jpg", "tiff"), help="default: OUTPUT's extension, else INPUT's")
    parser.add_argument("--save-mask", action="store_true", help="also write the soft mask, as OUTPUT.mask.png")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing output, but never an original")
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
    from softshadow_plugin.core.edit import Edit
    from softshadow_plugin.core.files import read_mask, read_photo
    from softshadow_plugin.core.sidecar import read_sidecar
    from softshadow_plugin.engine.export import mask_path, save_mask, save_result
    from softshadow_plugin.engine.session import Session

    photo = read_photo(args.input)
    for output in (args.output, mask_path(args.output))[: 1 + args.save_mask]:
        if output.exists() and any(given and output.samefile(given) for given in (args.input, args.mask)):
            raise PhotoError(f"{output}: this is an original, which is never replaced; choose another output")
        if output.exists() and not args.overwrite:
            raise PhotoError(f"{output}: already exists; give --overwrite to replace it")
    saved = read_sidecar(args.input)
    if saved and saved.photo_changed:
        raise EditError(
            f"{args.input}: the photo has changed since its edit was saved; save the edit again or delete it"
        )
    try:
        edit = (saved.edit if saved else Edit()).with_prompts(
            photo.size, args.click, args.keep, args.box, read_mask(args.mask) if args.mask else None
        )
        if args.strength is not None:
            edit = replace(edit, strength=args.strength)
    except EditError as error:
        raise EditError(f"{args.input}: {error}") from error
    relight = Session(photo, load_networks(args)).relight(edit)
    notes = save_result(relight, args.output, args.format)
    if args.save_mask:
        save_mask(relight, mask_path(args.output))
    for note in ["no shadow found"] * (relight.unchanged and edit.strength > 0) + notes:
        print(f"softshadow: {args.input}: {note}", file=sys.stderr)
    return 0
