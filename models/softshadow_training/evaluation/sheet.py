"""The contact sheet: before, after, soft mask and truth, from the worst picture to the best."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from PIL.PngImagePlugin import PngInfo

from softshadow_plugin.core.atomic import atomic_write
from softshadow_plugin.core.errors import PhotoError
from softshadow_training.evaluation.outcome import Outcome, Scored

ROWS, COLUMNS, CAPTION, GAP = 12, 2, 18, 4
MARK = b"SoftShadow contact sheet"


def check_replaceable(path: Path) -> None:
    """Only an earlier contact sheet may be written over."""
    if path.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise PhotoError(f"{path}: a contact sheet is a .jpg or a .png")
    with suppress(OSError), Image.open(path) as old:
        if old.info.get("comment") in (MARK, MARK.decode()):
            return
    if path.exists():
        raise PhotoError(f"{path}: already exists and is not a contact sheet; choose another with --sheet")


def _verdict(picture: Scored) -> str:
    scores = picture.scores
    if "256/psnr/whole" in scores:
        return f"{scores['256/psnr/whole']:.1f} dB ({picture.merit:+.1f})"
    return ", ".join(key if scores[key] else f"not {key}" for key in ("found", "gone") if key in scores)


def write_sheet(outcome: Outcome, path: Path) -> None:
    """A large set is sampled evenly by rank, with its worst and best included."""
    telling = [picture for picture in outcome.pictures if not picture.dull] or outcome.pictures
    ranked = sorted(telling, key=lambda picture: picture.merit)
    shown = [ranked[round(at)] for at in np.linspace(0, len(ranked) - 1, min(len(ranked), ROWS * COLUMNS))]
    height, width = np.max([picture.thumbnails[0].shape[:2] for picture in shown], 0) + np.array([CAPTION + GAP, GAP])
    across = width * max(len(picture.thumbnails) for picture in shown) + 4 * GAP
    sheet = Image.new("RGB", (across * min(COLUMNS, len(shown)), height * -(-len(shown) // COLUMNS)), "#303030")
    for place, picture in enumerate(shown):
        left, top = place % COLUMNS * across, place // COLUMNS * height
        caption = f"{picture.name}   {_verdict(picture)}"
        ImageDraw.Draw(sheet).text((left, top + 2), caption.encode(errors="replace").decode(), "white", font_size=13)
        for i, thumbnail in enumerate(picture.thumbnails):
            sheet.paste(Image.fromarray(thumbnail), (left + i * width, top + CAPTION))
    text = PngInfo()
    text.add_text("comment", MARK)
    try:
        with atomic_write(path) as partial:
            sheet.save(
                partial, Image.registered_extensions()[path.suffix.lower()], quality=90, comment=MARK, pnginfo=text
            )
    except OSError as error:
        raise PhotoError(f"{path}: cannot write the contact sheet: {error.strerror}") from error
