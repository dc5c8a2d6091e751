"""Getting the result out: to a file or the clipboard."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar

from PyQt6.QtGui import QImage, QKeySequence
from PyQt6.QtWidgets import QApplication

from softshadow_gui.state.display import to_image
from softshadow_gui.state.lane import Lane
from softshadow_gui.state.photo_file import PASTED
from softshadow_gui.widgets import dialogs
from softshadow_gui.widgets.editor_window import EditorWindow
from softshadow_gui.widgets.files import Files
from softshadow_gui.widgets.parts import action, there
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files.formats import WRITABLE, Format, result_format
from softshadow_plugin.core.layered import LAYERED
from softshadow_plugin.engine.export import save_mask, save_result
from softshadow_plugin.engine.render.relight import Relight

T = TypeVar("T")
Write = Callable[[Relight, Path], list[str] | None]


class Exports:
    def __init__(self, window: EditorWindow, files: Files) -> None:
        self._window, self._files = window, files
        self._folder: Path | None = None
        self.lane = Lane(self._fail)
        self.flat = action(window, "&Export…", self._flat, "Ctrl+E", tip="Write the result to a new file")
        self.layers = action(window, "Export as &Layers…", self._layers, "Ctrl+Shift+E")
        self.mask = action(window, "Export the Shadow &Mask…", self._mask)
        self.copy = action(window, "&Copy the Result", self._copy, QKeySequence.StandardKey.Copy)
        files.changed.connect(self._refresh)
        window.model.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        for each in (self.flat, self.layers, self.mask, self.copy):
            each.setEnabled(bool(self._files.file and self._window.model.networks))

    def _flat(self) -> None:
        self._ask("Export", "no shadow", WRITABLE, result_format(there(self._files.file).path), save_result)

    def _layers(self) -> None:
        self._ask("Export as Layers", "layers", LAYERED, "psd", save_result)

    def _mask(self) -> None:
        self._ask("Export the Shadow Mask", "mask", {"png": WRITABLE["png"]}, "png", save_mask)

    def _ask(self, title: str, word: str, formats: Mapping[str, Format], format: str, write: Write) -> None:
        file = there(self._files.file)
        name = f"{PASTED if file.pasted else file.path.stem} {word}{formats[format].extensions[0]}"
        kinds = {kind.extensions[0][1:]: kind.label for kind in formats.values()}
        suggested = (self._folder or self._files.folder) / name
        dialogs.choose_output(self._window, title, suggested, kinds, partial(self._export, write))

    def _export(self, write: Write, path: Path) -> None:
        original = there(self._files.file).path
        self._folder = None if path.parent == original.parent else path.parent

        def work(relight: Relight) -> list[str] | None:
            if path.exists() and original.exists() and path.samefile(original):
                raise PhotoError(f"{path}: this is the original photo, which is never replaced")
            return write(relight, path)

        def done(notes: list[str] | None) -> None:
            self._window.status.say(f"Exported to {path}")
            if notes:
                self._window.banners.tell("export", f"{path.name} was exported. Note: {'; '.join(notes)}.")

        self._deliver(f"Exporting {path.name}…", work, done)

    def _copy(self) -> None:
        def work(relight: Relight) -> QImage:
            result = relight.result()
            return to_image(result.pixels, result.alpha, result.colour)

        def done(image: QImage) -> None:
            there(QApplication.clipboard()).setImage(image)
            self._window.status.say("The result is on the clipboard, at full size.")

        self._deliver("Copying…", work, done)

    def _deliver(self, doing: str, work: Callable[[Relight], T], done: Callable[[T], None]) -> None:
        file, document = there(self._files.file), there(self._window.document)
        edit, outcome = document.edit, document.snapshot()

        def delivered(made: T) -> None:
            if file.pasted and file is self._files.file:
                self._files.expendable = edit
            done(made)

        self._window.banners.clear("export", "export failed")
        self._window.status.say(doing)
        self.lane.run(lambda job: work(outcome(job).relight), delivered)

    def _fail(self, reason: str) -> None:
        self._window.status.say("Nothing was exported.")
        self._window.banners.complain(reason, topic="export failed")
