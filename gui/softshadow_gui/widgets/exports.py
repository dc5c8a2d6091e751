"""Getting the result out: to a file or the clipboard."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PyQt6.QtGui import QImage, QKeySequence
from PyQt6.QtWidgets import QApplication

from softshadow_gui.state.display import to_image
from softshadow_gui.state.document import Outcome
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
from softshadow_plugin.engine.relight import Relight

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
        window.model.stopped.connect(self._refresh)
        window.model.ready.connect(self._refresh)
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
        original, window = there(self._files.file).path, self._window
        self._folder = None if path.parent == original.parent else path.parent

        def work(outcome: Outcome) -> list[str] | None:
            if path.exists() and original.exists() and path.samefile(original):
                raise PhotoError(f"{path}: this is the original photo, which is never replaced")
            return write(outcome.relight, path)

        def done(outcome: Outcome, notes: list[str] | None) -> None:
            self._delivered(outcome, f"Exported to {path}")
            if notes:
                window.banners.tell("export", f"{path.name} was exported. Note: {'; '.join(notes)}.")

        window.status.say(f"Exporting {path.name}…")
        there(window.document).when_current(lambda now: self.lane.run(lambda _: work(now), partial(done, now)))

    def _copy(self) -> None:
        def work(outcome: Outcome) -> QImage:
            result = outcome.relight.result()
            return to_image(result.pixels, result.alpha, result.colour)

        def done(outcome: Outcome, image: QImage) -> None:
            there(QApplication.clipboard()).setImage(image)
            self._delivered(outcome, "The result is on the clipboard, at full size.")

        self._window.status.say("Copying…")
        there(self._window.document).when_current(lambda now: self.lane.run(lambda _: work(now), partial(done, now)))

    def _delivered(self, outcome: Outcome, note: str) -> None:
        self._window.banners.clear("trouble", "export")
        self._window.status.say(note)
        file = self._files.file
        if file and file.pasted and file.photo is outcome.relight.photo:
            self._files.expendable = outcome.edit

    def _fail(self, reason: str) -> None:
        self._window.status.say("Nothing was exported.")
        self._window.banners.complain(reason)
