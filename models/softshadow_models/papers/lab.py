"""CIE Lab under D65, scaled to about -1..1 as LG-ShadowNet has it: `L / 50 - 1` and `2 (v + 128) / 255 - 1`."""

import torch
from torch import Tensor

TO_XYZ = ((0.433953, 0.376219, 0.189828), (0.212671, 0.715160, 0.072169), (0.017758, 0.109477, 0.872765))
"""From linear sRGB, with each row divided by the white point."""
TO_RGB = ((3.079933, -1.537150, -0.542783), (-0.921235, 1.875992, 0.045243), (0.052891, -0.204043, 1.151152))
KNEE = 6 / 29


def _mix(matrix: tuple[tuple[float, ...], ...], picture: Tensor) -> Tensor:
    return torch.einsum("oi,bihw->bohw", picture.new_tensor(matrix), picture)


def to_lab(srgb: Tensor) -> Tensor:
    xyz = _mix(TO_XYZ, torch.where(srgb > 0.04045, ((srgb + 0.055) / 1.055) ** 2.4, srgb / 12.92))
    x, y, z = torch.where(xyz > KNEE**3, xyz.clamp(min=KNEE**3) ** (1 / 3), xyz / (3 * KNEE**2) + 4 / 29).split(1, 1)
    return torch.cat([(116 * y - 16) / 50 - 1, (1000 * (x - y) + 1) / 255, (400 * (y - z) + 1) / 255], 1)


def from_lab(lab: Tensor) -> Tensor:
    """sRGB, clipped to its gamut."""
    lightness, a, b = lab.split(1, 1)
    y = (50 * lightness + 66) / 116
    curved = torch.cat([y + (255 * a - 1) / 1000, y, y - (255 * b - 1) / 400], 1)
    linear = _mix(TO_RGB, torch.where(curved > KNEE, curved**3, (curved - 4 / 29) * 3 * KNEE**2)).clamp(0, 1)
    return torch.where(linear > 0.0031308, 1.055 * linear.clamp(min=0.0031308) ** (1 / 2.4) - 0.055, 12.92 * linear)
