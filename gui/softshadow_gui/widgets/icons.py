"""Line icons on a grid of 24, drawn in the theme's colours."""

from pathlib import Path

from PyQt6.QtCore import QObject, Qt
from PyQt6.QtGui import QAction, QIcon, QPainter, QPixmap
from PyQt6.QtSvg import QSvgRenderer

import softshadow_plugin
from softshadow_gui.state.tools import TOOLS
from softshadow_gui.widgets.theme import application, colours

_RING = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0"
_FRAME = "M5 4h14a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2z"
GLYPHS = {
    "open": f"{_FRAME}M3 17l5-5 4 4 3-3 6 5M15 8.5h1",
    "folder": "M3 6a1 1 0 0 1 1-1h5l2 3h9a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1H4a1 1 0 0 1-1-1z",
    "undo": "M8 5L4 9l4 4M4 9h11a5 5 0 0 1 0 10h-5",
    "redo": "M16 5l4 4-4 4M20 9H9a5 5 0 0 0 0 10h5",
    "result": f"{_RING}M8 12l3 3 5-6",
    "compare": f"{_FRAME}M12 2v20M8.5 10l-2 2 2 2M15.5 10l2 2-2 2",
    "shadows": f"{_RING}M5 17L17 5M8 20L20 8M14 20.5l6.5-6.5",
    "original": "M2 12c5-9 15-9 20 0c-5 9-15 9-20 0zM9 12a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "wipe": "M9 7l-5 5 5 5M15 7l5 5-5 5",
    "back": "M19 12H5M11 6l-6 6 6 6",
    "forward": "M5 12h14M13 6l6 6-6 6",
    "up": "M12 19V5M6 11l6-6 6 6",
    "plus": "M12 6v12M6 12h12",
    "minus": "M6 12h12",
    "close": "M7 7l10 10M17 7L7 17",
    "done": "M6 12.5l4 4 8-9",
    "doubt": "M8.5 9a3.5 3.5 0 1 1 5 3.2c-1 .5-1.5 1-1.5 2.3M12 18.5v.1",
    "failed": "M12 5v9M12 18.5v.1",
} | {name.lower(): tool.icon for name, tool in TOOLS.items()}


def app_icon() -> QIcon:
    return QIcon(str(Path(softshadow_plugin.__file__).with_name("icon.svg")))


def drawing(glyph: str, colour: str, weight: float = 1.7) -> QSvgRenderer:
    return QSvgRenderer(
        f'<svg viewBox="0 0 24 24"><path d="{GLYPHS[glyph]}" fill="none" stroke="{colour}" stroke-width="{weight}" '
        'stroke-linecap="round" stroke-linejoin="round"/></svg>'.encode()
    )


def icon(glyph: str) -> QIcon:
    made = QIcon()
    for mode, colour in ((QIcon.Mode.Normal, colours().text), (QIcon.Mode.Disabled, colours().disabled)):
        pixmap = QPixmap(*[round(40 * max(application().devicePixelRatio() / 2, 1))] * 2)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            drawing(glyph, colour).render(painter)
        made.addPixmap(pixmap, mode)
    return made


def recolour_icons(window: QObject) -> None:
    for action in window.findChildren(QAction):
        if glyph := action.property("glyph"):
            action.setIcon(icon(glyph))
