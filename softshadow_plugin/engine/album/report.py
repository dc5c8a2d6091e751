"""One offline HTML page with a before and after slider for each photo."""

import base64
import hashlib
import html
import io
import tempfile
import threading
from collections.abc import Iterator
from importlib.resources import files
from itertools import takewhile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from softshadow_plugin.core.arrays import Pixels, from_floats, to_floats
from softshadow_plugin.core.colour import ColourSpace
from softshadow_plugin.core.files.writing import writing
from softshadow_plugin.engine.album.model import Album, Outcome, Status
from softshadow_plugin.engine.render.reduction import Reduction

REPORT_NAME = "softshadow-report.html"

_SECTIONS = {
    Status.DOUBTFUL: (
        "Doubtful",
        "These were left as they are. The slider shows what would change: correct them in the app, "
        "or run again with --include-doubtful.",
    ),
    Status.FAILED: ("Failed", "Nothing was written for these."),
    Status.REMOVED: ("Shadow removed", "Drag to compare. The least certain come first."),
    Status.UNCHANGED: ("No shadow", "These were left as they are."),
}
_SCRIPT = 'addEventListener("input", e => e.target.parentNode.style.setProperty("--at", e.target.value + "%"))'


class Report:
    """Pictures wait in a temporary file, so that memory stays flat however many there are."""

    def __init__(self, path: Path, photos: int) -> None:
        self.path = path
        # Smaller pictures keep the page of a large album within what a browser opens with ease.
        self._side = int(np.clip(10_000 / photos**0.5, 320, 1000))
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._places: dict[Path, tuple[int, int]] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        self._spool.close()

    def add(self, source: Path, before: Reduction, after: Pixels | None, after_colour: ColourSpace) -> None:
        alpha = None if before.photo.alpha is None else before.shrunk(before.photo.alpha)
        scale = min(1, (240 if after is None else self._side) / max(before.shape))
        size = max(1, round(before.shape[1] * scale)), max(1, round(before.shape[0] * scale))
        markup = _picture(before.pixels, alpha, before.photo.colour, size, "before")
        if after is not None:
            markup += _picture(after, alpha, after_colour, size, "after")
            markup += '<input type="range" aria-label="Before on the left, after on the right">'
        data = f'<div class="{"still" if after is None else "pair"}">{markup}</div>'.encode()
        with self._lock:
            self._places[source] = self._spool.tell(), self._spool.write(data)

    def write(self, album: Album) -> None:
        with writing(self.path) as file:
            file.writelines(part.encode(errors="replace") for part in self._page(album))

    def _page(self, album: Album) -> Iterator[str]:
        style = files(__package__).joinpath("report.css").read_text("utf-8")
        digest = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
        policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
        counts = album.counts
        shown = [status for status in _SECTIONS if counts[status]]
        links = "".join(f'<a href="#{each}">{_SECTIONS[each][0]} <b>{counts[each]}</b></a>' for each in shown)
        yield (
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>SoftShadow report</title>'
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
            f'<meta name="viewport" content="width=device-width"><style>{style}</style><script>{_SCRIPT}</script>'
            f"<header><h1>SoftShadow report</h1><nav>{links}</nav></header>\n"
        )
        levels = zip(*(outcome.source.parent.parts for outcome in album.outcomes), strict=False)
        shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
        for status in shown:
            yield f'<section id="{status}"><h2>{_SECTIONS[status][0]}</h2><p>{_SECTIONS[status][1]}</p><div>\n'
            outcomes = [outcome for outcome in album.outcomes if outcome.status == status]
            for outcome in sorted(outcomes, key=lambda outcome: outcome.confidence or 0):
                yield self._figure(outcome, Path(*outcome.source.parts[shared:]))
            yield "</div></section>\n"
        yield "</html>\n"

    def _figure(self, outcome: Outcome, name: Path) -> str:
        start, length = self._places.get(outcome.source, (0, 0))
        self._spool.seek(start)
        remarks = [*outcome.notes, *([outcome.error.removeprefix(f"{outcome.source}: ")] if outcome.error else [])]
        if outcome.status in (Status.REMOVED, Status.DOUBTFUL):
            remarks.insert(0, f"confidence {outcome.confidence:.0%}")
        caption = f"<bdi>{html.escape(str(name))}</bdi>" + "".join(f"<small>{html.escape(r)}</small>" for r in remarks)
        return f"<figure>{self._spool.read(length).decode()}<figcaption>{caption}</figcaption></figure>\n"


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
