"""Metadata in the keywords and values of PNG's text chunks."""

from collections.abc import Sequence
from contextlib import suppress

from softshadow_plugin.core.files.metadata import photoshop
from softshadow_plugin.core.files.metadata.exif import JPEG_PREFIX
from softshadow_plugin.core.photo import Metadata

XMP, RAW_PROFILE = "XML:com.adobe.xmp", "Raw profile type "


def raw_profiles(text: Sequence[tuple[str, str]]) -> dict[str, bytes]:
    """ImageMagick's and GIMP's way to keep metadata: a name, a length and hexadecimal digits, in a text chunk."""
    found = {}
    for keyword, value in text:
        if keyword.startswith(RAW_PROFILE):
            with suppress(ValueError, IndexError):
                length, *lines = value.split("\n", 2)[2].split()
                found[keyword.removeprefix(RAW_PROFILE).lower()] = bytes.fromhex("".join(lines)[: 2 * int(length)])
    return found


def metadata_of(text: Sequence[tuple[str, str]]) -> Metadata:
    raw = raw_profiles(text)
    exif = raw.get("exif") or raw.get("app1", b"")
    packet = dict(text).get(XMP, "").encode(errors="surrogateescape") or raw.get("xmp")
    records = raw.get("iptc") or raw.get("8bim", b"")
    iptc, resources = photoshop.unpack(records) if records.startswith(b"8BIM") else (records or None, None)
    others = tuple(pair for pair in text if pair[0] != XMP and not pair[0].startswith(RAW_PROFILE))
    return Metadata(exif.removeprefix(JPEG_PREFIX) or None, packet, iptc, resources, others)
