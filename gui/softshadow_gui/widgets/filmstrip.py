"""An album's photos in a row, each with its state."""

from collections.abc import Container
from typing import cast

from PyQt6.QtCore import QModelIndex, QPointF, QRectF, QSize, QSizeF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QWheelEvent
from PyQt6.QtWidgets import QApplication, QFrame, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from softshadow_gui.state.album import Album
from softshadow_gui.state.album_entry import State
from softshadow_gui.widgets import marks
from softshadow_gui.widgets.parts import there
from softshadow_gui.widgets.theme import colours

PICTURE = QSize(108, 60)
PADDING = 5
BADGES = {
    State.CORRECTED: ("brush", marks.BLUE),
    State.REMOVED: ("done", "#23863f"),
    State.UNCHANGED: ("minus", marks.GREY),
    State.KEPT: ("keep", marks.GREY),
    State.DOUBTFUL: ("doubt", marks.AMBER),
    State.OTHER_SHADOWS: ("shadows", marks.AMBER),
    State.OLD_EDIT: ("original", marks.AMBER),
    State.FAILED: ("failed", marks.RED),
}


class Filmstrip(QListView):
    def __init__(self) -> None:
        super().__init__()
        self._states: Container[State] = frozenset(State)
        self.setAccessibleName("Photos in the album")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setUniformItemSizes(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_Frames(self))
        self.setFixedHeight(PICTURE.height() + 2 * self.fontMetrics().height() + 3 * PADDING + 14)

    def show_only(self, states: Container[State]) -> None:
        self._states = states
        self.filter_rows()

    def filter_rows(self) -> None:
        """The current photo stays in view, whatever becomes of its state."""
        current = self.currentIndex().row()
        for row, entry in enumerate(cast(Album, self.model()).entries):
            hidden = entry.state not in self._states and row != current
            if hidden != self.isRowHidden(row):
                self.setRowHidden(row, hidden)

    def neighbour(self, by: int) -> int:
        """The row of the next photo in view, forwards or back, or else the current one."""
        current, end = self.currentIndex().row(), there(self.model()).rowCount() if by > 0 else -1
        return next((row for row in range(current + by, end, by) if not self.isRowHidden(row)), current)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        QApplication.sendEvent(self.horizontalScrollBar(), event)


class _Frames(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return PICTURE + QSize(2 * PADDING + 4, 3 * PADDING + 2 * option.fontMetrics.height())

    def paint(self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        painter, album, look = there(painter), cast(Album, index.model()), colours()
        entry, frame = album.entries[index.row()], QRectF(option.rect).adjusted(2, 3, -2, -1)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QPen(QColor(look.text if option.state & QStyle.StateFlag.State_HasFocus else look.accent)))
            painter.setBrush(QColor(look.chosen))
            painter.drawRoundedRect(frame, 6, 6)
        picture = slot = QRectF(frame.topLeft() + QPointF(PADDING, PADDING), QSizeF(PICTURE))
        image = album.thumbnail(index.row())
        if image is None or image.isNull():
            painter.fillRect(slot, QColor(look.raised))
        else:
            picture = QRectF(QPointF(), QSizeF(image.size().scaled(PICTURE, Qt.AspectRatioMode.KeepAspectRatio)))
            picture.moveCenter(slot.center())
            painter.drawImage(picture, image)
        if entry.state in BADGES:
            marks.draw_badge(painter, slot.topRight() + QPointF(-9, 10), *BADGES[entry.state], 9)
        line = QRectF(slot.left(), slot.bottom() + 3, slot.width(), option.fontMetrics.height())
        for text, colour in ((entry.path.name, look.text), (entry.state.value, look.quiet)):
            painter.setPen(QColor(colour))
            short = option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideMiddle, PICTURE.width())
            painter.drawText(line, Qt.AlignmentFlag.AlignCenter, short)
            line.translate(0, line.height())
        painter.restore()
