"""Which files in an output folder are ours, and what they were made from.

A line is added before each file takes its name, so a kill at any moment leaves no file that is not on record.
"""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from softshadow_plugin.core.atomic import PARTIAL_PATTERN
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files.writing import write_error
from softshadow_plugin.core.sidecar import fingerprint

FORMAT_VERSION = 1
JOURNAL_NAME = ".softshadow-journal"
_LOCK_NAME = ".softshadow-lock"


@dataclass(frozen=True, slots=True)
class Contents:
    """A file's digest, and a stamp that spares reading the file again while it stays the same."""

    sha256: str
    stamp: str

    @classmethod
    def of(cls, path: Path, known: "Contents | None" = None, *, strict: bool = False) -> "Contents":
        """A strict stamp also changes when a tool puts the time back, but does not outlast a rename."""
        status = path.stat()
        stamp = f"{status.st_size} {status.st_mtime_ns}" + f" {status.st_ctime_ns}" * strict
        return known if known and known.stamp == stamp else cls(fingerprint(path), stamp)


@dataclass(frozen=True, slots=True)
class Record:
    """One file that was written. Paths are relative to the output folder."""

    output: str
    contents: Contents
    source: str = ""
    original: Contents | None = None
    recipe: str = ""
    """A digest of all else that decides the result: model, options and saved edit."""
    status: str = ""
    confidence: float | None = None
    notes: tuple[str, ...] = ()


class Journal:
    def __init__(self, folder: Path, *, kept: bool = True) -> None:
        """A journal that is not `kept` neither reads nor writes its file."""
        self.folder, self.kept, self._path = folder, kept, folder / JOURNAL_NAME
        self._real_folder = os.path.realpath(folder)
        self._records: dict[str, list[Record]] = {}
        self._lock = threading.Lock()

    def load(self) -> None:
        if not self.kept:
            return
        try:
            with suppress(FileNotFoundError, NotADirectoryError), self._path.open("rb") as lines:
                for line in lines:
                    # A kill or a full disk can tear a line. Its file never took its name.
                    with suppress(ValueError, KeyError, TypeError, AttributeError):
                        self._remember(self._parse(line))
        except OSError as error:
            raise PhotoError(f"{self._path}: {error.strerror}") from error

    def _parse(self, line: bytes) -> Record:
        fields = json.loads(line)
        if fields.pop("version") > FORMAT_VERSION:
            raise PhotoError(f"{self.folder}: this album was written by a newer SoftShadow; upgrade to continue it")
        fields |= {key: Contents(**fields[key]) for key in ("contents", "original") if fields[key]}
        return Record(**fields | {"notes": tuple(fields["notes"])})

    def _remember(self, record: Record) -> None:
        self._records.setdefault(record.output, []).append(record)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Make the folder and keep other runs out of it."""
        if not self.kept:
            yield
            return
        from filelock import FileLock, Timeout

        lock = FileLock(self.folder / _LOCK_NAME, timeout=0)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout as error:
            raise PhotoError(f"{self.folder}: another SoftShadow is writing to this folder") from error
        except FileExistsError as error:
            raise PhotoError(f"{self.folder}: this is a file, and an album needs a folder") from error
        except OSError as error:
            raise write_error(self.folder, error) from error
        try:
            yield
        finally:
            lock.release()

    def sweep(self, folders: set[Path]) -> None:
        """Delete what a killed run left half written."""
        if self.kept:
            for folder in folders:
                with suppress(OSError):
                    for partial in folder.glob(PARTIAL_PATTERN):
                        partial.unlink()

    def name(self, output: Path) -> str:
        return output.relative_to(self.folder).as_posix()

    def source_name(self, source: Path) -> str:
        """Relative, so that a disk can be mounted elsewhere."""
        path = Path(os.path.realpath(source.parent), source.name)
        with suppress(ValueError):  # another drive on Windows
            path = Path(os.path.relpath(path, self._real_folder))
        return path.as_posix()

    def records(self, output: Path) -> list[Record]:
        """Newest first."""
        return self._records.get(self.name(output), [])[::-1]

    def latest(self) -> Iterator[Record]:
        return (records[-1] for records in self._records.values())

    def add(self, record: Record) -> None:
        line = "\n" + json.dumps({"version": FORMAT_VERSION, **asdict(record)})
        with self._lock, self._path.open("a", encoding="ascii") as file:
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
            self._remember(record)
