"""One photo, from its file to its outputs. Several threads run this at once."""

import hashlib
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.errors import Cancelled, EditError, ModelError, PhotoError, SoftShadowError
from softshadow_plugin.core.files import read_photo
from softshadow_plugin.core.files.formats import WRITABLE, result_format
from softshadow_plugin.core.files.writing import DiskFull, writing
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.layered import LAYERED
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.core.sidecar import fingerprint, read_sidecar, sidecar_path
from softshadow_plugin.engine.album.journal import Contents, Record
from softshadow_plugin.engine.album.model import Options, Outcome, Status
from softshadow_plugin.engine.album.naming import FORMATS, Task
from softshadow_plugin.engine.album.outputs import Outputs
from softshadow_plugin.engine.album.report import Report
from softshadow_plugin.engine.export import save_mask, save_result
from softshadow_plugin.engine.render.reduction import Reduction
from softshadow_plugin.engine.render.relight import Relight
from softshadow_plugin.engine.runtime import store
from softshadow_plugin.engine.runtime.networks import Networks
from softshadow_plugin.engine.session import Session

PIXEL_BUDGET = 320 << 20
"""Bytes of decoded photos in work at once: four of 24 MP. A larger photo is worked on alone."""


@dataclass(frozen=True)
class _Origin:
    """All that a result is made from."""

    source: str = ""
    original: Contents | None = None
    recipe: str = ""


class Worker:
    def __init__(
        self,
        options: Options,
        mask: Floats | None,
        outputs: Outputs,
        networks: Callable[[], Networks],
        report: Report | None,
        job: Job,
    ) -> None:
        self._options, self._outputs, self._networks, self._report, self._job = options, outputs, networks, report, job
        self._journal = outputs.journal
        self._mask = mask
        self._reading, self._room, self._in_work = threading.Lock(), threading.Condition(), 0
        self.disk_full = False

    def run(self, task: Task) -> Outcome:
        """Raises only what would fail every other photo too."""
        try:
            return self._run(task)
        except (Cancelled, ModelError):
            raise
        except SoftShadowError as error:
            self.disk_full |= isinstance(error, DiskFull)
            cause = str(error)
        except OSError as error:
            cause = f"{error.strerror or error}".lower()
        except Exception as error:  # one odd photo must not end a run that nobody is watching
            cause = f"unexpected {type(error).__name__}: {' '.join(str(error).split())}"
        named = cause.startswith(f"{task.source}:") or (not self._journal.kept and cause.startswith(f"{task.result}:"))
        return Outcome(task.source, Status.FAILED, error=cause if named else f"{task.source}: {cause}")

    def _run(self, task: Task) -> Outcome:
        self._job.check()
        origin = self._origin(task)
        earlier = self._earlier(task, origin)
        mask = task.mask if task.mask and not self._current(task.mask, origin) else None
        if earlier and not mask and not self._needs_networks_to_show(task, earlier):
            self._show_files(earlier)
            return earlier
        for path in filter(None, (None if earlier else task.result, mask)):
            self._outputs.check(path)
        if self._options.dry_run:
            task.source.stat()
            self._saved_edit(task.source)
            return Outcome(task.source, Status.PLANNED, task.result)
        with self._opened(task.source) as photo:
            relight, status = self._relight(task.source, photo)
            outcome = earlier or self._write(task, origin, relight, status)
            if mask:
                with self._outputs.claiming(mask, partial(_record, origin, outcome)):
                    save_mask(relight, mask)
            if self._report:
                after = None if relight.unchanged else relight.preview()
                self._report.add(task.source, relight.reduction, after, photo.colour)
            return outcome

    @cached_property
    def _recipe(self) -> bytes:
        options = self._options
        model, mask = fingerprint(store.find_checkpoint(options.model)), options.mask and fingerprint(options.mask)
        prompts = [[list(map(float, each)) for each in kind] for kind in (options.clicks, options.keep, options.boxes)]
        choices = options.format, options.strength, options.include_doubtful, options.strip_metadata
        return repr((model, mask, prompts, choices)).encode()

    def _origin(self, task: Task) -> _Origin:
        if not self._journal.kept or not task.source.is_file():
            return _Origin()
        records = self._journal.records(task.result) or self._journal.records(task.copy)
        original = Contents.of(task.source, records[0].original if records else None, strict=True)
        recipe = hashlib.sha256(self._recipe)
        with suppress(OSError):
            recipe.update(sidecar_path(task.source).read_bytes())
        return _Origin(self._journal.source_name(task.source), original, recipe.hexdigest()[:32])

    def _current(self, path: Path, origin: _Origin) -> Record | None:
        """The record of an output that needs no more work."""
        record = self._outputs.record_of(path)
        if record is None and not self._options.overwrite and os.path.lexists(path):
            # The user has worked on our result. That is only a conflict if there is a new result to write.
            notes = ("the output has been changed since it was written, and was left as it is",)
            record = next((replace(last, notes=notes) for last in self._journal.records(path)), None)
        if record and record.original and origin.original and record.recipe == origin.recipe:
            return record if record.original.sha256 == origin.original.sha256 else None
        return None

    def _earlier(self, task: Task, origin: _Origin) -> Outcome | None:
        for path in dict.fromkeys((task.result, task.copy)):
            if record := self._current(path, origin):
                status = Status(record.status)
                return Outcome(task.source, status, path, record.confidence, record.notes, up_to_date=True)
        return None

    def _needs_networks_to_show(self, task: Task, earlier: Outcome) -> bool:
        return bool(self._report) and (earlier.status == Status.DOUBTFUL or task.format in LAYERED)

    def _show_files(self, outcome: Outcome) -> None:
        if self._report and outcome.output:
            after, colour = None, None
            if outcome.status == Status.REMOVED:
                with suppress(PhotoError), self._opened(outcome.output) as result:
                    after, colour = Reduction(result).pixels, result.colour
                    del result
            with self._opened(outcome.source) as photo:
                self._report.add(outcome.source, Reduction(photo), after, colour or photo.colour)

    @contextmanager
    def _opened(self, path: Path) -> Iterator[Photo]:
        """A photo's size is known only once it is read, so photos are read one at a time and then wait for room."""
        with self._reading:
            with self._room:
                self._room.wait_for(lambda: self._in_work < PIXEL_BUDGET)
            self._job.check()
            photo = read_photo(path)
            size = photo.pixels.nbytes
            with self._room:
                self._room.wait_for(lambda: not self._in_work or self._in_work + size <= PIXEL_BUDGET)
                self._in_work += size
        try:
            yield photo
        finally:
            with self._room:
                self._in_work -= size
                self._room.notify_all()

    def _saved_edit(self, source: Path) -> Edit | None:
        saved = read_sidecar(source)
        if saved and saved.photo_changed:
            raise EditError("the photo has changed since its edit was saved; save the edit again or delete it")
        return saved.edit if saved else None

    def _relight(self, source: Path, photo: Photo) -> tuple[Relight, Status]:
        options, saved = self._options, self._saved_edit(source)
        edit = (saved or Edit()).with_prompts(photo.size, options.clicks, options.keep, options.boxes, self._mask)
        if options.strength is not None:
            edit = replace(edit, strength=options.strength)
        if options.strip_metadata:
            photo = replace(photo, metadata=photo.metadata.stripped())
        relight = Session(photo, self._networks(), self._job).relight(edit, self._job)
        # Whoever saved an edit has seen the result.
        if relight.doubtful and saved is None and not options.include_doubtful:
            return relight, Status.DOUBTFUL
        return relight, Status.UNCHANGED if relight.unchanged else Status.REMOVED

    def _write(self, task: Task, origin: _Origin, relight: Relight, status: Status) -> Outcome:
        assert relight.photo.source is not None
        own = relight.photo.source.format
        outcome = Outcome(task.source, status, task.result, round(relight.confidence, 3))
        if status != Status.REMOVED and task.format in (None, own) and not self._options.strip_metadata:
            outcome = replace(outcome, output=task.copy)
            with self._outputs.claiming(task.copy, partial(_record, origin, outcome)):
                _copy(task.source, task.copy)
            return outcome
        format = task.format or (own if own in WRITABLE and task.result == task.copy else result_format(task.source))
        notes = []
        if not task.format and format != own:
            notes.append(f"{own.upper()} is not written, so the result is a lossless {FORMATS[format].label}")
        if relight.doubtful and status == Status.REMOVED:
            notes.append("the model is unsure of this result; look at it")
        outcome = replace(outcome, notes=tuple(notes))
        if status == Status.DOUBTFUL:
            relight = replace(relight, strength=0)
        with self._outputs.claiming(task.result, partial(_record, origin, outcome)):
            notes += save_result(relight, task.result, format, self._job, spend=True)
        if tuple(notes) != outcome.notes:
            # What a format dropped is known only after the write.
            for record in self._journal.records(task.result)[:1]:
                with suppress(OSError):
                    self._journal.add(replace(record, notes=tuple(notes)))
        return replace(outcome, notes=tuple(notes))


def _record(origin: _Origin, outcome: Outcome, name: str, contents: Contents) -> Record:
    return Record(
        name, contents, origin.source, origin.original, origin.recipe, outcome.status, outcome.confidence, outcome.notes
    )


def _copy(source: Path, path: Path) -> None:
    with source.open("rb") as original, writing(path, source) as file:
        shutil.copyfileobj(original, file)
