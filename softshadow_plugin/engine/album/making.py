"""Relighting one photo of an album, and writing what comes of it."""

import shutil
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.atomic import copy_time, make_folder
from softshadow_plugin.core.edit import Edit, Findings, Patch
from softshadow_plugin.core.errors import EditError
from softshadow_plugin.core.files import photo_from_array, write_photo
from softshadow_plugin.core.files.formats import WRITABLE, result_format
from softshadow_plugin.core.files.writing import write_error, writing
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.core.reuse import drop_from_cache
from softshadow_plugin.core.sidecar import Sidecar, has_sidecar, read_sidecar
from softshadow_plugin.engine.album.journal import Journal
from softshadow_plugin.engine.album.model import Options, Outcome, Review, Status
from softshadow_plugin.engine.album.naming import FORMATS, Task
from softshadow_plugin.engine.album.original import Original
from softshadow_plugin.engine.album.ownership import Order, Ownership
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
    without_relighting: Relight | None = None
    """What is written of a doubtful photo that is to be whitened."""


@dataclass(frozen=True)
class Maker:
    options: Options
    masks: dict[str, Floats]
    networks: Callable[[], Networks]
    journal: Journal
    ownership: Ownership
    single: bool
    """One file goes to one file, so someone will look at it."""
    correcting: bool
    job: Job

    def make(self, task: Task, order: Order) -> Made:
        original, recipe = order.original, order.recipe
        photo = original.photo
        if self.journal.kept:
            original.identity  # noqa: B018 - taken now, since the result will take the place of the pixels
        if recipe.stripped:
            photo = replace(photo, metadata=photo.metadata.stripped())
        saved = read_sidecar(original.path, photo) if recipe.sidecar and not recipe.correction else None
        if saved and saved.keep_original:
            if not ((self.single or self.correcting) and self.options.corrects):
                return Made(order, self._nothing(photo), Outcome(task.source, Status.UNCHANGED, kept_original=True))
            saved = replace(saved, keep_original=False)
        self.check_sidecar(original, saved)
        stored = saved.edit if saved else None
        if recipe.correction:
            edit = stored = Edit.from_dict(recipe.correction)
        else:
            edit = self._with_options(stored, photo)
        session = Session(photo, self.networks, self.job)
        relight = session.relight(edit, self.job, in_album=not self.single)
        if self.journal.kept and (self.correcting or self.single):
            order = replace(order, recipe=replace(recipe, correction=relight.edit.to_dict()))
        outcome = self._judged(task.source, relight, stored)
        if not recipe.sidecar and has_sidecar(original.path):
            outcome = replace(outcome, notes=(*outcome.notes, "the saved edit is another photo's, and was not used"))
        if outcome.status == Status.DOUBTFUL and edit.whiten:
            # The doubt is about the shadow alone.
            whitened = session.relight(replace(relight.edit, strength=0), self.job, in_album=True)
            return Made(order, relight, _with_whitening(outcome, whitened), whitened)
        return Made(order, relight, _with_whitening(outcome, relight))

    def _nothing(self, photo: Photo) -> Relight:
        """An edit that has found no shadow, which runs no network."""
        session = Session(photo, self.networks, self.job)
        findings = Findings("", Patch.of(session.reduction.thumbnail), Edit().scope)
        return session.relight(Edit(findings=findings), self.job)

    def _judged(self, source: Path, relight: Relight, stored: Edit | None) -> Outcome:
        """Whoever stored an edit has seen its result, and whoever gives one photo will look at it."""
        status = Status.UNCHANGED if relight.unchanged else Status.REMOVED
        edited = stored is not None or self.correcting
        outcome = Outcome(source, status, confidence=round(relight.confidence, 3), edited=edited)
        if stored is not None:
            return outcome if stored.holds_result else replace(outcome, review=Review.OLD_EDIT)
        if relight.shadows_remain and not (self.single or self.correcting or relight.edit.boxes or relight.edit.mask):
            outcome = replace(outcome, review=Review.OTHER_SHADOWS)
        if not relight.doubtful:
            return outcome
        if self.single or self.correcting or self.options.include_doubtful:
            return replace(outcome, notes=(*outcome.notes, "the model is unsure of this result; look at it"))
        return replace(outcome, status=Status.DOUBTFUL, review=None)

    def check_sidecar(self, original: Original, saved: Sidecar | None) -> None:
        if saved and saved.photo_changed and not saved.keep_original and not self._was_only_tagged(original, saved):
            raise EditError("the photo has changed since its edit was saved; confirm the edit in the app, or delete it")

    def _was_only_tagged(self, original: Original, saved: Sidecar) -> bool:
        """A sidecar of version 1 knows only the photo's file, but an album that has used it knows more."""
        digest = original.sidecar()
        for record in original.results():
            if record.is_version_1 and record.original and record.original.digest == saved.file:
                return True
            if record.recipe.sidecar == digest and not record.kept_original and original.same_pixels(record):
                return True
        return False

    def _with_options(self, saved: Edit | None, photo: Photo) -> Edit:
        options = self.options
        edit = (saved or Edit()).with_prompts(photo.size, options.clicks, options.keep, options.boxes, **self.masks)
        return edit if saved and options.saved_edits_win else replace(edit, **options.settings)

    def write_result(self, task: Task, made: Made, finishing: ExitStack) -> Outcome:
        """The file goes to disk and takes its name when `finishing` closes, which needs no pixels."""
        assert made.relight.photo.source is not None
        own, changed = made.relight.photo.source.format, made.outcome.changed
        if not changed and task.format in (None, own) and not made.order.recipe.stripped:
            return self._write(
                task, made, task.copy, Kind.RESULT, own, lambda path: _copy(task.source, path), finishing
            )
        format = task.format or (own if own in WRITABLE and task.result == task.copy else result_format(task.source))
        notes = []
        if not task.format and format != own:
            notes.append(f"{own.upper()} is not written, so the result is a lossless {FORMATS[format].label}")
        relight = (made.without_relighting or made.relight) if changed else made.relight.untouched()

        def write(path: Path) -> list[str]:
            if not self.single:
                drop_from_cache(task.source)
            return notes + save_result(relight, path, format, self.job, spend=True)

        return self._write(task, made, task.result, Kind.RESULT, format, write, finishing)

    def write_mask(self, task: Task, made: Made, path: Path) -> None:
        mask = photo_from_array(made.relight.mask())
        with ExitStack() as finishing:
            self._write(
                task, made, path, Kind.MASK, "png", lambda partial: write_photo(mask, partial, "png"), finishing
            )

    def _write(
        self,
        task: Task,
        made: Made,
        path: Path,
        kind: Kind,
        format: str,
        write: Callable[[Path], list[str]],
        finishing: ExitStack,
    ) -> Outcome:
        order, original, outcome = made.order, made.order.original, made.outcome

        def record(contents: Contents) -> Record:
            return Record(
                self.journal.name(path),
                contents,
                kind,
                order.recipe,
                original.key,
                original.contents,
                original.identity,
                format,
                outcome.status,
                outcome.confidence,
                outcome.notes,
                outcome.review,
                outcome.kept_original,
                outcome.only_whitened,
            )

        try:
            _mirror_folder(path.parent, task.source.absolute().parent, levels=not self.single)
        except OSError as error:
            raise write_error(path, error) from error
        partial = finishing.enter_context(self.ownership.writing(path, [task.source], order, record, self.job))
        outcome = replace(outcome, output=path, notes=(*outcome.notes, *write(partial)))
        copy_time(task.source, partial)
        if kind == Kind.RESULT:
            outcome = replace(outcome, set_aside=self.ownership.set_aside(path, order))
        return outcome


def _with_whitening(outcome: Outcome, relight: Relight) -> Outcome:
    if not relight.edit.whiten:
        return outcome
    if relight.whitening is None:
        return replace(outcome, notes=(*outcome.notes, "no paper or plain backdrop was found to whiten"))
    return replace(outcome, only_whitened=replace(relight, whitening=None).unchanged)


def _mirror_folder(folder: Path, source: Path, *, levels: bool) -> None:
    """With `levels`, each missing folder above it is as private as the one that it mirrors."""
    if levels and not folder.parent.is_dir():
        _mirror_folder(folder.parent, source.parent, levels=True)
    make_folder(folder, [source])


def _copy(source: Path, path: Path) -> list[str]:
    with source.open("rb") as original, writing(path) as file:
        shutil.copyfileobj(original, file, 1 << 20)
    return []
