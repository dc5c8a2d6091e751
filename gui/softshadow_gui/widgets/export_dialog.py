"""Asks where an export goes, and in what form."""

import os
from collections.abc import Callable
from pathlib import Path

from PyQt6.QtWidgets import QDialog, QLineEdit, QWidget

from softshadow_gui.state.exporter import FORMATS, ExportChoices
from softshadow_gui.state.photo_file import PhotoFile
from softshadow_gui.widgets import dialogs
from softshadow_gui.widgets.fields import Choice, FolderField, OptionalNumber, confirming, form, tick
from softshadow_gui.widgets.parts import column, label
from softshadow_plugin.core.files.formats import format_named, result_format
from softshadow_plugin.core.layered import LAYERED, layered_format

USUAL_QUALITY, USUAL_SIDE = 90, 2048


class ExportDialog(QDialog):
    def __init__(
        self, parent: QWidget, file: PhotoFile, folder: Path, last: ExportChoices, is_original: Callable[[Path], bool]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self._own, self._size, self._is_original = result_format(file.path), file.photo.size, is_original
        names = {name: kind.label + (", with layers" if name in LAYERED else "") for name, kind in FORMATS.items()}
        self.format = Choice({"": f"As the photo ({names[self._own]})"} | names, last.format)
        self.name = QLineEdit(f"{file.stem} no shadow")
        self.folder = FolderField(folder, folder, "Folder for the Export")
        self.quality = OptionalNumber("As the photo", (1, 100), USUAL_QUALITY, last.quality)
        self.longest_side = OptionalNumber("Full size", (16, 65_500), USUAL_SIDE, last.longest_side, " px")
        self.srgb = tick("Convert to &sRGB, as the web and most printers expect", last.srgb)
        self.remove_location = tick("Remove the &location, and keep the other metadata", last.remove_location)
        self._summary = label(role="quiet", wrap=True)
        buttons, self._export = confirming(self, "Export")
        rows = {
            "&Name": self.name,
            "F&older": self.folder,
            "&Format": self.format,
            "&Quality": self.quality,
            "Longest si&de": self.longest_side,
        }
        self.setLayout(column(form(rows), self.srgb, self.remove_location, self._summary, buttons, margin=18, gap=12))
        self.setMinimumWidth(560)
        self.format.changed.connect(self._follow_format)
        self.name.textEdited.connect(self._follow_name)
        for signal in (self.name.textChanged, self.folder.text.textChanged, self.longest_side.changed):
            signal.connect(self._refresh)
        self._follow_format()
        self.name.setFocus()
        self.name.setSelection(0, len(self.name.text()) - len(self.path.suffix))

    @property
    def file_format(self) -> str:
        return self.format.value or self._own

    @property
    def path(self) -> Path:
        """The name always ends in the format's extension."""
        name = self.name.text().strip()
        if _format_of(name) != self.file_format:
            name = (name.rpartition(".")[0] if _format_of(name) else name) + FORMATS[self.file_format].extensions[0]
        return self.folder.path / name

    @property
    def choices(self) -> ExportChoices:
        ticks = self.srgb.isChecked(), self.remove_location.isChecked()
        return ExportChoices(self.format.value, self.quality.value, self.longest_side.value, *ticks)

    def accept(self) -> None:
        path = self.path
        if self._is_original(path):
            self._summary.setText(f"{path.name} is an original photo, which is never replaced. Give another name.")
        elif not os.path.isdir(path.parent):  # noqa: PTH112 - Path.is_dir raises for a long name
            self._summary.setText(f"There is no folder {path.parent}.")
        elif os.path.lexists(path):
            answers = [("Replace", dialogs.Role.AcceptRole, super().accept)]
            dialogs.ask(self, f"Replace {path.name}?", f"It is already in {path.parent}.", answers)
        else:
            super().accept()

    def _follow_format(self) -> None:
        self.name.setText(os.path.join(os.path.dirname(self.name.text()), self.path.name))  # noqa: PTH118, PTH120
        self._refresh()

    def _follow_name(self, name: str) -> None:
        if (format := _format_of(name.strip())) and format != self.file_format:
            self.format.select("" if format == self._own else format)
            self._refresh()

    def _refresh(self) -> None:
        flat = self.file_format not in LAYERED
        self.quality.setEnabled(FORMATS[self.file_format].has_quality)
        for each in (self.longest_side, self.srgb):
            each.setEnabled(flat)
        self._export.setEnabled(bool(self.name.text().strip()))
        scale = min(self.longest_side.value / max(self._size), 1) if flat and self.longest_side.value else 1
        width, height = (max(round(side * scale), 1) for side in self._size)
        self._summary.setText(f"{width} \N{MULTIPLICATION SIGN} {height} pixels. The original is never changed.")


def _format_of(name: str) -> str | None:
    path = Path(name)
    return (format_named(path.suffix) or layered_format(path)) if path.suffix else None
