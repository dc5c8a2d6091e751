"""Writes that either finish or leave nothing behind."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PARTIAL_PATTERN = ".softshadow-*.partial"
"""What a killed process can leave of a file that it was writing."""


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a hidden path beside `path`, and move it there once the block has written it without error."""
    partial = path.with_name(PARTIAL_PATTERN.replace("*", secrets.token_hex(6)))
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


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
        try:
            _name(unnamed, path)
        except FileExistsError:
            with atomic_write(path) as partial:
                _name(unnamed, partial)


def _open_unnamed(folder: Path) -> int | None:
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        # FAT and most network disks have no unnamed files. Any other error comes again with the named one.
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


def _name(descriptor: int, path: Path) -> None:
    # An absolute path ignores src_dir_fd, but giving one makes Python call linkat, which follows the link.
    os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)
