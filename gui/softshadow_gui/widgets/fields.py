"""The parts that dialogs are made of."""

import os
from collections.abc import Mapping
from pathlib import Path

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QWidget,
)

from softshadow_gui.widgets.dialogs import choose_file, choose_folder
from softshadow_gui.widgets.parts import STRETCH, button, row, there


class Choice(QComboBox):
    """One of some named values or, if `files` describes them, a file."""

    changed = pyqtSignal()

    def __init__(self, names: Mapping[str, str], value: str, files: str = "") -> None:
        super().__init__()
        self._files = files
        for each, name in names.items():
            self.addItem(name, each)
        if files:
            self.addItem("Choose a file…")
        self.select(value)
        self.activated.connect(self._picked)

    def select(self, value: str) -> None:
        if self.findData(value) < 0 and self._files:
            self.insertItem(self.count() - 1, Path(value).name, value)
        self.setCurrentIndex(max(self.findData(value), 0))
        self.value: str = self.currentData()

    def _picked(self) -> None:
        if self.currentData() is None:
            choose_file(self, "Choose a File", Path.home(), self._files, lambda path: self.select(str(path)))
        self.select(self.value if self.currentData() is None else self.currentData())
        self.changed.emit()


class OptionalNumber(QWidget):
    """A number, or 0 for what the box beside it says."""

    changed = pyqtSignal()

    def __init__(self, otherwise: str, limits: tuple[int, int], usual: int, value: int, unit: str = "") -> None:
        super().__init__()
        self.number, self.unset = number(limits, value or usual, unit), tick(otherwise, not value)
        self.number.valueChanged.connect(self.changed)
        self.unset.toggled.connect(self._refresh)
        self.setLayout(row(self.number, self.unset, STRETCH, gap=12))
        self.setFocusProxy(self.number)
        self._refresh()

    @property
    def value(self) -> int:
        return 0 if self.unset.isChecked() else self.number.value()

    def _refresh(self) -> None:
        self.number.setEnabled(not self.unset.isChecked())
        self.changed.emit()


class FolderField(QWidget):
    """A relative path starts at `base`."""

    def __init__(self, folder: Path, base: Path, title: str) -> None:
        super().__init__()
        self._base, self.text = base, QLineEdit(str(folder))
        browse = button("&Choose…", lambda: choose_folder(self, title, base, lambda path: self.text.setText(str(path))))
        browse.setAutoDefault(False)
        self.setLayout(row(self.text, browse))
        self.setFocusProxy(self.text)

    @property
    def path(self) -> Path:
        return self._base / os.path.expanduser(self.text.text().strip())  # noqa: PTH111 - Path's raises for ~name


def number(limits: tuple[int, int], value: int, unit: str) -> QSpinBox:
    made = QSpinBox()
    made.setRange(*limits)
    made.setSuffix(unit)
    made.setValue(value)
    made.setFixedWidth(made.fontMetrics().horizontalAdvance("65500 px") + 48)
    return made


def tick(text: str, ticked: bool) -> QCheckBox:
    made = QCheckBox(text)
    made.setChecked(ticked)
    return made


def form(rows: Mapping[str, QWidget]) -> QFormLayout:
    made = QFormLayout()
    made.setSpacing(10)
    for name, field in rows.items():
        (field.focusProxy() or field).setAccessibleName(name.replace("&", ""))
        made.addRow(name, field)
    return made


def confirming(dialog: QDialog, verb: str) -> tuple[QDialogButtonBox, QPushButton]:
    """A dialog's buttons, and the one among them that does the work."""
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    confirm = there(buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole))
    confirm.setDefault(True)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons, confirm
