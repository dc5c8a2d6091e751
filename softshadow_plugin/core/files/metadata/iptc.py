"""IPTC's IIM records."""

from collections.abc import Container

PLACES = frozenset((2, number) for number in (26, 27, 90, 92, 95, 100, 101))
"""The record and dataset numbers of content location, city, sublocation, state and country."""
PREVIEW = frozenset((2, number) for number in (200, 201, 202))

_TAG_MARKER, _EXTENDED_LENGTH = b"\x1c", 0x8000


def without(records: bytes, unwanted: Container[tuple[int, int]]) -> bytes | None:
    at = 0
    while (at := records.find(_TAG_MARKER, at)) >= 0 and at + 5 <= len(records):
        start, length = at + 5, int.from_bytes(records[at + 3 : at + 5])
        if length >= _EXTENDED_LENGTH:
            start += length - _EXTENDED_LENGTH
            length = int.from_bytes(records[at + 5 : start])
        if (records[at + 1], records[at + 2]) in unwanted:
            records = records[:at] + records[start + length :]
        else:
            at = start + length
    return records or None
