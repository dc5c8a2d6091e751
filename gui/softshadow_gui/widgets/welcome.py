"""The empty window."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QFrame, QWidget

from softshadow_gui.widgets.icons import app_icon
from softshadow_gui.widgets.parts import STRETCH, action_button, button, column, frame, label, literal, row

MOST_SHOWN = 4


class Welcome(QFrame):
    def __init__(
        self, open_photo: QAction, open_folder: QAction, open_sample: QAction, open_path: Callable[[Path], object]
    ) -> None:
        super().__init__()
        self._open_path = open_path
        self.setProperty("role", "backdrop")
        logo = label()
        logo.setPixmap(app_icon().pixmap(88, 88))
        paste = QKeySequence(QKeySequence.StandardKey.Paste).toString(QKeySequence.SequenceFormat.NativeText)
        texts = (
            logo,
            label("Drop a photo here", "title"),
            label(f"Its shadows go at once. You can also drop a folder, or paste with {paste}.", "quiet", wrap=True),
        )
        privacy = label("Photos stay on this computer, and originals are never changed.", "quiet", wrap=True)
        for text in (*texts, privacy):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row(
            STRETCH,
            action_button(open_photo, "primary"),
            action_button(open_folder),
            action_button(open_sample),
            STRETCH,
        )
        self.recent, self._column = QWidget(), column(STRETCH, *texts, 12, buttons, 8, STRETCH, privacy, margin=20)
        self._column.insertWidget(self._column.count() - 2, self.recent)
        self.setLayout(column(frame("drop", self._column), margin=28))

    def show_recent(self, paths: Sequence[str]) -> None:
        old, self.recent = self.recent, QWidget()
        heading = label("Recent" if paths else "", "quiet")
        heading.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = column(heading, gap=0)
        for path in map(Path, paths[:MOST_SHOWN]):
            name = self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, 360)
            link = button(literal(name), partial(self._open_path, path), "link")
            link.setCursor(Qt.CursorShape.PointingHandCursor)
            layout.addWidget(link, alignment=Qt.AlignmentFlag.AlignCenter)
        self.recent.setLayout(layout)
        self._column.replaceWidget(old, self.recent)
        old.hide()
        old.deleteLater()
