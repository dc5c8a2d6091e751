"""The markers, segments and scans of a JPEG stream."""

import re
import struct
from collections.abc import Iterator

from softshadow_plugin.core.files.metadata import exif
from softshadow_plugin.core.files.stored import DAMAGED, Refusal

# A kind of segment is its marker and how its body starts.
EXIF = (0xE1, exif.JPEG_PREFIX)
XMP, EXTENDED_XMP = (0xE1, b"http://ns.adobe.com/xap/1.0/\0"), (0xE1, b"http://ns.adobe.com/xmp/extension/\0")
PROFILE, MPF, PHOTOSHOP = (0xE2, b"ICC_PROFILE\0"), (0xE2, b"MPF\0"), (0xED, b"Photoshop 3.0\0")
CREDENTIALS, COMMENT, RESTART_INTERVAL = (0xEB, b"JP"), (0xFE, b""), (0xDD, b"")

JFIF, ADOBE, HUFFMAN, RESTART, SCAN = 0xE0, 0xEE, 0xC4, 0xD0, 0xDA
START, END = b"\xff\xd8", b"\xff\xd9"
FRAMES = frozenset(range(0xC0, 0xD0)) - {HUFFMAN, 0xC8, 0xCC}

_SEGMENT_MARKER = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
# Coded data holds 0xFF only before a zero, a restart marker or another 0xFF.
_END_OF_SCAN = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_NUMBER_OF_LINES = b"\xff\xdc\x00\x04"
_COEFFICIENTS = 64

Segments = list[tuple[int, bytes]]


def read_header(data: bytes) -> tuple[Segments, int]:
    """The segments before the first scan, and where that starts."""
    segments: Segments = []
    at = len(START)
    while found := _SEGMENT_MARKER.search(data, at):
        if found[0][1] == SCAN:
            return segments, found.start()
        at = _end_of_segment(data, found.start())
        segments.append((found[0][1], data[found.end() + 2 : at]))
    raise Refusal(DAMAGED)


def bodies(segments: Segments, kind: tuple[int, bytes]) -> list[bytes]:
    return [body[len(kind[1]) :] for marker, body in segments if marker == kind[0] and body.startswith(kind[1])]


def segment(kind: tuple[int, bytes], body: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, kind[0], 2 + len(kind[1]) + len(body)) + kind[1] + body


def joined(segments: Segments) -> bytes:
    return b"".join(segment((marker, b""), body) for marker, body in segments)


def with_height(segments: Segments, height: int) -> Segments:
    return [
        (marker, body[:1] + height.to_bytes(2) + body[3:] if marker in FRAMES else body) for marker, body in segments
    ]


def start_of_coded_data(data: bytes, scan: int) -> int:
    return _end_of_segment(data, scan)


def height_after_scan(data: bytes, scan: int) -> int | None:
    """A sheet-fed scanner learns the height only at the end, and states it there in a DNL segment."""
    if data.find(_NUMBER_OF_LINES, scan) < 0:
        return None
    end = _end_of_scan(data, scan)
    return int.from_bytes(data[end + 4 : end + 6]) if data.startswith(_NUMBER_OF_LINES, end) else None


def whole_scans(data: bytes, scan: int, components: int, *, progressive: bool) -> bytes:
    """The stream from its first scan to the end of its last, with no trailer. Refuses one that lacks a scan."""
    stream, finished = bytearray(data), set[tuple[int, int]]()
    for start, end in _scans(data, scan):
        coded = _end_of_segment(data, start)
        if not progressive:
            # Some phones' panoramas have zeros in these three bytes, which only progressive files use.
            stream[coded - 3 : coded] = bytes([0, _COEFFICIENTS - 1, 0])
        first, last, bit_positions = stream[coded - 3 : coded]
        if bit_positions & 0x0F == 0:
            finished |= {(part, index) for part in data[start + 5 : coded - 3 : 2] for index in range(first, last + 1)}
        if len(finished) >= components * _COEFFICIENTS or data.startswith(END, end):
            return bytes(stream[scan:end]) + END
    raise Refusal(DAMAGED)


def _scans(data: bytes, at: int) -> Iterator[tuple[int, int]]:
    while _SEGMENT_MARKER.match(data, at):
        if data[at + 1] == SCAN:
            start, at = at, _end_of_scan(data, at)
            yield start, at
        else:
            at = _end_of_segment(data, at)


def _end_of_segment(data: bytes, start: int) -> int:
    return start + 2 + max(2, int.from_bytes(data[start + 2 : start + 4]))


def _end_of_scan(data: bytes, scan: int) -> int:
    found = _END_OF_SCAN.search(data, _end_of_segment(data, scan))
    return found.start() if found else len(data)
