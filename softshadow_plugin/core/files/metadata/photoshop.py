"""Photoshop's image resources, the wrapper in which JPEG and some PNG files keep IPTC."""

import struct

_IPTC = 0x0404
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
    resource = struct.pack(">4sH2xI", b"8BIM", _IPTC, len(iptc)) + iptc + bytes(len(iptc) % 2) if iptc else b""
    return resource + (others or b"")
