"""Finding the paper or plain backdrop in a picture whose longer side is 640 pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.maps import Area, brightness, dilate, erode, label_components
from softshadow_plugin.engine.repair.membrane import membrane
from softshadow_plugin.engine.repair.surfaces import local_range

EDGE = 0.035
"""The range of log values within three pixels from which a pixel is on an edge."""
LEAK = 3
"""A gap in an edge up to twice this wide does not join the areas on its two sides."""
SMALLEST_PART, LEAST_AREA = 0.002, 0.12
"""Shares of the picture: of an area that is looked at, and of the whole surface."""
DARKEST = 0.3
OUTSHONE = 0.3
"""Where much of the picture is brighter than a surface by this, in log values, the surface is not white."""
SKY_BLUE = 0.15
"""A surface without print whose log blue passes its log red by this is taken for sky."""
MOST_CAST, MOST_CAST_ON_PAPER = 0.36, 0.6
"""The range of the log channels past which a surface is coloured, and not white under coloured light."""
INK, LEAST_PRINT = 0.15, 0.01
"""Print is darker than its paper by the first, in log values, and covers at least the second as a share of it."""
MOST_TEXTURE = 0.02
"""A plain surface's median depth of fine marks, in log values."""
LEAST_SOLIDITY = 0.9
"""A page's outline fills this share of the four-sided figure around it."""
LEAST_PAPER = 0.45
"""And this share of that figure is paper, not pictures."""
LEAST_BORDER, NEAR_BORDER = 0.45, 0.15
"""A backdrop has this share of the picture's border and, unlike a sky or a road, comes near its top and foot."""
SAME_TONE, SAME_HUE, OTHER_LIGHT = 0.05, 0.1, 0.3
"""Differences in log values: of a part that is only fenced off, and of one that is lit differently."""
OTHER_HUE = 0.12
"""What is this far from a backdrop's hue is a product, even with no edge to it."""
PENUMBRA = 10
"""Half the width of the widest edge between two parts that is taken as shading."""


@dataclass(frozen=True, eq=False)
class Backdrop:
    area: Area
    is_page: bool


def find_backdrop(tone: Floats, marks: Floats) -> Backdrop | None:
    """`tone` is the log picture with its print closed over, and (H, W) `marks` how much darker the picture is."""
    flat, light = local_range(tone) < EDGE, brightness(tone)
    parts = _parts(flat)
    pale = [part for part in parts if _is_pale(tone[part], _has_print(marks[part]))]
    for main in sorted(pale, key=lambda part: -float(np.exp(3 * tone[part]).sum()))[:3]:
        printed = _has_print(marks[main])
        area = _joined(main, parts, tone, marks, printed)
        if area.mean() < LEAST_AREA or (not printed and np.median(marks[area]) > MOST_TEXTURE):
            continue
        if np.quantile(light, 0.95) - np.quantile(light[area], 0.9) > OUTSHONE:
            continue
        if printed and _is_sheet(area):
            return Backdrop(_with_shading(_opened_out(area, flat), tone), is_page=True)
        blank_sheet = _is_sheet(area) and area[len(area) // 2, area.shape[1] // 2] and not _border(area).any()
        if _is_pale(tone[area], False) and (blank_sheet or _surrounds(area)):
            area = _with_shading(_opened_out(area, flat), tone)
            return Backdrop(area & (_hue_apart(tone, area) < OTHER_HUE), is_page=False)
    return None


def _parts(flat: Area) -> list[Area]:
    labels = label_components(erode(flat.view(np.uint8), LEAK))
    sizes = np.bincount(labels.ravel())
    return [labels == label for label in np.flatnonzero(sizes >= SMALLEST_PART * flat.size) if label]


def _has_print(marks: Floats) -> bool:
    return bool((marks > INK).mean() > LEAST_PRINT)


def _is_pale(tones: Floats, printed: bool) -> bool:
    colour = tones.mean(0)
    if colour.mean() < np.log(DARKEST):
        return False
    if printed:
        return bool(np.ptp(colour) < MOST_CAST_ON_PAPER)
    return bool(np.ptp(colour) < MOST_CAST and colour[2] - colour[0] < SKY_BLUE)


def _hue_apart(tone: Floats, area: Area) -> Floats:
    return (tone - np.median(tone[area], 0)).std(2)


def _border(area: Area) -> Area:
    return np.concatenate([area[0], area[-1], area[:, 0], area[:, -1]])


def _joined(main: Area, parts: list[Area], tone: Floats, marks: Floats, printed: bool) -> Area:
    """With the parts that rules, folds, a product or a shadow cut off. A shadow comes in from the border."""
    difference, area = tone - membrane(tone, main), main.copy()
    for part in parts:
        apart = difference[part].mean(0)
        if _border(part).any():
            same = abs(apart.mean()) < OTHER_LIGHT or (printed and _has_print(marks[part]))
            area |= part & (same and apart.std() < SAME_HUE)
        elif printed and _has_print(marks[part]):
            area |= part & (np.abs(apart).max() < SAME_TONE)
    return area


def _is_sheet(area: Area) -> bool:
    """Whether it has a page's outline, whatever is printed on it."""
    whole = erode(dilate(area.view(np.uint8), PENUMBRA), PENUMBRA)
    outline = max(cv2.findContours(whole, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    hull = cv2.convexHull(outline)
    figure = cv2.contourArea(cv2.approxPolyN(hull, 4) if len(hull) > 4 else hull)
    return cv2.contourArea(outline) > LEAST_SOLIDITY * figure and bool(whole.sum() > LEAST_PAPER * figure)


def _surrounds(area: Area) -> bool:
    reach = round(NEAR_BORDER * len(area)) + 1
    sides = area[:reach], area[-reach:], area[:, 0], area[:, -1]
    return bool(_border(area).mean() > LEAST_BORDER) and all(side.any() for side in sides)


def _opened_out(area: Area, flat: Area) -> Area:
    """Back up to the edges, and into the corners between them."""
    grown = area.view(np.uint8)
    for _ in range(3 * LEAK):
        grown = dilate(grown, 1) & flat
    return grown > 0


def _with_shading(area: Area, tone: Floats) -> Area:
    """With the narrow gaps in it, where they are no darker than the surface beside them."""
    light = brightness(tone)
    gaps = erode(dilate(area.view(np.uint8), PENUMBRA), PENUMBRA) > 0
    darkest = erode(np.where(area, light, np.float32(0)), PENUMBRA)
    return area | (gaps & (light > darkest - EDGE))
