"""Every shadow that was found, with its thumbnail and its switch."""

import cv2
import numpy as np
from PyQt6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QFocusEvent, QIcon, QKeyEvent, QMouseEvent, QPainter, QPixmap, QTransform
from PyQt6.QtWidgets import QListWidget, QListWidgetItem

from softshadow_gui.state.display import to_image
from softshadow_gui.state.document import Document
from softshadow_gui.state.gestures import switch
from softshadow_gui.widgets import marks
from softshadow_gui.widgets.parts import there
from softshadow_plugin.core.edit import Box, Patch, Shadow
from softshadow_plugin.engine.render.relight import Relight

THUMBNAIL = QSize(48, 32)
DENSITY = 2
"""Pixels of a thumbnail to one of Qt's units."""
CONTEXT = 1.25
SWITCH_WIDTH = 26
MOST_ROWS = 3.5
"""Half a row shows that there are more."""
Check = Qt.CheckState


class ShadowList(QListWidget):
    """The first row stands for all of them."""

    pointed = pyqtSignal(object)
    """The shadow to outline on the picture, or None."""

    def __init__(self) -> None:
        super().__init__()
        self._document: Document | None = None
        self._rows: list[Shadow | None] = []
        self._thumbnails: dict[tuple[Patch, Box], QIcon] = {}
        self.setObjectName("plain")
        self.setAccessibleName("Shadows")
        self.setAccessibleDescription("A ticked shadow is removed. Space switches it.")
        self.setIconSize(THUMBNAIL)
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.currentRowChanged.connect(self._choose)
        self.entered.connect(lambda index: self.pointed.emit(self._rows[index.row()]))

    def set_document(self, document: Document | None) -> None:
        self._document, self._thumbnails = document, {}
        if document:
            for signal in (document.committed, document.settled, document.pointed):
                signal.connect(self._refresh)
        self._refresh()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        """The switch does not choose its shadow, or the sliders would be left on one that is kept."""
        row = self.indexAt(there(event).pos()).row()
        if row >= 0 and there(event).pos().x() < SWITCH_WIDTH:
            self._switch(row)
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        self.mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if there(event).key() == Qt.Key.Key_Space:
            self._switch(self.currentRow())
        else:
            super().keyPressEvent(event)
            self.pointed.emit(self._rows[self.currentRow()])

    def leaveEvent(self, event: QEvent | None) -> None:
        self.pointed.emit(None)

    def focusOutEvent(self, event: QFocusEvent | None) -> None:
        self.pointed.emit(None)
        super().focusOutEvent(event)

    def _choose(self, row: int) -> None:
        if self._document and row >= 0:
            self._document.choose(self._rows[row])

    def _switch(self, row: int) -> None:
        switch(there(self._document), self._rows[row], there(self.item(row)).checkState() != Check.Checked)

    def _refresh(self) -> None:
        document = self._document
        shadows = document.history.edit.shadows if document and document.outcome else ()
        self._rows = [None, *shadows]
        self.setVisible(bool(shadows))
        if not (document and document.outcome and shadows):
            return
        self.blockSignals(True)
        while self.count() > len(self._rows):
            self.takeItem(self.count() - 1)
        while self.count() < len(self._rows):
            QListWidgetItem(self).setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
        going = sum(shadow.on for shadow in shadows)
        every = Check.Checked if going == len(shadows) else Check.PartiallyChecked if going else Check.Unchecked
        self._fill(0, f"All shadows: {going} of {len(shadows)} removed", every, QIcon())
        known, self._thumbnails = self._thumbnails, {}
        for row, shadow in enumerate(shadows, 1):
            key = shadow.mask, shadow.view
            self._thumbnails[key] = known.get(key) or _thumbnail(document.outcome.relight, shadow)
            self._fill(row, describe(shadow), Check.Checked if shadow.on else Check.Unchecked, self._thumbnails[key])
        chosen = document.chosen
        self.setCurrentRow(next((row for row, each in enumerate(shadows, 1) if chosen and each.id == chosen.id), 0))
        self.blockSignals(False)
        rows = self.sizeHintForRow(0) + min(len(shadows), MOST_ROWS) * self.sizeHintForRow(1)
        self.setFixedHeight(round(rows) + 2 * self.frameWidth() + 2)

    def _fill(self, row: int, text: str, check: Qt.CheckState, picture: QIcon) -> None:
        item = there(self.item(row))
        item.setText(text)
        item.setCheckState(check)
        item.setIcon(picture)


def describe(shadow: Shadow) -> str:
    if not shadow.on:
        return f"Shadow {shadow.id}: kept"
    adjusted = shadow.sliders != Shadow(0, shadow.mask).sliders
    return f"Shadow {shadow.id}: {'adjusted' if adjusted else 'removed'}"


def _thumbnail(relight: Relight, shadow: Shadow) -> QIcon:
    """The original around the shadow, with its outline."""
    grid, bounds, size = relight.reduction.pixels, shadow.bounds, THUMBNAIL * DENSITY
    height, width = grid.shape[:2]
    scale = CONTEXT * max(bounds.width * width / size.width(), bounds.height * height / size.height())
    across, down = min(scale * size.width() / width, 1), min(scale * size.height() / height, 1)
    left = min(max((bounds.left + bounds.right - across) / 2, 0), 1 - across)
    top = min(max((bounds.top + bounds.bottom - down) / 2, 0), 1 - down)
    part = grid[Box(left, top, min(left + across, 1), min(top + down, 1)).slices(grid.shape)]
    fitted = (
        QSize(part.shape[1], part.shape[0]).scaled(size, Qt.AspectRatioMode.KeepAspectRatio).expandedTo(QSize(1, 1))
    )
    step = max(part.shape[1] // (2 * fitted.width()), 1)
    small = cv2.resize(part[::step, ::step], (fitted.width(), fitted.height()), interpolation=cv2.INTER_AREA)
    place = QRectF(QPointF(), fitted.toSizeF())
    place.moveCenter(QPointF(size.width(), size.height()) / 2)
    to_place = QTransform.fromTranslate(place.x(), place.y()).scale(place.width() / across, place.height() / down)
    pixmap = QPixmap(size)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.drawImage(place, to_image(np.atleast_3d(small), None, relight.photo.colour))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        marks.draw_outline(painter, to_place.translate(-left, -top).map(marks.outline_of(relight, shadow)), on=True)
    picture = QIcon(pixmap)
    picture.addPixmap(pixmap, QIcon.Mode.Selected)
    return picture
