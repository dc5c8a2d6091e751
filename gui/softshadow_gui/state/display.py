"""From a photo's own values to images in the display's colours."""

from pathlib import Path

import cv2
import numpy as np
from PyQt6 import sip
from PyQt6.QtGui import QColorSpace, QImage

from softshadow_plugin.core.arrays import Floats, Pixels, from_floats, to_floats
from softshadow_plugin.core.colour import ColourSpace
from softshadow_plugin.core.errors import SoftShadowError

Format = QImage.Format
SRGB = QColorSpace(QColorSpace.NamedColorSpace.SRgb)
OVERLAY = (255, 60, 130)
STRIP = 1 << 19
"""Pixels converted at a time. Qt holds the interpreter's lock meanwhile, which would stall the window."""


def display_space(profile: str) -> QColorSpace:
    """That of an ICC file, or sRGB for none."""
    if not profile:
        return SRGB
    try:
        space = QColorSpace.fromIccProfile(Path(profile).read_bytes())
    except OSError as error:
        raise SoftShadowError(f"{profile}: {error.strerror}") from error
    if not space.isValidTarget() or space.colorModel() != QColorSpace.ColorModel.Rgb:
        raise SoftShadowError(f"{profile}: not the colour profile of a display")
    return space


def to_image(pixels: Pixels, alpha: Pixels | None, colour: ColourSpace, display: QColorSpace = SRGB) -> QImage:
    """In the form that Qt draws fastest."""
    height, width, channels = pixels.shape
    space = QColorSpace.fromIccProfile(colour.profile) if colour.profile else SRGB
    qt_converts = space.isValid() and (channels == 3 or not colour.profile)
    image = QImage(width, height, Format.Format_RGB32 if alpha is None else Format.Format_ARGB32_Premultiplied)
    out, rows = _array(image), max(STRIP // width, 1)
    for top in range(0, height, rows):
        strip = pixels[top : top + rows] if qt_converts else colour.to_srgb(to_floats(pixels[top : top + rows]))
        _convert(strip, space if qt_converts else SRGB, display, out[top : top + rows])
    if alpha is not None:
        out[..., 3] = from_floats(to_floats(alpha), np.uint8)
        cv2.cvtColor(out, cv2.COLOR_RGBA2mRGBA, out)
    image.setColorSpace(display)
    return image


def overlay(soft_mask: Floats) -> QImage:
    """A tint as strong as the mask."""
    image = QImage(soft_mask.shape[1], soft_mask.shape[0], Format.Format_ARGB32_Premultiplied)
    cv2.merge([cv2.convertScaleAbs(soft_mask, alpha=0.55 * level) for level in (*OVERLAY[::-1], 255)], _array(image))
    return image


def _convert(pixels: Pixels, space: QColorSpace, display: QColorSpace, out: Pixels) -> None:
    grey = pixels.shape[2] == 1
    if pixels.dtype.kind == "f":
        pixels = from_floats(np.nan_to_num(pixels, posinf=1), np.uint16)
    if pixels.dtype == np.uint8:
        cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGRA if grey else cv2.COLOR_RGB2BGRA, out)
        if space == display:
            return
        source, form = out, Format.Format_RGB32
    else:
        source, form = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGBA if grey else cv2.COLOR_RGB2RGBA), Format.Format_RGBX64
    image = QImage(sip.voidptr(source.ctypes.data), out.shape[1], out.shape[0], source.strides[0], form)  # type: ignore[call-overload]
    image.setColorSpace(space)
    converted = image.convertedToColorSpace(display).convertToFormat(Format.Format_RGB32)
    out[:] = _array(converted)


def _array(image: QImage) -> Pixels:
    """A 32-bit image's own memory, as BGRA."""
    memory = image.bits()
    assert memory is not None
    return np.frombuffer(memory.asarray(image.sizeInBytes()), np.uint8).reshape(image.height(), image.width(), 4)  # type: ignore[call-overload]
