"""Writes that either finish or leave nothing behind, and that show nobody what they could not already read."""

import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PARTIAL_PATTERN = ".softshadow-*.partial"
"""What a killed process can leave of a file that it was writing."""


@contextmanager
def atomic_write(path: Path, source: Path | None = None, *, dated: bool = True) -> Iterator[Path]:
    """Yield an empty, hidden file beside `path`, and move it there once the block has written it without error.

    From its first byte, the file is no more readable than `source` or than the file that it replaces. If `dated`, it
    gets the modification time of `source`. A `path` that is `staged` already is just written, and left to its owner.
    """
    if path.match(PARTIAL_PATTERN):
        yield path
        return
    with staged(path, [source] if source else []) as partial:
        yield partial
        force_to_disk(partial)
        if source and dated:
            copy_time(source, partial)
        partial.replace(path)


@contextmanager
def atomic_file(path: Path, source: Path | None = None, *, dated: bool = True) -> Iterator[BinaryIO]:
    """Like `atomic_write`, but yield an open file."""
    # Truncating it would make ext4 send it to the disk as it is closed.
    with atomic_write(path, source, dated=dated) as partial, partial.open("r+b") as file:
        yield file


@contextmanager
def staged(path: Path, sources: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield an empty, hidden file that may take the place of `path`. It is deleted unless the block renames it.

    The block must `force_to_disk` it first.
    """
    partial = path.with_name(PARTIAL_PATTERN.replace("*", secrets.token_hex(6)))
    limits = _statuses([path, *sources])
    try:
        partial.touch(_allowed_mode(0o666, None, limits), exist_ok=False)
        _restrict(partial, limits)
        yield partial
    finally:
        with suppress(OSError):
            partial.unlink()


def force_to_disk(path: Path) -> None:
    with path.open("rb+") as written:
        os.fsync(written.fileno())


def make_folder(folder: Path, sources: Iterable[Path] = ()) -> None:
    """Make the folder if it is missing, no more open than the folders `sources`."""
    if not folder.is_dir():
        limits = _statuses(sources)
        folder.mkdir(_allowed_mode(0o777, None, limits), parents=True, exist_ok=True)
        _restrict(folder, limits)


def restrict(path: Path, sources: Iterable[Path]) -> None:
    """Take from the group and from others whatever one of `sources` denies them."""
    _restrict(path, _statuses(sources))


def copy_time(source: Path, path: Path) -> None:
    # The source may have gone since it was read, and some network disks let nobody set a time.
    with suppress(OSError):
        status = source.stat()
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _statuses(paths: Iterable[Path]) -> list[os.stat_result]:
    found = []
    for path in paths:
        with suppress(OSError):
            found.append(path.stat())
    return found


def _restrict(path: Path, limits: list[os.stat_result]) -> None:
    # FAT and some network disks have no permissions to change.
    with suppress(OSError):
        status = path.stat()
        mode = stat.S_IMODE(status.st_mode)
        if (allowed := _allowed_mode(mode, status.st_gid, limits)) != mode:
            path.chmod(allowed)


def _allowed_mode(mode: int, group: int | None, limits: list[os.stat_result]) -> int:
    """`mode` within the limits. The owner keeps every right, so that the result of a read-only photo can be edited."""
    for limit in limits:
        others = limit.st_mode & stat.S_IRWXO
        # To a file of another group, the members of ours are just others.
        members = limit.st_mode & stat.S_IRWXG if group in (None, limit.st_gid) else others << 3
        mode &= ~(stat.S_IRWXG | stat.S_IRWXO) | members | others
    return mode
