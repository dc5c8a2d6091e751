"""Measures of a result against its truth. Pictures are (H, W, 3) sRGB in 0..1."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.maps import blurred, brightness, dilate, erode, resize_square, resized

SMALL = 256
REGIONS = ("whole", "shadow", "lit", "penumbra")
Area = NDArray[np.bool_]


def small(picture: Floats) -> Floats:
    return resize_square(picture, SMALL)


def levelled(picture: Floats, truth: Floats) -> Floats:
    scale = truth.mean((0, 1), np.float64) / np.maximum(picture.mean((0, 1), np.float64), 1e-6)
    return np.minimum(picture * scale.astype(np.float32), 1)


def true_mask(photo: Floats, truth: Floats) -> Floats:
    """The soft mask that a 256 x 256 pair implies, allowing for a change of exposure between its two shots."""
    ratio = (blurred(brightness(photo), 1) + 0.01) / (blurred(brightness(truth), 1) + 0.01)
    loss = 1 - ratio / np.float32(np.quantile(ratio, 0.8))
    umbra = max(float(np.median(loss[loss > 0.15])), 0.25) if (loss > 0.15).any() else 0.25
    return np.clip(loss / umbra, 0, 1)


def regions(mask: Floats, shape: tuple[int, ...]) -> dict[str, Area]:
    """Shadow and lit part the picture at half depth. The penumbra overlaps both: the ramp and 2/256 around it."""
    core = (mask > 0.5).astype(np.float32)
    penumbra = (dilate(core, 2) > erode(core, 2)) | ((mask > 0.25) & (mask < 0.7))
    shadow = resized(mask, shape) > 0.5
    return {
        "whole": np.ones_like(shadow),
        "shadow": shadow,
        "lit": ~shadow,
        "penumbra": resized(penumbra.astype(np.float32), shape) > 0.5,
    }


def psnr(squared_error: float) -> float:
    """Capped at 100 dB, so that one perfect picture does not make a mean infinite."""
    return -10 * math.log10(max(squared_error, 1e-10))


def ssim_map(a: Floats, b: Floats) -> Floats:
    """Wang et al.'s index with their 11 px Gaussian window, averaged over the channels."""

    def mean(values: Floats) -> Floats:
        return cv2.GaussianBlur(values, (11, 11), 1.5, borderType=cv2.BORDER_REFLECT)

    mean_a, mean_b = mean(a), mean(b)
    product, squares = mean_a * mean_b, mean_a * mean_a + mean_b * mean_b
    covariance, variances = mean(a * b) - product, mean(a * a + b * b) - squares
    return brightness((2 * product + 1e-4) * (2 * covariance + 9e-4) / ((squares + 1e-4) * (variances + 9e-4)))


def scores(picture: Floats, truth: Floats, mask: Floats) -> dict[str, float]:
    """`psnr/REGION`, `ssim/REGION` and `lab/REGION`, each over the region's own pixels. An empty region has none."""
    lab, true_lab = (cv2.cvtColor(values, cv2.COLOR_RGB2Lab) for values in (picture, truth))
    squared, similar = brightness(np.square(picture - truth)), ssim_map(picture, truth)
    apart = 3 * brightness(np.abs(lab - true_lab))
    out: dict[str, float] = {}
    for name, area in regions(mask, picture.shape).items():
        if area.any():
            error, ssim, lab_error = (
                float(values[area].mean(dtype=np.float64)) for values in (squared, similar, apart)
            )
            out |= {f"psnr/{name}": psnr(error), f"ssim/{name}": ssim, f"lab/{name}": lab_error}
    return out


def moved_share(picture: Floats, photo: Floats) -> float:
    """The share of pixels that have moved by more than 8 of 255 levels in some channel."""
    return float((np.abs(picture - photo) > 8.5 / 255).any(2).mean())
