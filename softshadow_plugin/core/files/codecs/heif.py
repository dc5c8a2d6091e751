"""HEIC and AVIF, which share a container."""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import pillow_heif

from softshadow_plugin.core.arrays import Pixels
from softshadow_plugin.core.files import spaces
from softshadow_plugin.core.files.codecs.boxes import boxes
from softshadow_plugin.core.files.codecs.quality import choose_quality
from softshadow_plugin.core.files.metadata.exif import JPEG_PREFIX
from softshadow_plugin.core.files.stored import (
    DAMAGED,
    DEPTH_NOTE,
    FRAMES_NOTE,
    GAIN_MAP_NOTE,
    VIDEO_NOTE,
    Refusal,
    Stored,
    check_size,
    interleave,
    widen,
)
from softshadow_plugin.core.photo import Encoding, Metadata, Photo

_HEIC_QUALITY, _AVIF_QUALITY = 60, 85
# x265 spends most of its time trying block sizes. With one it takes 40% as long, for under 1 dB and a tenth more bytes.
_X265 = {
    "preset": "ultrafast",
    "tu-intra-depth": "1",
    "x265:ctu": "32",
    "x265:min-cu-size": "32",
    "x265:rd": "1",
    "x265:frame-threads": "1",
}


def decode_heic(file: BinaryIO) -> Stored:
    return _decode(file, av1=False)


def decode_avif(file: BinaryIO) -> Stored:
    return _decode(file, av1=True)


def _decode(file: BinaryIO, *, av1: bool) -> Stored:
    data = file.read()
    container = pillow_heif.open_heif(data, convert_hdr_to_8bit=False)
    check_size(*container.size)
    # libheif leaves a tile blank if its data is missing, or is the zeros of an unfinished download.
    if any(
        end > len(data) or data.endswith(bytes(1 << 16), start, end)
        for kind, start, end in boxes(data)
        if kind == b"mdat"
    ):
        raise Refusal(DAMAGED)
    info, bits = container.info, container.info["bit_depth"]
    profile = info.get("icc_profile")
    if points := info.get("nclx_profile"):
        primaries, transfer = points["color_primaries"], points["transfer_characteristics"]
        profile = spaces.profile_from_code_points(primaries, transfer, grey=False)
    elif not _has_iso_gain_map(data):
        # libheif hides the code points when there is also a profile. With a gain map, they may be its result's.
        for _, start, end in (box for box in boxes(data) if box[0] == b"meta"):
            for transfer in re.findall(rb"colrnclx...(.)", data[start:end], re.DOTALL):
                spaces.refuse_hdr_transfer(transfer[0])
    if av1:
        # pillow-heif comes with no AV1 decoder.
        from softshadow_plugin.core.files.codecs import vips

        samples = vips.samples_of(vips.open_image(file, "heif"))
    else:
        samples = np.atleast_3d(np.asarray(container))[:, : container.size[0]]
    if bits > 8:
        samples = widen(samples, bits)
    if container.premultiplied_alpha:
        samples = _unpremultiply(samples)
    metadata = Metadata((info.get("exif") or b"").removeprefix(JPEG_PREFIX) or None, info.get("xmp"))
    encoding = Encoding(lossless=False, bits=bits, subsampling=":".join(str(info.get("chroma") or 420)))
    # The container's own rotation is the one that counts, and the decoder has applied it.
    return Stored(samples, profile, 1, metadata, encoding, list(_dropped(container, data)), turned=True)


def _unpremultiply(samples: Pixels) -> Pixels:
    from softshadow_plugin.core.files.codecs import vips

    image = vips.image_of(np.ascontiguousarray(samples))
    return vips.samples_of(image.unpremultiply().rint().cast(image.format))


def _has_iso_gain_map(data: bytes) -> bool:
    brands = data[: int.from_bytes(data[:4])]
    return b"tmap" in brands


def _dropped(container: Any, data: bytes) -> Iterator[str]:
    kinds = container.info.get("aux", {})
    if any("gainmap" in kind for kind in kinds) or _has_iso_gain_map(data):
        yield GAIN_MAP_NOTE
    if container.info.get("depth_images"):
        yield DEPTH_NOTE
    if any("gainmap" not in kind for kind in kinds):
        yield "the camera's mattes and other auxiliary pictures were dropped"
    if len(container) > 1 or data[8:12] in (b"avis", b"msf1"):
        yield FRAMES_NOTE
    if any(kind == b"mpvd" for kind, _, _ in boxes(data)):
        yield VIDEO_NOTE


def _depth(photo: Photo, encoding: Encoding, most: int) -> tuple[int, list[str]]:
    if photo.pixels.itemsize == 1:
        return 8, []
    bits = min(encoding.bits or 16, most)
    return bits, [] if bits == encoding.bits else [f"the depth was reduced to {bits} bits"]


def encode_heic(photo: Photo, encoding: Encoding, file: BinaryIO) -> list[str]:
    _, notes = _depth(photo, encoding, 10)
    _save_heic(photo, choose_quality(photo, encoding, _HEIC_QUALITY, _save_heic), file)
    return notes


def _save_heic(photo: Photo, quality: int, file: BinaryIO) -> None:
    mode = ("RGB" if photo.alpha is None else "RGBA") + (";16" if photo.pixels.itemsize > 1 else "")
    carried = {"icc_profile": photo.colour.profile, "xmp": photo.metadata.xmp}
    carried["exif"] = photo.metadata.exif and JPEG_PREFIX + photo.metadata.exif
    try:
        pillow_heif.encode(
            mode,
            photo.size,
            interleave(photo).reshape(-1).view(np.uint8).data,
            file,
            quality=quality,
            # Phones' decoders take only 4:2:0, in tiles.
            chroma=420,
            tile_size=1024,
            enc_params=dict(_X265),
            **{key: data for key, data in carried.items() if data},
        )
    except (ValueError, RuntimeError) as error:
        raise Refusal(f"the HEIC encoder failed ({str(error).strip()})") from error


def encode_avif(photo: Photo, encoding: Encoding, file: BinaryIO) -> list[str]:
    bits, notes = _depth(photo, encoding, 12)
    subsampling = "4:4:4" if encoding.subsampling == "4:4:4" else "4:2:0"

    def save(picture: Photo, quality: int, target: BinaryIO) -> None:
        if bits == 8:
            # Pillow takes EXIF as it is given, but has only 8 bits.
            from softshadow_plugin.core.files.codecs import pillow

            # Where bytes are scarce, twice the effort is worth about 3 dB. Tuning for SSIM keeps more grain.
            effort = {"speed": 8 if quality >= _AVIF_QUALITY else 6, "advanced": {"tune": "ssim"}}
            pillow.save(picture, target, "AVIF", quality=quality, subsampling=subsampling, **effort)
        else:
            target.write(_deep_avif(picture, quality, bits, subsampling))

    save(photo, choose_quality(photo, encoding, _AVIF_QUALITY, save), file)
    return notes


def _deep_avif(photo: Photo, quality: int, bits: int, subsampling: str) -> bytes:
    from softshadow_plugin.core.files.codecs import vips

    image, exif = vips.image_of(interleave(photo)), photo.metadata.exif or b""
    for name, data in (("icc-profile-data", photo.colour.profile), ("xmp-data", photo.metadata.xmp)):
        if data:
            image.set_type(vips.BLOB, name, data)
    # libvips rewrites EXIF and loses tags, so it is given a filler, which ours then overwrites.
    filler = "#" * max(len(exif), 32)
    image.set_type(vips.TEXT, "exif-ifd0-ImageDescription", filler)
    coded = vips.save(
        image,
        "heif",
        compression="av1",
        Q=quality,
        bitdepth=bits,
        effort=1,
        subsample_mode="off" if subsampling == "4:4:4" else "on",
        keep="icc:xmp:exif" if exif else "icc:xmp",
    )
    if not exif:
        return coded
    start = coded.rindex(JPEG_PREFIX, 0, coded.index(filler.encode())) + len(JPEG_PREFIX)
    return coded[:start] + exif + coded[start + len(exif) :]
