"""The commands that get the result out: to a file or the clipboard."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from PyQt6.QtGui import QImage, QKeySequence
from PyQt6.QtWidgets import QApplication

from softshadow_gui.state.exporter import ExportChoices, Exporter
from softshadow_gui.widgets import dialogs
from softshadow_gui.widgets.editor_window import EditorWindow
from softshadow_gui.widgets.export_dialog import ExportDialog
from softshadow_gui.widgets.files import Files
from softshadow_gui.widgets.parts import action, there


class Exports:
    def __init__(self, window: EditorWindow, files: Files, exporter: Exporter) -> None:
        self._window, self._files, self._exporter = window, files, exporter
        self._folder: Path | None = None
        """Of the last export, unless that went beside its photo."""
        self.flat = action(window, "&Export…", self._ask, "Ctrl+E", tip="Write the result to a new file")
        self.layers = action(window, "Export as &Layers…", partial(self._ask, "psd"), "Ctrl+Shift+E")
        self.mask = action(window, "Export the Shadow &Mask…", self._mask)
        self.copy = action(window, "&Copy the Result", self._copy, QKeySequence.StandardKey.Copy)
        exporter.written.connect(self._written)
        exporter.copied.connect(self._copied)
        exporter.failed.connect(self._failed)
        files.workspace.changed.connect(self._refresh)
        window.model.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        document = self._files.workspace.document
        for each in (self.flat, self.layers, self.mask, self.copy):
            each.setEnabled(bool(document and document.can_finish))

    def _ask(self, format: str = "") -> None:
        """A format that a command names is for this export only."""
        settings, file = self._window.settings, there(self._files.workspace.file)
        last = ExportChoices.remembered(settings.latest().export)
        start = replace(last, format=format or last.format)
        dialog = ExportDialog(self._window, file, self._folder or self._files.folder, start, self._exporter.is_original)

        def export() -> None:
            choices = dialog.choices
            settings.remember_export(asdict(replace(choices, format=last.format) if format else choices))
            self._start(dialog.path)
            self._exporter.write_result(dialog.path, dialog.file_format, choices)

        dialog.accepted.connect(export)
        dialogs.present(dialog)

    def _mask(self) -> None:
        def export(path: Path) -> None:
            self._start(path)
            self._exporter.write_mask(path)

        suggested = (self._folder or self._files.folder) / f"{there(self._files.workspace.file).stem} mask.png"
        dialogs.choose_output(self._window, "Export the Shadow Mask", suggested, "PNG", export)

    def _copy(self) -> None:
        self._announce("Copying…")
        self._exporter.copy()

    def _start(self, path: Path) -> None:
        self._folder = None if path.parent == self._files.folder else path.parent
        self._announce(f"Exporting {path.name}…")

    def _announce(self, doing: str) -> None:
        self._window.banners.clear("export", "export failed")
        self._window.status.say(doing)

    def _written(self, path: Path, notes: list[str]) -> None:
        self._window.status.say(f"Exported to {path}")
        if notes:
            self._window.banners.tell("export", f"{path.name} was exported. Note: {'; '.join(notes)}.")

    def _copied(self, image: QImage) -> None:
        there(QApplication.clipboard()).setImage(image)
        self._window.status.say("The result is on the clipboard, at full size.")

    def _failed(self, reason: str) -> None:
        self._window.status.say("Nothing was exported.")
        self._window.banners.complain(reason, topic="export failed")
