"""A photo to be worked on. It is hashed, and decoded, only when a question needs that."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Self

from softshadow_plugin.core import cores
from softshadow_plugin.core.digest import file_digest, text_digest
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files import read_photo
from softshadow_plugin.core.identity import LEAST_AGREEMENT, Identity
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.core.sidecar import has_sidecar, sidecar_path
from softshadow_plugin.engine.album.journal import Journal
from softshadow_plugin.engine.album.record import Contents, Record

PIXEL_BUDGET = 320 << 20
"""Bytes of decoded photos in work at once: four of 24 MP. A larger photo is worked on alone."""
HAS_CHANGE_TIME = os.name != "nt"
"""On Windows `st_ctime` is the time of creation, so nothing shows a change by a tool that puts the time back."""
_HEAD = 4096


class Reader:
    """Decodes photos for several threads, within the memory budget."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._reading, self._room, self._in_work = threading.Lock(), threading.Condition(), 0

    @contextmanager
    def opened(self, path: Path) -> Iterator[Photo]:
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
            with cores.sharing():
                yield photo
        finally:
            with self._room:
                self._in_work -= size
                self._room.notify_all()


class Original:
    def __init__(
        self,
        path: Path,
        journal: Journal,
        opened: Callable[[Path], AbstractContextManager[Photo]],
        in_run: Mapping[str, Path],
    ) -> None:
        """`in_run` holds all the photos in this run, by their keys in the journal."""
        self.path, self.key = path, journal.key(path)
        self._journal, self._opened, self._in_run = journal, opened, in_run
        self._stack = ExitStack()
        # Not `cached_property`, which in Python 3.11 has one lock for all instances.
        self._photo: Photo | None = None
        self._contents: Contents | None = None
        self._identity: Identity | None = None
        self._digests: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def release(self) -> None:
        """Give the decoded photo's memory back."""
        self._photo = None
        self._stack.close()

    @property
    def photo(self) -> Photo:
        if self._photo is None:
            self._photo = self._stack.enter_context(self._opened(self.path))
        return self._photo

    @property
    def contents(self) -> Contents:
        if self._contents is None:
            if not os.path.isfile(self.path):  # noqa: PTH113 - Path.is_file raises for a name that is too long
                read_photo(self.path)  # which says why
            stamp = _stamp(self.path)
            earlier = (record.original for record in self._journal.results_of(self.key) if HAS_CHANGE_TIME)
            known = next((contents for contents in earlier if contents and contents.stamp == stamp), None)
            self._contents = known or Contents(file_digest(self.path), stamp)
        return self._contents

    @property
    def identity(self) -> Identity:
        if self._identity is None:
            earlier = (record for record in self._journal.results_of(self.key) if record.identity)
            known = next((record.identity for record in earlier if self.same_file(record)), None)
            self._identity = known or Identity.of(self.photo)
        return self._identity

    def same_file(self, record: Record) -> bool:
        """Whether the record was made from these very bytes."""
        if record.original is None or record.original.size != self.contents.size:
            return False
        if record.is_version_1:
            return self._digest(like=record.original.digest) == record.original.digest
        if same := record.original.digest == self.contents.digest:
            self._identity = self._identity or record.identity
        return same

    def same_pixels(self, record: Record) -> bool:
        return self.same_file(record) or (
            record.identity is not None and record.identity.pixels == self.identity.pixels
        )

    def made(self, record: Record) -> bool:
        """Whether the record is of this photo: its pixels wherever they are, or a retouch in their place."""
        if record.source != self.key:
            # Of two copies of one photo, each has its own result.
            return bool(record.source) and self.same_pixels(record) and not self._is_a_twins(record)
        if self.same_file(record):
            return True
        if record.identity:
            return self.identity.resembles(record.identity)
        # Version 1 kept nothing of the pixels, so its result has to speak for them.
        if self._journal.written(self._journal.folder / record.output) is record:
            identity = self.identity
            with suppress(PhotoError):
                result = Identity.of(read_photo(self._journal.folder / record.output))
                return identity.could_have_become(result, LEAST_AGREEMENT)
        return False

    def _is_a_twins(self, record: Record) -> bool:
        """Whether the run has these pixels at the record's own path too. After renumbering, another photo is there."""
        with suppress(PhotoError, OSError):
            if path := self._in_run.get(record.source):
                # Outside the budget, since this thread may hold a photo already.
                return Original(path, self._journal, lambda path: nullcontext(read_photo(path)), {}).same_pixels(record)
        return False

    def surely_made(self, record: Record) -> bool:
        """Whether it cannot be of another shot that only looks like a retouch."""
        return self.same_file(record) or (record.identity is not None and self.identity.is_surely(record.identity))

    def sidecar(self) -> str:
        """A digest of the photo's sidecar. Empty if it has none, or only that of a photo whose name it has taken."""
        if not has_sidecar(self.path):
            return ""
        digest = file_digest(sidecar_path(self.path))
        used = [record for record in self._journal.results_of(self.key) if record.recipe.sidecar == digest]
        return digest if not used or any(map(self.made, used)) else ""

    def results(self) -> list[Record]:
        """This photo's earlier results that are still there, under any name. Newest first."""
        journal = self._journal

        def there(records: list[Record]) -> list[Record]:
            return [r for r in records if journal.has_file(r) and journal.about(journal.folder / r.output) is r]

        if here := list(filter(self.made, there(journal.results_of(self.key)))):
            return here
        # Only a photo that has been renamed is worth decoding for.
        if journal.has_corrections:
            return list(filter(self.made, there(journal.results_of(self.identity.pixels))))
        return []

    def _digest(self, like: str) -> str:
        if like not in self._digests:
            self._digests[like] = file_digest(self.path, like)
        return self._digests[like]


def _stamp(path: Path) -> str:
    """The first bytes are part of it, since a card's file system has neither a change time nor lasting numbers."""
    with path.open("rb") as file:
        status, head = os.fstat(file.fileno()), file.read(_HEAD)
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {text_digest(head)[:8]}"
