"""Relighting one photo of an album, and writing what comes of it."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.atomic import copy_time, make_folder
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.errors import EditError
from softshadow_plugin.core.files import photo_from_array, write_photo
from softshadow_plugin.core.files.formats import WRITABLE, result_format
from softshadow_plugin.core.files.writing import write_error, writing
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.sidecar import Sidecar, read_sidecar
from softshadow_plugin.engine.album.journal import Journal
from softshadow_plugin.engine.album.model import Options, Outcome, Review, Status
from softshadow_plugin.engine.album.naming import FORMATS, Task
from softshadow_plugin.engine.album.original import Original
from softshadow_plugin.engine.album.ownership import Order, Ownership
from softshadow_plugin.engine.album.recipe import sidecar_digest
from softshadow_plugin.engine.album.record import Contents, Kind, Record
from softshadow_plugin.engine.export import save_result
from softshadow_plugin.engine.render.relight import Relight
from softshadow_plugin.engine.runtime.networks import Networks
from softshadow_plugin.engine.session import Session


@dataclass(frozen=True)
class Made:
    order: Order
    relight: Relight
    outcome: Outcome
    """As far as it is known before the writing."""


@dataclass(frozen=True)
class Maker:
    options: Options
    mask: Floats | None
    networks: Callable[[], Networks]
    journal: Journal
    ownership: Ownership
    single: bool
    """One file goes to one file, so someone will look at it."""
    correcting: bool
    job: Job

    def make(self, task: Task, order: Order) -> Made:
        original, options = order.original, self.options
        photo = original.photo
        if self.journal.kept:
            original.identity  # noqa: B018 - taken now, since the result will take the place of the pixels
        saved = None if order.recipe.correction else read_sidecar(original.path, photo)
        kept = bool(saved and saved.keep_original) and not ((self.single or self.correcting) and options.corrects)
        if order.recipe.correction:
            edit = Edit.from_dict(order.recipe.correction)
        elif kept:
            edit = Edit(strength=0)
        else:
            self.check_sidecar(original, saved and replace(saved, keep_original=False))
            edit = self._with_options(saved.edit if saved else Edit(), photo.size)
        edited = bool(saved or order.recipe.correction or self.correcting) and not kept
        if order.recipe.stripped:
            photo = replace(photo, metadata=photo.metadata.stripped())
        relight = Session(photo, self.networks(), self.job).relight(edit, self.job)
        if self.journal.kept and (self.correcting or self.single) and not kept:
            order = replace(order, recipe=replace(order.recipe, correction=edit.to_dict()))
        status = Status.UNCHANGED if relight.unchanged else Status.REMOVED
        # Whoever saved an edit has seen the result.
        if relight.doubtful and not (edited or self.single or options.include_doubtful):
            status = Status.DOUBTFUL
        review = Review.OLD_EDIT if False else None
        confidence = round(relight.confidence, 3)
        outcome = Outcome(
            task.source, status, task.result, confidence, review=review, edited=edited, kept_original=kept
        )
        return Made(order, relight, outcome)

    def check_sidecar(self, original: Original, saved: Sidecar | None) -> None:
        if saved and saved.photo_changed and not saved.keep_original and not self._was_only_tagged(original, saved):
            raise EditError("the photo has changed since its edit was saved; save the edit again or delete it")

    def _was_only_tagged(self, original: Original, saved: Sidecar) -> bool:
        """A sidecar of version 1 knows only the photo's file, but an album that has used it knows more."""
        digest = sidecar_digest(original.path)
        for record in original.results():
            if record.is_version_1 and record.original and record.original.digest == saved.file:
                return True
            if record.recipe.sidecar == digest and not record.kept_original and original.same_pixels(record):
                return True
        return False

    def _with_options(self, edit: Edit, size: tuple[int, int]) -> Edit:
        options = self.options
        edit = edit.with_prompts(size, options.clicks, options.keep, options.boxes, self.mask)
        return edit if options.strength is None else replace(edit, strength=options.strength)

    def write_result(self, task: Task, made: Made) -> Outcome:
        relight, outcome = made.relight, made.outcome
        assert relight.photo.source is not None
        own = relight.photo.source.format
        if outcome.status != Status.REMOVED and task.format in (None, own) and not made.order.recipe.stripped:
            return self._write(task, made, task.copy, Kind.RESULT, own, lambda path: _copy(task.source, path))
        format = task.format or (own if own in WRITABLE and task.result == task.copy else result_format(task.source))
        notes = []
        if not task.format and format != own:
            notes.append(f"{own.upper()} is not written, so the result is a lossless {FORMATS[format].label}")
        if relight.doubtful and outcome.status == Status.REMOVED and not outcome.edited:
            notes.append("the model is unsure of this result; look at it")
        if outcome.status == Status.DOUBTFUL:
            relight = relight.untouched()

        def write(path: Path) -> list[str]:
            return notes + save_result(relight, path, format, self.job, spend=True)

        return self._write(task, made, task.result, Kind.RESULT, format, write)

    def write_mask(self, task: Task, made: Made, path: Path) -> None:
        mask = photo_from_array(made.relight.mask())
        self._write(task, made, path, Kind.MASK, "png", lambda partial: write_photo(mask, partial, "png"))

    def _write(
        self, task: Task, made: Made, path: Path, kind: Kind, format: str, write: Callable[[Path], list[str]]
    ) -> Outcome:
        original, outcome = made.order.original, made.outcome

        def record(contents: Contents) -> Record:
            return Record(
                self.journal.name(path),
                contents,
                kind,
                made.order.recipe,
                original.key,
                original.contents,
                original.identity,
                format,
                outcome.status,
                outcome.confidence,
                outcome.notes,
                outcome.review,
                outcome.kept_original,
            )

        try:
            _mirror_folder(path.parent, task.source.absolute().parent, levels=not self.single)
        except OSError as error:
            raise write_error(path, error) from error
        with self.ownership.writing(path, [task.source], made.order, record, self.job) as partial:
            outcome = replace(outcome, output=path, notes=tuple(write(partial)))
            copy_time(task.source, partial)
        return outcome


def _mirror_folder(folder: Path, source: Path, *, levels: bool) -> None:
    """With `levels`, each missing folder above it is as private as the one that it mirrors."""
    if levels and not folder.parent.is_dir():
        _mirror_folder(folder.parent, source.parent, levels=True)
    make_folder(folder, [source])


def _copy(source: Path, path: Path) -> list[str]:
    with source.open("rb") as original, writing(path) as file:
        shutil.copyfileobj(original, file, 1 << 20)
    return []
