"""One offline HTML page with a before and after slider for each photo, and a link to its result."""

import base64
import hashlib
import html
import io
import os
import tempfile
import threading
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

import cv2
import numpy as np
from PIL import Image

from softshadow_plugin.core.arrays import Pixels, from_floats, to_floats
from softshadow_plugin.core.colour import ColourSpace
from softshadow_plugin.core.files.writing import writing
from softshadow_plugin.engine.album.model import Album, Outcome, Review, Status
from softshadow_plugin.engine.render.reduction import Reduction
from softshadow_plugin.engine.render.relight import Relight

REPORT_NAME = "softshadow-report.html"

_SECTIONS: dict[Status | Review, tuple[str, str]] = {
    Status.DOUBTFUL: (
        "Doubtful",
        "Their shadows were left. The slider shows what would change: correct them in the app, "
        "or run again with --include-doubtful.",
    ),
    Status.FAILED: ("Failed", "Nothing was written for these."),
    Review.OLD_EDIT: (
        "Earlier corrections",
        "These were corrected without storing the result, so they may now come out otherwise. "
        "Look at each in the app, and save it.",
    ),
    Review.OTHER_SHADOWS: (
        "Other shadows",
        "These have clear shadows that do not spoil them, which were left. Choose them in the app, "
        "or run these photos again with --shadows all.",
    ),
    Status.REMOVED: ("Shadow removed", "Drag to compare. The least certain come first."),
    Status.UNCHANGED: ("Left as they are", "These have no shadow to remove, or their original was chosen."),
}
_BUTTONS = "".join(
    f'<button value="{value}">{label}</button>'
    for value, label in (("open", "Enlarge"), ("previous", "Previous"), ("next", "Next"), ("close", "Close"))
)
_ALBUM_SIDE = 10_000
"""All pictures together have about the pixels of a square of this side, which a browser still opens with ease."""
_LEAST_SIDE, _MOST_SIDE = 320, 1280


class Report:
    """Pictures wait in a temporary file, so that memory stays flat however many there are."""

    def __init__(self, path: Path, names: Mapping[Path, Path]) -> None:
        """`names` gives each photo's place in the mirrored tree. The page tells no other path."""
        self.path, self._names = path, names
        self._side = int(np.clip(_ALBUM_SIDE / len(names) ** 0.5, _LEAST_SIDE, _MOST_SIDE))
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._places: dict[Path, tuple[int, int]] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        self._spool.close()

    def add_relight(self, source: Path, relight: Relight) -> None:
        self.add(source, relight.reduction, None if relight.unchanged else relight.preview(), relight.photo.colour)

    def add(self, source: Path, before: Reduction, after: Pixels | None, after_colour: ColourSpace) -> None:
        alpha = None if before.photo.alpha is None else before.shrunk(before.photo.alpha)
        scale = min(1, self._side * (0.75 if after is None else 1) / max(before.shape))
        size = max(1, round(before.shape[1] * scale)), max(1, round(before.shape[0] * scale))
        markup = _picture(before.pixels, alpha, before.photo.colour, size, "before")
        if after is not None:
            markup += _picture(after, alpha, after_colour, size, "after")
            markup += '<input type="range" aria-label="Before on the left, after on the right">'
        data = f'<div class="{"still" if after is None else "pair"}">{markup}</div>'.encode()
        with self._lock:
            self._places[source] = self._spool.tell(), self._spool.write(data)

    def write(self, album: Album, partial: Path) -> None:
        with writing(partial) as file:
            file.writelines(part.encode(errors="replace") for part in self._page(album))

    def _page(self, album: Album) -> Iterator[str]:
        style, script = (files(__package__).joinpath(f"report.{kind}").read_text("utf-8") for kind in ("css", "js"))
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
        sections = {key: [each for each in album.outcomes if _section(each) == key] for key in _SECTIONS}
        sections = {key: outcomes for key, outcomes in sections.items() if outcomes}
        links = "".join(f'<a href="#{key}">{_SECTIONS[key][0]} <b>{len(sections[key])}</b></a>' for key in sections)
        yield (
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>SoftShadow report</title>'
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
            f'<meta name="viewport" content="width=device-width"><style>{style}</style><script>{script}</script>'
            f"<header><h1>SoftShadow report</h1><nav>{links}</nav></header>\n"
        )
        for key, outcomes in sections.items():
            yield f'<section id="{key}"><h2>{_SECTIONS[key][0]}</h2><p>{_SECTIONS[key][1]}</p><div>\n'
            yield from map(self._figure, sorted(outcomes, key=lambda outcome: outcome.confidence or 0))
            yield "</div></section>\n"
        yield "</html>\n"

    def _figure(self, outcome: Outcome) -> str:
        start, length = self._places.get(outcome.source, (0, 0))
        self._spool.seek(start)
        remarks = list(outcome.notes)
        if failure := outcome.failure:
            other = None if failure.path == outcome.source else failure.path
            remarks.append(f"{other.name}: {failure.cause}" if other else failure.cause)
        elif outcome.edited or outcome.kept_original:
            remarks.insert(0, "corrected by hand" if outcome.edited else "the original was chosen")
        elif outcome.only_whitened and outcome.status == Status.REMOVED:
            remarks.insert(0, "only whitened")
        elif outcome.status != Status.UNCHANGED:
            remarks.insert(0, f"confidence {outcome.confidence:.0%}")
        caption = f"<bdi>{html.escape(str(self._names.get(outcome.source, outcome.source.name)))}</bdi>"
        if outcome.output:
            address = quote(os.fsencode(outcome.output.absolute().relative_to(self.path.absolute().parent).as_posix()))
            caption += f'<a href="{address}">Result</a>'
        if length:
            caption += _BUTTONS
        caption += "".join(f"<small>{html.escape(remark)}</small>" for remark in remarks)
        return f"<figure>{self._spool.read(length).decode()}<figcaption>{caption}</figcaption></figure>\n"


def _section(outcome: Outcome) -> Status | Review:
    return outcome.status if outcome.status == Status.DOUBTFUL else outcome.review or outcome.status


def _picture(pixels: Pixels, alpha: Pixels | None, colour: ColourSpace, size: tuple[int, int], name: str) -> str:
    def small(values: Pixels) -> Pixels:
        return to_floats(np.atleast_3d(cv2.resize(values, size, interpolation=cv2.INTER_AREA)))

    srgb = colour.to_srgb(small(pixels))
    if alpha is not None:
        srgb = 1 + (srgb - 1) * small(alpha)
    coded = io.BytesIO()
    Image.fromarray(from_floats(srgb, np.uint8)).save(coded, "JPEG", quality=75, optimize=True)
    data = base64.b64encode(coded.getvalue()).decode()
    return f'<img alt="{name}" width="{size[0]}" height="{size[1]}" loading="lazy" src="data:image/jpeg;base64,{data}">'
