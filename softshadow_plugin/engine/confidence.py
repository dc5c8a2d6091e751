"""How far an automatic result can be trusted."""

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.maps import dilate, resized

DOUBT = 0.7
"""An automatic result with less confidence than this is doubtful."""
SIDE = 224


def decidedness(mask: Floats) -> float:
    """0..1: how decided the masker is about what it has marked. A mask that is mostly grey is a guess."""
    mask = resized(mask, (SIDE, SIDE))
    ridge = dilate(mask, SIDE // 32)  # so that the penumbra of a sure shadow counts as sure
    return float((mask * ridge).sum() / mask.sum()) if mask.any() else 1.0
