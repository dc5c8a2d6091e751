"""A folder of photos: each one's state and thumbnail, and the run that processes them all."""

from collections import Counter, OrderedDict
from dataclasses import dataclass
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QAbstractListModel, QModelIndex, Qt, pyqtSignal
from PyQt6.QtGui import QImage

from softshadow_gui.state.lane import Lane
from softshadow_gui.state.thumbnails import thumbnail
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.layered import layered_format
from softshadow_plugin.core.sidecar import sidecar_path
from softshadow_plugin.engine.album import Options, Progress, Status, run_album
from softshadow_plugin.engine.album.scan import scan
from softshadow_plugin.engine.runtime.networks import Networks

KEPT_THUMBNAILS = 500
MOST_WANTED = 40
"""More than fit in a window. Thumbnails that were scrolled past before that are not made."""
Role = Qt.ItemDataRole


class State(Enum):
    WAITING = "Not processed"
    CORRECTED = "Corrected"
    REMOVED = "Done"
    UNCHANGED = "No shadow"
    DOUBTFUL = "Doubtful"
    FAILED = "Failed"


@dataclass(eq=False)
class Entry:
    path: Path
    state: State
    result: Path | None = None
    """The picture to show for it, once that is not the photo itself."""
    error: str | None = None


def default_output(inputs: list[Path]) -> Path:
    first = inputs[0]
    return first.parent / (f"{first.name} without shadows" if len(inputs) == 1 else "Without shadows")


def list_photos(inputs: list[Path]) -> list[Entry]:
    found = scan(inputs, default_output(inputs))
    if not found.photos:
        raise PhotoError(found.failures[0].error if found.failures else f"{inputs[0]}: no photos found")
    return [Entry(path, State.CORRECTED if _has_sidecar(path) else State.WAITING) for path, _ in found.photos]


def _has_sidecar(photo: Path) -> bool:
    try:
        return sidecar_path(photo).is_file()
    except OSError:
        return False


class Album(QAbstractListModel):
    changed = pyqtSignal()
    failed = pyqtSignal(str)
    finished = pyqtSignal()

    def __init__(self, inputs: list[Path], entries: list[Entry]) -> None:
        super().__init__()
        self.inputs, self.entries, self.output = inputs, entries, default_output(inputs)
        self.options: Options | None = None
        """Those of the last run."""
        self.progress: Progress | None = None
        self._rows = {entry.path: row for row, entry in enumerate(entries)}
        self._corrected_meanwhile: set[Path] = set()
        self._thumbnails: OrderedDict[Path, QImage] = OrderedDict()
        self._wanted: list[int] = []
        self._runs, self._thumbnailer = Lane(self._fail), Lane(self.failed.emit)

    @property
    def counts(self) -> Counter[State]:
        return Counter(entry.state for entry in self.entries)

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.entries)

    def data(self, index: QModelIndex, role: int = Role.DisplayRole) -> Any:
        entry = self.entries[index.row()]
        if role == Role.DisplayRole:
            return entry.path.name
        return f"{entry.path.name}, {entry.state.value}" if role == Role.AccessibleTextRole else None

    def thumbnail(self, row: int) -> QImage | None:
        """None until it has been made. It is empty for a photo that cannot be read."""
        entry = self.entries[row]
        image = self._thumbnails.get(entry.result or entry.path)
        if image is None and row not in self._wanted:
            self._wanted = [*self._wanted[-MOST_WANTED:], row]
            self._next_thumbnail()
        return self._thumbnails.get(entry.path) if image is None else image

    def next_with(self, state: State, after: int) -> int | None:
        count = len(self.entries)
        rows = (row % count for row in range(after + 1, after + count + 1))
        return next((row for row in rows if self.entries[row].state is state), None)

    def mark(self, photo: Path, state: State, error: str | None = None) -> None:
        if (row := self._rows.get(photo)) is not None:
            self.entries[row].state, self.entries[row].error = state, error
            self.dataChanged.emit(self.index(row), self.index(row))
            self.changed.emit()

    def mark_corrected(self, photo: Path) -> None:
        self._corrected_meanwhile.add(photo)
        self.mark(photo, State.CORRECTED)

    def process(self, networks: Networks, output: Path, options: Options) -> None:
        """Results that are up to date are not made again."""

        def work(job: Job) -> None:
            def tell(progress: Progress) -> None:
                self._runs.post(partial(self._advance, progress))

            run_album(self.inputs, output, lambda: networks, options, tell, job)

        self.output, self.options, self.progress = output, options, Progress(0, len(self.entries))
        self._corrected_meanwhile.clear()
        self._runs.run(work, self._finish)
        self.changed.emit()

    def cancel(self) -> None:
        self._runs.cancel()
        self.progress = None
        self.changed.emit()

    def close(self) -> None:
        self._runs.close()
        self._thumbnailer.close()

    def _advance(self, progress: Progress) -> None:
        self.progress = self.progress and progress
        outcome = progress.outcome
        # The run may have read such a photo's edit before it was saved, so it still counts as corrected.
        if outcome and outcome.source in self._rows and outcome.source not in self._corrected_meanwhile:
            flat = outcome.status is Status.REMOVED and outcome.output and not layered_format(outcome.output)
            entry = self.entries[self._rows[outcome.source]]
            entry.result = outcome.output if flat else None
            if entry.result and not outcome.up_to_date:
                self._thumbnails.pop(entry.result, None)
            error = outcome.error and outcome.error.replace("give --overwrite", "tick “Replace files”")
            self.mark(outcome.source, State[outcome.status.name], error)
        self.changed.emit()

    def _finish(self, _: None) -> None:
        self.cancel()
        self.finished.emit()

    def _fail(self, reason: str) -> None:
        self.options = None
        self.cancel()
        self.failed.emit(reason)

    def _next_thumbnail(self) -> None:
        if self._wanted and not self._thumbnailer.busy:
            row = self._wanted[0]
            path = self.entries[row].result or self.entries[row].path
            self._thumbnailer.run(lambda _: thumbnail(path), partial(self._take_thumbnail, row, path))

    def _take_thumbnail(self, row: int, path: Path, image: QImage) -> None:
        self._thumbnails[path] = image
        if len(self._thumbnails) > KEPT_THUMBNAILS:
            self._thumbnails.popitem(last=False)
        self._wanted = [each for each in self._wanted if each != row]
        self.dataChanged.emit(self.index(row), self.index(row))
        self._next_thumbnail()
