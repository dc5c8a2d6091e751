"""JPEG XL, read with the `jxl` extra."""

import io
import math
from typing import BinaryIO

import numpy as np

from softshadow_plugin.core.files import spaces
from softshadow_plugin.core.files.codecs import jpeg
from softshadow_plugin.core.files.codecs.boxes import boxes
from softshadow_plugin.core.files.stored import (
    DAMAGED,
    FRAMES_NOTE,
    GAIN_MAP_NOTE,
    Refusal,
    Stored,
    check_size,
    missing_extra,
    widen,
)
from softshadow_plugin.core.photo import Metadata

_RATIOS = (0, 1, 12 / 10, 4 / 3, 3 / 2, 16 / 9, 5 / 4, 2)


def decode(file: BinaryIO) -> Stored:
    data = file.read()
    contained = list(boxes(data)) if data[4:8] == b"JXL " else []
    starts = {kind: data[start : start + 32] for kind, start, _ in reversed(contained)}
    width, height = _size(starts.get(b"jxlc") or starts.get(b"jxlp", b"")[4:] or data)
    check_size(width, height)
    # One library gives the profile but only 8 bits, and the other every depth but no profile.
    try:
        import imagecodecs
        import pillow_jxl
    except ImportError as error:
        raise missing_extra("JPEG XL", "jxl") from error
    was_jpeg, header, preview, profile, parts = pillow_jxl.Decoder(num_threads=-1)(data)
    if was_jpeg:
        return jpeg.decode(io.BytesIO(preview))
    spaces.refuse_hdr_profile(bytes(profile))
    samples, notes = imagecodecs.jpegxl_decode(data), [GAIN_MAP_NOTE] if b"jhgm" in starts else []
    if samples.ndim > (2 if header.num_channels == 1 and not header.has_alpha_channel else 3):
        samples = samples[0]
        notes.append(FRAMES_NOTE)
    if samples.dtype.kind == "f":
        samples = samples.astype(np.float32, copy=False)
    elif samples.itemsize == 2:
        # Samples of 10 to 15 bits come unscaled, and only their ratio to the 8-bit picture tells how many.
        brightest = (
            np.frombuffer(preview, np.uint16).max() / 256
            if header.mode == "I;16"
            else np.frombuffer(preview, np.uint8).max()
        )
        ratio = max(int(samples.max()), 1) / max(float(brightest), 1)
        bits = min(16, max(9, 8 + round(math.log2(ratio))))
        samples = samples if bits == 16 else widen(samples << (16 - bits), bits)
    found = {bytes(part.box_type): bytes(part.data) for part in parts}
    exif = found.get(b"Exif", b"")
    metadata = Metadata(exif[4 + int.from_bytes(exif[:4]) :] or None, found.get(b"xml "))
    return Stored(np.atleast_3d(samples), bytes(profile), 1, metadata, notes=notes, turned=True)


def _size(stream: bytes) -> tuple[int, int]:
    """From the header, since neither library tells the size without decoding."""
    if not stream.startswith(b"\xff\x0a"):
        raise Refusal(DAMAGED)
    bits = int.from_bytes(stream[2:16], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    small = take(1)

    def side() -> int:
        return 8 * (1 + take(5)) if small else 1 + take((9, 13, 18, 30)[take(2)])

    height = side()
    return int(height * _RATIOS[take(3)]) or side(), height
