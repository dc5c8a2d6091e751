"""A photo's pixels as the user asks for them, and as a format can hold them."""

from dataclasses import replace

import numpy as np

from softshadow_plugin.core.arrays import from_floats, to_floats, white
from softshadow_plugin.core.colour import ColourSpace
from softshadow_plugin.core.files.formats import Format
from softshadow_plugin.core.files.stored import Refusal, Stored, interleave
from softshadow_plugin.core.photo import Photo

_STRIP_PIXELS = 1 << 18


def downscale(photo: Photo, longest_side: int) -> Photo:
    """By Lanczos resampling. A photo that is small enough stays as it is."""
    scale = longest_side / max(photo.size)
    if scale >= 1:
        return photo
    from softshadow_plugin.core.files.codecs import vips

    across, down = (max(1, round(side * scale)) / side for side in photo.size)
    image, opaque = vips.image_of(interleave(photo)), white(photo.pixels.dtype)
    if photo.alpha is None:
        small = image.resize(across, vscale=down)
    else:
        # Otherwise the colours of transparent pixels would bleed into the outline.
        small = image.premultiply(max_alpha=opaque).resize(across, vscale=down).unpremultiply(max_alpha=opaque)
        small = small if photo.pixels.dtype.kind == "f" else small.rint()
    resized = Stored(vips.samples_of(small.cast(image.format))).upright()
    return replace(photo, pixels=resized.pixels, alpha=resized.alpha)


def fit_to_format(photo: Photo, format: Format, notes: list[str], *, srgb: bool = False) -> Photo:
    """The photo within what the format can hold, and in sRGB if asked. Adds to `notes`."""
    if max(photo.size) > format.max_side:
        raise Refusal(f"{format.label} holds at most {format.max_side} pixels a side; use PNG or TIFF")
    dtype, colour, alpha = photo.pixels.dtype, photo.colour, photo.alpha
    if srgb:
        colour = ColourSpace(None, photo.pixels.shape[2])
    if dtype.kind == "f" and not np.isfinite(photo.pixels.sum(dtype=np.float64)):
        raise Refusal("the picture holds values that are not finite")
    if dtype.itemsize > format.sample_bytes:
        before = "floating point" if dtype.kind == "f" else "16 bits"
        dtype = np.dtype(f"u{format.sample_bytes}")
        notes.append(f"the depth was reduced from {before} to {8 * dtype.itemsize} bits for {format.label}")
        # Linear values would show bands in the dark parts.
        colour = colour.with_srgb_curve() if colour.linear else colour
    to_rgb = photo.pixels.shape[2] == 1 and not format.grey
    if to_rgb:
        colour = ColourSpace()
        notes.append(f"grey was converted to RGB for {format.label}")
    flatten = alpha is not None and not format.alpha and alpha.min() < white(alpha.dtype)
    if flatten:
        notes.append(f"{format.label} has no transparency, so the picture was put on white")
    kept_alpha = None
    if alpha is not None and format.alpha:
        kept_alpha = alpha if alpha.dtype == dtype else from_floats(to_floats(alpha), dtype)
    if dtype == photo.pixels.dtype and colour == photo.colour and not to_rgb and not flatten:
        return replace(photo, alpha=kept_alpha)
    pixels = np.empty((*photo.pixels.shape[:2], 3 if to_rgb else photo.pixels.shape[2]), dtype)
    rows = max(1, _STRIP_PIXELS // photo.size[0])
    for top in range(0, len(pixels), rows):
        values = to_floats(photo.pixels[top : top + rows])
        if colour != photo.colour:
            values = photo.colour.to_srgb(values) if to_rgb else photo.colour.convert(values, colour)
        if flatten and alpha is not None:
            values = 1 + (values - 1) * to_floats(alpha[top : top + rows, :, None])
        pixels[top : top + rows] = from_floats(values, dtype)
    return replace(photo, pixels=pixels, alpha=kept_alpha, colour=colour)
