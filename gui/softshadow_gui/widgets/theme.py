"""The light and dark looks. Greys are neutral, so that they do not bias the eye against the photo."""

from dataclasses import asdict, dataclass
from pathlib import Path
from string import Template
from typing import cast

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QPalette
from PyQt6.QtWidgets import QApplication

TICK = Path(__file__).parents[1] / "tick.svg"


@dataclass(frozen=True)
class Colours:
    window: str
    backdrop: str
    field: str
    raised: str
    line: str
    text: str
    quiet: str
    disabled: str
    accent: str
    on_accent: str
    chosen: str
    notice: str
    trouble: str


DARK = Colours(
    window="#292929",
    backdrop="#191919",
    field="#202020",
    raised="#3a3a3a",
    line="#454545",
    text="#ececec",
    quiet="#a8a8a8",
    disabled="#6c6c6c",
    accent="#f5ad42",
    on_accent="#241700",
    chosen="#54452d",
    notice="#2f3d52",
    trouble="#5a2e2e",
)
LIGHT = Colours(
    window="#f5f5f5",
    backdrop="#d9d9d9",
    field="#ffffff",
    raised="#e4e4e4",
    line="#c8c8c8",
    text="#1e1e1e",
    quiet="#5e5e5e",
    disabled="#a8a8a8",
    accent="#b35c00",
    on_accent="#ffffff",
    chosen="#f6ddbb",
    notice="#dce9fa",
    trouble="#fadcda",
)

SHEET = Template("""
QFrame[role="top"] { border-bottom: 1px solid $line; }
QToolButton { border: 1px solid transparent; border-radius: 6px; padding: 4px 6px; }
QToolButton[toolButtonStyle="2"] { padding: 4px 2px 4px 8px; }
QFrame[role="tools"] QToolButton { padding: 4px 0; }
QStatusBar QToolButton { padding: 1px 5px; }
QToolButton:hover { background: $raised; }
QToolButton:checked, QToolButton:pressed { background: $chosen; }
QPushButton { background: $raised; border: 1px solid $line; border-radius: 6px; padding: 6px 14px; }
QPushButton:hover { border-color: $quiet; }
QPushButton:pressed { background: $chosen; }
QPushButton[role="primary"], QPushButton:default { background: $accent; border-color: $accent; color: $on_accent; }
QPushButton[role="primary"] { font-weight: 600; }
QPushButton[role="link"] { background: none; border-color: transparent; color: $accent; padding: 3px 6px; }
QPushButton:disabled { background: $window; border-color: $line; color: $disabled; }
QPushButton[role="link"]:disabled { border-color: transparent; }
QPushButton:focus, QToolButton:focus { border-color: $text; }
QLabel[role="title"] { font-size: 20pt; font-weight: 600; }
QLabel[role="heading"] { font-weight: 600; }
QLabel[role="quiet"] { color: $quiet; }
QLabel:disabled { color: $disabled; }
QFrame[role="notice"] { background: $notice; }
QFrame[role="trouble"] { background: $trouble; }
QFrame[role="backdrop"] { background: $backdrop; }
QFrame[role="card"] { background: $window; border: 1px solid $line; border-radius: 10px; }
QFrame[role="shelf"] { border-top: 1px solid $line; }
QFrame[role="drop"] { border: 2px dashed $disabled; border-radius: 16px; }
QSlider { min-height: 20px; }
QSlider::groove:horizontal { height: 4px; border-radius: 2px; background: $line; }
QSlider#warmth::groove:horizontal {
    background: qlineargradient(x2: 1, stop: 0 #4f8fe6, stop: 0.5 #aaa, stop: 1 #f0a83c);
}
QSlider#tint::groove:horizontal {
    background: qlineargradient(x2: 1, stop: 0 #4cb866, stop: 0.5 #aaa, stop: 1 #d95fcb);
}
QSlider#saturation::groove:horizontal { background: qlineargradient(x2: 1, stop: 0 #888, stop: 1 #e8583c); }
QSlider[role="filled"]::sub-page:horizontal:enabled { background: $accent; border-radius: 2px; }
QSlider::handle:horizontal {
    width: 12px; margin: -6px 0; border-radius: 8px; background: #fff; border: 2px solid $quiet;
}
QSlider::handle:horizontal:focus, QSlider::handle:horizontal:hover { border-color: $accent; }
QSlider::handle:horizontal:disabled { background: $raised; border-color: $line; }
QProgressBar { background: $line; border: none; border-radius: 3px; max-height: 6px; }
QProgressBar::chunk { background: $accent; border-radius: 3px; }
QListView#plain { background: $field; border: 1px solid $line; border-radius: 6px; }
QListView#plain:focus { border-color: $quiet; }
QListView#plain::item { padding: 3px 4px; }
QListView#plain::item:selected { background: $chosen; color: $text; }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
QCheckBox::indicator, QListView::indicator {
    width: 13px; height: 13px; background: $field; border: 1px solid $quiet; border-radius: 3px;
}
QCheckBox::indicator:checked, QListView::indicator:checked {
    background: $ticked; border-color: $ticked; image: url("$tick");
}
QListView::indicator:indeterminate { background: $disabled; }
QCheckBox::indicator:focus { border-color: $text; }
QCheckBox::indicator:disabled { background: $raised; border-color: $line; }
QScrollBar { background: $window; }
QScrollBar:horizontal { height: 12px; }
QScrollBar:vertical { width: 12px; }
QScrollBar::handle { background: $disabled; border-radius: 3px; margin: 3px; }
QScrollBar::handle:horizontal { min-width: 30px; }
QScrollBar::handle:vertical { min-height: 30px; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
QStatusBar { border-top: 1px solid $line; }
QStatusBar::item { border: none; }
""")


def application() -> QApplication:
    return cast(QApplication, QApplication.instance())


def colours() -> Colours:
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def apply_theme(name: str) -> None:
    app, hints = application(), QApplication.styleHints()
    assert hints is not None
    schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
    hints.setColorScheme(schemes.get(name, Qt.ColorScheme.Unknown))  # the title bar follows this
    look = LIGHT if schemes.get(name, hints.colorScheme()) == Qt.ColorScheme.Light else DARK
    sheet = SHEET.substitute(asdict(look), ticked=DARK.accent, tick=TICK.as_posix())
    if sheet == app.styleSheet():
        return
    if not app.styleSheet():
        app.setStyle("Fusion")
    role, palette = QPalette.ColorRole, QPalette(QColor(look.raised), QColor(look.window))
    for colour, roles in (
        (look.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (look.field, (role.Base, role.ToolTipBase)),
        (look.window, (role.AlternateBase,)),
        (look.accent, (role.Highlight, role.Accent, role.Link)),
        (look.on_accent, (role.HighlightedText,)),
        (look.quiet, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(look.disabled))
    app.setPalette(palette)
    app.setStyleSheet(sheet)
