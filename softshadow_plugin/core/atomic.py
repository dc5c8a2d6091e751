"""Writes that either finish or leave nothing behind."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

PARTIAL_PATTERN = ".softshadow-*.partial"
"""What a killed process can leave of a file that it was writing."""

_witness: ContextVar[Callable[[Path], None]] = ContextVar("witness", default=lambda contents: None)


@contextmanager
def witnessed(witness: Callable[[Path], None]) -> Iterator[None]:
    """Show `witness` each file that this thread writes, once it is whole and before it takes its name.

    The witness gets a path from which to read the contents, and stops the write by raising.
    """
    token = _witness.set(witness)
    try:
        yield
    finally:
        _witness.reset(token)


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a hidden path beside `path`, and move it there once the block has written it without error."""
    with _partial(path) as partial:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        _witness.get()(partial)


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Like `atomic_write`, but yield an open file. On Linux it has no name until it is whole, so a kill leaves none."""
    unnamed = _open_unnamed(path.parent)
    if unnamed is None:
        with atomic_write(path) as partial, partial.open("wb") as file:
            yield file
        return
    with os.fdopen(unnamed, "wb") as file:
        yield file
        file.flush()
        os.fsync(unnamed)
        contents = Path(f"/proc/self/fd/{unnamed}")
        _witness.get()(contents)
        if not _link(unnamed, contents, path):
            with _partial(path) as partial:
                if not _link(unnamed, contents, partial):
                    shutil.copyfile(contents, partial)


def _link(descriptor: int, contents: Path, path: Path) -> bool:
    """False if the name is taken, or the system allows no links."""
    try:
        # An absolute path ignores src_dir_fd, but giving one makes Python call linkat, which follows the link.
        os.link(contents, path, src_dir_fd=descriptor)
    except OSError:
        return False
    return True


@contextmanager
def _partial(path: Path) -> Iterator[Path]:
    partial = path.with_name(PARTIAL_PATTERN.replace("*", secrets.token_hex(6)))
    try:
        yield partial
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def _open_unnamed(folder: Path) -> int | None:
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        # FAT and most network disks have no unnamed files. Any other error comes again with the named one.
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None
