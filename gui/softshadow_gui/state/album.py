"""A folder of photos: each one's state and thumbnail, and the run that processes them all."""

from collections import Counter, OrderedDict
from collections.abc import Container
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QAbstractListModel, QModelIndex, Qt, pyqtSignal
from PyQt6.QtGui import QImage

from softshadow_gui.state.album_choices import RunChoices
from softshadow_gui.state.album_entry import Entry, State
from softshadow_gui.state.lane import Lane
from softshadow_gui.state.thumbnails import thumbnail
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.album import Album as Summary
from softshadow_plugin.engine.album import Progress, run_album
from softshadow_plugin.engine.runtime.networks import Networks

KEPT_THUMBNAILS = 500
MOST_WANTED = 40
"""More than fit in a window. Thumbnails that were scrolled past before that are not made."""
Role = Qt.ItemDataRole


class Album(QAbstractListModel):
    changed = pyqtSignal()
    failed = pyqtSignal(str)
    finished = pyqtSignal(object)
    """Gives what `run_album` returned."""

    def __init__(self, inputs: list[Path], entries: list[Entry], choices: RunChoices) -> None:
        super().__init__()
        self.inputs, self.entries, self.choices = inputs, entries, choices
        self.has_results = any(not entry.behind and entry.state is not State.WAITING for entry in entries)
        self.progress: Progress | None = None
        self._rows = {entry.path: row for row, entry in enumerate(entries)}
        self._corrected_meanwhile: set[Path] = set()
        self._thumbnails: OrderedDict[Path, QImage] = OrderedDict()
        self._wanted: list[int] = []
        self._runs, self._thumbnailer = Lane(self._fail), Lane(self.failed.emit)

    @property
    def output(self) -> Path:
        return Path(self.choices.output)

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

    def next_with(self, states: Container[State], after: int) -> int | None:
        count = len(self.entries)
        rows = (row % count for row in range(after + 1, after + count + 1))
        return next((row for row in rows if self.entries[row].state in states), None)

    def mark_failed(self, row: int, error: str) -> None:
        self.entries[row].state, self.entries[row].error = State.FAILED, error
        self._announce(row)

    def mark_saved(self, photo: Path, keeps_original: bool, has_edit: bool) -> None:
        if (row := self._rows.get(photo)) is not None:
            self._corrected_meanwhile.add(photo)
            self.entries[row].take_sidecar(keeps_original, has_edit)
            self._announce(row)

    def process(self, networks: Networks, choices: RunChoices, model: str, overwrite: bool) -> None:
        """Results that are up to date are not made again."""

        def work(job: Job) -> Summary:
            def tell(progress: Progress) -> None:
                self._runs.post(partial(self._advance, progress))

            options = choices.options(model, overwrite)
            return run_album(self.inputs, Path(choices.output), lambda: networks, options, tell, job)

        self.choices, self.has_results, self.progress = choices, True, Progress(0, len(self.entries))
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
            row = self._rows[outcome.source]
            self.entries[row].take(outcome)
            if outcome.output and not outcome.up_to_date:
                self._thumbnails.pop(outcome.output, None)
            self._announce(row)
        else:
            self.changed.emit()

    def _announce(self, row: int) -> None:
        self.dataChanged.emit(self.index(row), self.index(row))
        self.changed.emit()

    def _finish(self, summary: Summary) -> None:
        self.cancel()
        self.finished.emit(summary)

    def _fail(self, reason: str) -> None:
        self.has_results = False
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
