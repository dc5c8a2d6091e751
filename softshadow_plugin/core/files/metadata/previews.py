"""Copies of the old picture inside metadata, which would still show the shadow."""

import re

from softshadow_plugin.core.files.metadata.exif import Exif, Value

# Minolta and Sony overwrite the first byte of a preview's start marker.
_JPEG_START = re.compile(rb".\xd8(?=\xff[\xc0\xc4\xdb\xdd\xe0-\xef\xfe])", re.DOTALL)
_SCAN, _END = b"\xff\xda", b"\xff\xd9"


def replace_previews(tags: Exif, thumbnail: bytes) -> None:
    """Overwrite every JPEG in the maker note or another value: with `thumbnail` where that fits, else with zeros.

    Each maker has its own pointers to them, so no byte may move.
    """
    for directory in (tags.main, tags.camera):
        for tag, (kind, data) in directory.items():
            directory[tag] = Value(kind, _overwritten(data, thumbnail))


def has_previews(tags: Exif) -> bool:
    return any(_JPEG_START.search(value.data) for value in (*tags.main.values(), *tags.camera.values()))


def _overwritten(data: bytes, thumbnail: bytes) -> bytes:
    at = 0
    while found := _JPEG_START.search(data, at):
        start, end = found.start(), _end_of_jpeg(data, found.end())
        if end:
            filling = thumbnail if len(thumbnail) <= end - start else b""
            data = data[:start] + filling.ljust(end - start, b"\0") + data[end:]
        at = end or found.end()
    return data


def _end_of_jpeg(data: bytes, at: int) -> int | None:
    """None unless segments lead from `at` to a scan, as they do not from a chance pair of bytes."""
    while data.startswith(b"\xff", at):
        if data.startswith(_SCAN, at):
            end = data.find(_END, at)
            return len(data) if end < 0 else end + len(_END)
        at += 2 + int.from_bytes(data[at + 2 : at + 4])
    return None
