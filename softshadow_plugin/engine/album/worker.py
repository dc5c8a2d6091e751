"""One photo, from its file to its outputs. Several threads run this at once."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from softshadow_plugin.core.atomic import restrict
from softshadow_plugin.core.errors import Cancelled, ModelError, PhotoError, SoftShadowError
from softshadow_plugin.core.files.writing import DiskFull
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.layered import LAYERED
from softshadow_plugin.core.reuse import drop_from_cache
from softshadow_plugin.core.sidecar import read_sidecar
from softshadow_plugin.engine.album.journal import Journal
from softshadow_plugin.engine.album.leftovers import has_metadata
from softshadow_plugin.engine.album.making import Maker
from softshadow_plugin.engine.album.model import Options, Outcome, Review, Status
from softshadow_plugin.engine.album.naming import Names, Task
from softshadow_plugin.engine.album.original import Original, Reader
from softshadow_plugin.engine.album.ownership import Order, Ownership, Work
from softshadow_plugin.engine.album.recipe import Recipes
from softshadow_plugin.engine.album.record import Contents, Recipe, Record, output_stamp
from softshadow_plugin.engine.album.report import Report
from softshadow_plugin.engine.render.reduction import Reduction


@dataclass
class Worker:
    options: Options
    journal: Journal
    names: Names | None
    """None if the user has named the output."""
    recipes: Recipes
    ownership: Ownership
    maker: Maker
    report: Report | None
    in_run: dict[str, Path]
    """The photos, by their keys in the journal."""
    job: Job

    def __post_init__(self) -> None:
        self._reader = Reader(self.job)
        self.disk_full = False
        self.deleted: list[Path] = []

    def run(self, task: Task) -> Outcome:
        """Raises only what would fail every other photo too."""
        try:
            self.job.check()
            with Original(task.source, self.journal, self._reader.opened, self.in_run) as original:
                return self._run(self.names.settle(task, original) if self.names else task, original)
        except (Cancelled, ModelError):
            raise
        except SoftShadowError as error:
            self.disk_full |= isinstance(error, DiskFull)
            # A copy, since the traceback holds the photo.
            failure = type(error)(error.cause, error.path)
        except MemoryError:
            failure = PhotoError("there is not enough memory")
        except OSError as error:
            failure = PhotoError(f"{error.strerror or error}".lower())
        except Exception as error:  # one odd photo must not end a run that nobody is watching
            failure = PhotoError(f"unexpected {type(error).__name__}: {' '.join(str(error).split())}")
        return Outcome(task.source, Status.FAILED, failure=failure)

    def _run(self, task: Task, original: Original) -> Outcome:
        order = Order(original, self._recipe(task, original))
        earlier = self._earlier(task.result, task, order) or self._earlier(task.copy, task, order)
        on_hold = earlier and earlier.review and earlier.output and self._awaits_review(earlier.output, order)
        mask = task.mask if task.mask and not on_hold and not self._earlier(task.mask, task, order) else None
        if earlier and not mask and not self._needs_networks_to_show(task, earlier):
            self._delete_superseded(earlier, order)
            self._show_files(earlier, original)
            return earlier
        for path in filter(None, (None if earlier else task.result, mask)):
            self.ownership.check(path, order)
        if self.options.dry_run:
            original.contents  # noqa: B018 - raises for a file that cannot be read
            self.maker.check_sidecar(original, read_sidecar(task.source) if order.recipe.sidecar else None)
            return Outcome(task.source, Status.PLANNED, task.result)
        made = self.maker.make(task, order)
        old_results = (self.journal.folder / each.output for each in self.journal.results_of(original.key))
        if any(path != task.result and self._awaits_review(path, made.order) for path in old_results):
            # Its corrections are in a result of another format, and could not be carried over to this one.
            made = replace(made, outcome=replace(made.outcome, review=Review.OLD_EDIT))
        if self.report:
            self.report.add_relight(task.source, made.relight)
        order = made.order
        with ExitStack() as finishing:
            outcome = earlier or self.maker.write_result(task, made, finishing)
            if mask:
                finishing.close()
                self.maker.write_mask(task, made, mask)
            # The next photo can have the memory while this one waits for the disk.
            del made
            original.release()
        if self.names and outcome.output:
            drop_from_cache(outcome.output)
        self._delete_superseded(outcome, order)
        return outcome

    def _awaits_review(self, path: Path, order: Order) -> bool:
        return self.ownership.work_at(path, order) == Work.OLD_EDIT

    def _recipe(self, task: Task, original: Original) -> Recipe:
        if not self.journal.kept:
            return Recipe(sidecar=original.sidecar(), stripped=self.options.strip_metadata)
        original.contents  # noqa: B018 - hashed before it is decoded, so that a change in between shows next time
        records = filter(None, map(self.journal.about, (task.result, task.copy)))
        earlier = next((r for r in records if self.journal.has_file(r) and original.made(r)), None)
        return self.recipes.of(original, earlier)

    def _earlier(self, path: Path, task: Task, order: Order) -> Outcome | None:
        """The outcome of an output that stays as it is."""
        record, original = self.journal.about(path), order.original
        if record is None or not self.journal.has_file(record) or not original.made(record):
            return None
        outcome = replace(record.outcome(task.source, self.journal.folder), output=path)
        asked = self.recipes.asks_for(record, order.recipe, task.source)
        current = asked and record.recipe.engine == order.recipe.engine and original.same_file(record)
        right_format = path == task.mask or task.format in (None, record.format)
        if current and right_format and self.journal.written(path) is record:
            self._refresh(record, path, original)
            return outcome
        work = self.ownership.work_at(path, order) if self.names else None
        if work == Work.OLD_EDIT:
            return replace(outcome, review=Review.OLD_EDIT, edited=True)
        # Someone's work is a conflict only if they have asked for something new.
        if work == Work.EDIT_LEFT_BEHIND or (work and asked and original.same_pixels(record)):
            return replace(outcome, notes=(f"the output {work.value}, and was left as it is",))
        return None

    def _refresh(self, record: Record, path: Path, original: Original) -> None:
        """Follow a photo that was moved, touched or made private, so that the next run need not read it."""
        if self.options.dry_run:
            return
        restrict(path, [original.path])
        contents = Contents(record.contents.digest, output_stamp(path))
        if (record.source, record.original, record.contents) != (original.key, original.contents, contents):
            with suppress(OSError):
                refreshed = replace(record, source=original.key, original=original.contents, contents=contents)
                self.journal.add(refreshed, durable=False)

    def _delete_superseded(self, outcome: Outcome, order: Order) -> None:
        """Earlier results in other formats would give away what this one has been stripped of."""
        if not (self.names and self.options.strip_metadata and outcome.output) or self.options.dry_run:
            return
        new = self.journal.written(outcome.output)
        if new is None or not new.recipe.stripped:
            return
        original = order.original
        for record in self.journal.results_of(original.key) + self.journal.results_of(original.identity.pixels):
            path = self.journal.folder / record.output
            if record.recipe.stripped or self.journal.written(path) is not record:
                continue
            if self.ownership.may_delete(path, order) and has_metadata(path):
                with suppress(OSError):
                    path.unlink()
                    self.deleted.append(path)

    def _needs_networks_to_show(self, task: Task, earlier: Outcome) -> bool:
        unseen = earlier.status == Status.DOUBTFUL or (task.format in LAYERED and earlier.status == Status.REMOVED)
        return bool(self.report) and unseen and earlier.review != Review.OLD_EDIT

    def _show_files(self, outcome: Outcome, original: Original) -> None:
        if self.report and outcome.output:
            after, colour = None, None
            if outcome.status == Status.REMOVED:
                original.release()
                with suppress(PhotoError), self._reader.opened(outcome.output) as result:
                    after, colour = Reduction(result).pixels, result.colour
                    del result
            self.report.add(outcome.source, Reduction(original.photo), after, colour or original.photo.colour)
