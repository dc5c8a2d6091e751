"""Making the full-size result, for a file or the clipboard."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtGui import QImage

from softshadow_gui.state.display import to_image
from softshadow_gui.state.lane import Lane
from softshadow_gui.state.settings import from_json
from softshadow_gui.state.workspace import Workspace
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files.formats import WRITABLE, WriteOptions
from softshadow_plugin.core.layered import LAYERED
from softshadow_plugin.engine.export import save_mask, save_result
from softshadow_plugin.engine.render.relight import Relight

T = TypeVar("T")
FORMATS = WRITABLE | LAYERED


@dataclass(frozen=True)
class ExportChoices:
    """Where the format, the quality or the longest side is empty or 0, it is the photo's own."""

    format: str = ""
    quality: int = 0
    longest_side: int = 0
    srgb: bool = False
    remove_location: bool = False

    @classmethod
    def remembered(cls, fields: Mapping[str, Any]) -> Self:
        return from_json(cls(), fields)

    def options(self, format: str) -> WriteOptions:
        """Layers are for further work, so they keep the photo's size and colours."""
        if format in LAYERED:
            return WriteOptions(remove_location=self.remove_location)
        return WriteOptions(self.quality or None, self.longest_side or None, self.srgb, self.remove_location)


class Exporter(QObject):
    """An export has the edit as it was when it was asked for, and goes on after the photo is closed."""

    written = pyqtSignal(object, object)
    """The path, and notes on what its format lost."""
    copied = pyqtSignal(QImage)
    failed = pyqtSignal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.lane = Lane(self._fail)
        self.last_failed = False
        self.originals: Iterable[Path] = ()
        """Photos beside the open one that no export may replace."""

    def write_result(self, path: Path, format: str, choices: ExportChoices) -> None:
        self._write(path, lambda relight: save_result(relight, path, format, options=choices.options(format)))

    def write_mask(self, path: Path) -> None:
        self._write(path, lambda relight: save_mask(relight, path))

    def copy(self) -> None:
        def work(relight: Relight) -> QImage:
            result = relight.result()
            return to_image(result.pixels, result.alpha, result.colour)

        self._deliver(work, self.copied.emit)

    def is_original(self, path: Path) -> bool:
        file = self._workspace.file
        originals = [*self.originals, *([file.path] if file else [])]
        return os.path.exists(path) and any(_same_file(path, each) for each in originals)  # noqa: PTH110

    def _write(self, path: Path, write: Callable[[Relight], list[str] | None]) -> None:
        if self.is_original(path):
            self._fail(str(PhotoError("this is an original photo, which is never replaced", path)))
        else:
            self._deliver(write, lambda notes: self.written.emit(path, notes or []))

    def _deliver(self, work: Callable[[Relight], T], done: Callable[[T], object]) -> None:
        workspace, file, document = self._workspace, self._workspace.file, self._workspace.document
        assert file and document
        unnamed, edit, outcome = file.unnamed, document.edit, document.snapshot()

        def delivered(made: T) -> None:
            if unnamed and document is workspace.document:
                workspace.give_up(edit)
            done(made)

        self.last_failed = False
        self.lane.run(lambda job: work(outcome(job).relight), delivered)

    def _fail(self, reason: str) -> None:
        self.last_failed = True
        self.failed.emit(reason)


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False
