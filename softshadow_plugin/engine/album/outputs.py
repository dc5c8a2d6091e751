"""The rule for what may be replaced: never an original, and another's file only when asked."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from softshadow_plugin.core.atomic import witnessed
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files.writing import write_error
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.album.journal import Contents, Journal, Record


class Outputs:
    def __init__(self, journal: Journal, originals: Iterable[Path], overwrite: bool, job: Job) -> None:
        self.journal, self._overwrite, self._job = journal, overwrite, job
        self._originals = {_identity(path) for path in originals} - {None}

    def record_of(self, path: Path) -> Record | None:
        """The record of the file that is there now, if we wrote it."""
        if records := self.journal.records(path):
            with suppress(OSError):
                contents = Contents.of(path, records[0].contents)
                return next((record for record in records if record.contents.sha256 == contents.sha256), None)
        return None

    def check(self, path: Path) -> None:
        """Raise unless `path` may be written."""
        if not os.path.lexists(path):
            return
        if _identity(path) in self._originals:
            raise PhotoError(f"{path}: this is an original, which is never replaced; choose another output")
        if os.path.exists(path) and not path.is_file():  # noqa: PTH110
            raise PhotoError(f"{path}: this is {'a folder' if path.is_dir() else 'not an ordinary file'}")
        if self._overwrite:
            return
        records = self.journal.records(path)
        with suppress(OSError):
            # The stamp is not trusted here: a wrong guess would cost someone's work.
            if records and Contents.of(path).sha256 in {record.contents.sha256 for record in records}:
                return
        cause = "has been changed since SoftShadow wrote it" if records else "already exists"
        raise PhotoError(f"{path}: {cause}; give --overwrite to replace it")

    @contextmanager
    def claiming(self, path: Path, record: Callable[[str, Contents], Record] = Record) -> Iterator[None]:
        """For a block that writes `path` atomically: check again, and put it on record, before it takes its name."""

        def witness(contents: Path) -> None:
            self._job.check()
            self.check(path)
            if self.journal.kept:
                self.journal.add(record(self.journal.name(path), Contents.of(contents)))

        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise write_error(path, error) from error
        with witnessed(witness):
            yield


def _identity(path: Path) -> tuple[int, int] | str | None:
    """The same for every name and link of one file."""
    try:
        status = path.stat()
    except OSError:
        return None
    # Some network disks number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
