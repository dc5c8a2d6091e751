"""The one rule for what may be replaced or deleted. A file in an output's place is one of three things.

An original is a file that the run reads, any file inside an input folder that is not just as we wrote it, or another
photo in an album's folder below the photo's own. It is never replaced. Our own output is on record and unchanged, and
gives way to a new output of the same photo, and of no other. All else is someone's work, which is replaced only on
request. `Original.made` says what the same photo is. Where that rests on a likeness, the file is set aside first.
"""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from softshadow_plugin.core.atomic import atomic_write, force_to_disk, make_folder, staged
from softshadow_plugin.core.errors import InTheWay, PhotoError, SoftShadowError
from softshadow_plugin.core.files import read_photo
from softshadow_plugin.core.files.writing import write_error
from softshadow_plugin.core.identity import Identity
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.sidecar import has_sidecar, read_sidecar
from softshadow_plugin.engine.album.journal import Journal, real
from softshadow_plugin.engine.album.original import Original
from softshadow_plugin.engine.album.recipe import Recipes
from softshadow_plugin.engine.album.record import Contents, Kind, Recipe, Record

SET_ASIDE_FOLDER = ".softshadow-replaced"
_LONGEST_STEM = 50
"""Characters, which leave room for a digest in a name of 255 bytes."""


class Work(Enum):
    """The ways in which a file is someone's work."""

    FOREIGN = "already exists"
    RETOUCHED = "has been changed since SoftShadow wrote it"
    EDITED = "has a saved edit of its own"
    OTHER_PHOTO = "is the result of another photo"
    OLD_EDIT = "was made from corrections that may now come out otherwise"
    EDIT_LEFT_BEHIND = "was made from a saved edit that did not move with the photo"
    CORRECTED = "holds a correction that the edit saved since would undo"


@dataclass(frozen=True)
class Order:
    """What is about to be made."""

    original: Original
    recipe: Recipe


class Ownership:
    def __init__(
        self, journal: Journal, inputs: Iterable[Path], recipes: Recipes, *, overwrite: bool, single: bool
    ) -> None:
        """`inputs` are all the files and folders that the run reads. A `single` output was named by the user."""
        self._journal, self._recipes, self._overwrite, self._single = journal, recipes, overwrite, single
        self._inputs = {_file_id(path) for path in inputs} - {None}

    def check(self, path: Path, order: Order | None = None) -> None:
        """Raise unless `path` may be written."""
        if not os.path.lexists(path):
            return
        if os.path.exists(path) and not path.is_file():  # noqa: PTH110
            raise PhotoError(f"this is {'a folder' if path.is_dir() else 'not an ordinary file'}", path)
        # The stamp is not trusted here: a wrong guess would cost someone's work.
        record = self._journal.written(path, trust_stamp=False)
        if self._is_original(path, record) or (record is None and order and self._is_neighbour(path, order.original)):
            raise PhotoError("this is an original, which is never replaced; choose another output", path)
        if not self._overwrite and (work := self._work(path, record, order)):
            raise InTheWay(work.value, path)

    def work_at(self, path: Path, order: Order) -> Work | None:
        """Why the file that is there would be kept, if it would."""
        if not os.path.lexists(path):
            return None
        record = self._journal.written(path)
        return None if self._overwrite and not self._is_original(path, record) else self._work(path, record, order)

    def may_delete(self, path: Path, order: Order | None = None) -> bool:
        """Whether nothing is lost with this file, now that `order` has been made. Nobody's consent covers this."""
        record = self._journal.written(path, trust_stamp=False)
        return not (self._is_original(path, record) or self._work(path, record, order) or self._in_doubt(path, order))

    def set_aside(self, path: Path, order: Order) -> Path | None:
        """Copy a file that is about to be replaced, if it may be the last of its kind. Returns the copy."""
        if not self._in_doubt(path, order):
            return None
        self.check(path, order)
        contents, written = Contents.of(path), self._journal.written(path)
        # Named by its contents, so that no two meet.
        copy = path.parent / SET_ASIDE_FOLDER / f"{path.stem[:_LONGEST_STEM]}.{contents.digest[:12]}{path.suffix}"
        make_folder(copy.parent, [path.parent])
        recipe = Recipe(stripped=bool(written and written.recipe.stripped))
        with atomic_write(copy, path) as partial:
            shutil.copyfile(path, partial)
            self._journal.add(Record(self._journal.name(copy), contents, Kind.SET_ASIDE, recipe))
        return copy

    def _in_doubt(self, path: Path, order: Order | None) -> bool:
        """Whether only a likeness says that the file is of this photo, or it shows a saved edit that is gone."""
        if not (order and self._journal.kept and os.path.isfile(path)):  # noqa: PTH113
            return False
        original, record = order.original, self._journal.about(path)
        if record is None:
            return self._is_below(path, original)
        if record.kind != Kind.RESULT or not original.made(record):
            return False
        edit_is_gone = record.recipe.sidecar and not (order.recipe.sidecar or order.recipe.correction)
        return bool(edit_is_gone and not record.kept_original) or not original.surely_made(record)

    def _is_original(self, path: Path, record: Record | None) -> bool:
        if _file_id(path) in self._inputs:
            return True
        folder = real(path.parent)
        return record is None and any(_file_id(each) in self._inputs for each in (folder, *folder.parents))

    def _is_neighbour(self, path: Path, original: Original) -> bool:
        """Whether it is another photo of the collection, as `Pictures/Best/a.jpg` is when `Pictures/*.jpg` is given."""
        if not self._is_below(path, original):
            return False
        identity = original.identity
        with suppress(PhotoError):
            return not identity.could_have_become(Identity.of(read_photo(path)))
        return False

    def _is_below(self, path: Path, original: Original) -> bool:
        return not self._single and real(path.parent).is_relative_to(real(original.path.parent))

    def _work(self, path: Path, record: Record | None, order: Order | None) -> Work | None:
        if record is None:
            return Work.RETOUCHED if self._journal.records(path) else Work.FOREIGN
        if has_sidecar(path):
            return Work.EDITED
        if order is None:
            return None if record.kind == Kind.REPORT else Work.OTHER_PHOTO
        if not order.original.made(record):
            return Work.OTHER_PHOTO
        # Whoever corrects this very photo has seen its result.
        return None if self._recipes.correcting else self._edit_at_stake(record, order)

    def _edit_at_stake(self, record: Record, order: Order) -> Work | None:
        old, new = record.recipe, order.recipe
        if new.correction:
            return None
        if old.correction:
            return Work.CORRECTED if record.kind == Kind.RESULT else None
        if record.is_version_1:
            return None if self._recipes.is_automatic(record) or _is_settled(order.original) else Work.OLD_EDIT
        if old.sidecar and not new.sidecar and record.source != order.original.key:
            return Work.EDIT_LEFT_BEHIND
        if old.sidecar and old.sidecar == new.sidecar and old.engine != new.engine:
            return None if _is_settled(order.original) else Work.OLD_EDIT
        return None

    @contextmanager
    def writing(
        self, path: Path, sources: Iterable[Path], order: Order | None, record: Callable[[Contents], Record], job: Job
    ) -> Iterator[Path]:
        """Yield a hidden path to write to. Then force it to disk, check again, put it on record, and name it."""
        try:
            with staged(path, sources) as partial:
                try:
                    yield partial
                except SoftShadowError as error:
                    error.path = path if error.path == partial else error.path
                    raise
                force_to_disk(partial)
                job.check()
                self.check(path, order)
                if self._journal.kept:
                    self._journal.add(record(Contents.of(partial)))
                partial.replace(path)
        except OSError as error:
            raise write_error(path, error) from error


def _is_settled(original: Original) -> bool:
    """Whether the photo's sidecar says what the result is, and not only how it was asked for."""
    saved = read_sidecar(original.path)
    return saved is not None and (saved.keep_original or saved.edit.holds_result)


def _file_id(path: Path) -> tuple[int, int] | str | None:
    """The same for every name and link of one file."""
    try:
        status = path.stat()
    except OSError:
        return None
    # Some network disks number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
