"""Photoshop's image resources, the wrapper in which JPEG and some PNG files keep IPTC."""

import struct

_IPTC, _FIRST_PATH, _CLIPPING_PATH = 0x0404, 0x07D0, 0x0BB7
# Two thumbnails, and second copies of the profile, EXIF and XMP.
_STALE = {0x0409, 0x040C, 0x040F, 0x0422, 0x0423, 0x0424}


def unpack(resources: bytes) -> tuple[bytes | None, bytes | None]:
    """The IPTC records, and the other resources that are worth keeping."""
    iptc, others, at = None, b"", 0
    while resources[at : at + 4] == b"8BIM" and at + 12 <= len(resources):
        number, name_length = struct.unpack_from(">HB", resources, at + 4)
        start = at + 12 + name_length - name_length % 2
        end = start + int.from_bytes(resources[start - 4 : start])
        if end > len(resources):
            break
        padding = (end - start) % 2
        if number == _IPTC:
            iptc = resources[start:end]
        elif number not in _STALE:
            others += resources[at:end] + bytes(padding)
        at = end + padding
    return iptc or None, others or None


def pack(iptc: bytes | None, others: bytes | None = None) -> bytes:
    return (resource(_IPTC, iptc) if iptc else b"") + (others or b"")


def resource(number: int, data: bytes) -> bytes:
    return struct.pack(">4sH2xI", b"8BIM", number, len(data)) + data + bytes(len(data) % 2)


def has_paths(resources: bytes | None) -> bool:
    return any(resource(number, b"")[:6] in (resources or b"") for number in (_FIRST_PATH, _CLIPPING_PATH))
