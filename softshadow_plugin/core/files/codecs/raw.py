"""Camera raw, developed with the `raw` extra."""

import io
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from softshadow_plugin.core import icc
from softshadow_plugin.core.files import spaces
from softshadow_plugin.core.files.codecs import tiff
from softshadow_plugin.core.files.metadata.exif import JPEG_PREFIX, Exif, Tag
from softshadow_plugin.core.files.stored import DAMAGED, Refusal, Stored, check_size, missing_extra

_NOTE = "the raw file was developed to 16-bit sRGB with the camera's white balance, and its maker note was dropped"
# Description, make, model, software, date, artist, copyright and IPTC. The rest is about the sensor's data.
_KEPT = (270, 271, 272, 305, 306, 315, 33432, Tag.IPTC, Tag.XMP)
_REDIRECTING = threading.Lock()


def decode(file: BinaryIO) -> Stored:
    try:
        import rawpy
    except ImportError as error:
        raise missing_extra("camera raw", "raw") from error
    data = file.read()
    try:
        with rawpy.imread(io.BytesIO(data)) as raw:
            check_size(raw.sizes.width, raw.sizes.height)
            with _quiet():
                raw.unpack()
            samples = raw.postprocess(use_camera_wb=True, output_bps=16, gamma=(2.4, 12.92))
    except rawpy.LibRawFileUnsupportedError as error:
        raise Refusal("not a raw file that LibRaw knows") from error
    except rawpy.LibRawError as error:
        raise Refusal(DAMAGED) from error
    tags = _tags(data)
    tags.main = {tag: value for tag, value in tags.main.items() if tag in _KEPT}
    tags.camera.pop(Tag.MAKER_NOTE, None)
    profile = spaces.profile_for("sRGB", icc.SRGB_CURVE, icc.SRGB_PRIMARIES)
    return Stored(samples, profile, 1, tiff.metadata_of(tags), notes=[_NOTE], turned=True)


@contextmanager
def _quiet() -> Iterator[None]:
    """LibRaw prints its own line about a damaged file, which names none."""
    if sys.stderr is None:
        yield
        return
    with _REDIRECTING, Path(os.devnull).open("wb") as nowhere, os.fdopen(os.dup(2), "wb") as stderr:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr.fileno(), 2)


def _tags(data: bytes) -> Exif:
    start = data[: 1 << 20]
    if start[4:8] == b"ftyp":
        # Canon's CR3 keeps each directory in a box of its own.
        main, camera, gps = (Exif.parse(start.partition(box)[2]) for box in (b"CMT1", b"CMT2", b"CMT4"))
        return Exif(main.order, main.main, camera.main, gps.main)
    tags = Exif.parse(data)
    # Fujifilm's RAF has EXIF only in its preview.
    return tags if tags.main else Exif.parse(start.partition(JPEG_PREFIX)[2])
