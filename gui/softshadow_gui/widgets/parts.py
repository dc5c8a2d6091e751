"""Small widgets and actions, made the same way everywhere."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QBoxLayout, QFrame, QLabel, QLayout, QMenu, QPushButton, QToolButton, QWidget

from softshadow_gui.widgets.icons import icon

T = TypeVar("T")
Keys = str | QKeySequence.StandardKey
STRETCH = None


def there(value: T | None) -> T:
    """PyQt types every pointer as optional, even those that Qt never leaves empty."""
    assert value is not None
    return value


def literal(text: str) -> str:
    """For menus and buttons, where an ampersand would mark a shortcut."""
    return text.replace("&", "&&")


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Plain text, since it may hold a file's name."""
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setProperty("role", role)
    made.setWordWrap(wrap)
    return made


def frame(role: str, layout: QLayout) -> QFrame:
    made = QFrame()
    made.setProperty("role", role)
    made.setLayout(layout)
    return made


def button(text: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setProperty("role", role)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.clicked.connect(lambda: clicked())
    return made


def action_button(source: QAction, role: str = "") -> QPushButton:
    made = button(source.text().replace("&", ""), source.trigger, role)
    made.setToolTip(source.toolTip())
    made.setEnabled(source.isEnabled())
    source.enabledChanged.connect(made.setEnabled)
    return made


def tool_button(source: QAction, style: Qt.ToolButtonStyle = Qt.ToolButtonStyle.ToolButtonIconOnly) -> QToolButton:
    made = QToolButton()
    made.setDefaultAction(source)
    made.setToolButtonStyle(style)
    made.setIconSize(QSize(20, 20))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return made


def action(
    window: QWidget, text: str, run: Callable[[], object], *keys: Keys, glyph: str = "", short: str = "", tip: str = ""
) -> QAction:
    """`short` is its name on a button."""
    made = QAction(text, window)
    bound = [
        each
        for key in keys
        for each in ([QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key))
    ]
    made.setShortcuts(list({each.toString(): each for each in bound}.values()))  # Qt ignores one that is given twice
    first = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    made.setToolTip((tip or made.iconText().rstrip("…")) + (f"  ({first})" if first else ""))
    if short:
        made.setIconText(short)
    if glyph:
        made.setProperty("glyph", glyph)
        made.setIcon(icon(glyph))
        made.setIconVisibleInMenu(False)
    made.triggered.connect(lambda: run())
    window.addAction(made)
    return made


def fill_menu(menu: QMenu, *groups: Sequence[QAction]) -> QMenu:
    for group in groups:
        if not menu.isEmpty():
            menu.addSeparator()
        menu.addActions(group)
    return menu


def _box(
    direction: QBoxLayout.Direction, items: Sequence[QWidget | QLayout | int | None], margin: int, gap: int
) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setContentsMargins(*[margin] * 4)
    box.setSpacing(gap)
    for item in items:
        if item is STRETCH:
            box.addStretch(1)
        elif isinstance(item, int):
            box.addSpacing(item)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box


def row(*items: QWidget | QLayout | int | None, margin: int = 0, gap: int = 8) -> QBoxLayout:
    """A number is a space, and `STRETCH` takes what is left."""
    return _box(QBoxLayout.Direction.LeftToRight, items, margin, gap)


def column(*items: QWidget | QLayout | int | None, margin: int = 0, gap: int = 8) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, margin, gap)
