"""Where an edit's boxes and given mask allow work."""

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Pixels
from softshadow_plugin.core.edit import Box, GivenMask


def region(boxes: tuple[Box, ...], given: GivenMask | None, size: tuple[int, int]) -> Pixels | None:
    """(H, W) uint8 for a photo of `size`: inside any box, and inside the mask. None when nothing confines the work."""
    width, height = size
    levels = given.levels if given else None
    if levels is not None and levels.shape != (height, width):
        levels = cv2.resize(levels, size, interpolation=cv2.INTER_AREA)
    if not boxes:
        return levels
    allowed = np.zeros((height, width), np.uint8)
    for box in boxes:
        inside = np.s_[
            round(box.top * height) : round(box.bottom * height), round(box.left * width) : round(box.right * width)
        ]
        allowed[inside] = 255 if levels is None else levels[inside]
    return allowed
