"""From prompts to the soft mask. The masker proposes, and the rules here make each prompt do what it says."""

from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.edit import Click
from softshadow_plugin.core.maps import blurred, highest, lowest, weighted_mean

Decode = Callable[[Sequence[Click]], Floats]
Area = NDArray[np.bool_]

FAINT = 0.03
"""The remover ignores a soft mask below this."""
SURE = 0.5


def soft_mask(
    automatic: Floats, decode: Decode, clicks: Sequence[Click], region: Floats | None, guide: Floats
) -> Floats:
    """All arrays are (R, R). `region` is where a box or given mask allows work, and `guide` is log brightness."""
    hints, outlined = _read_region(region, automatic, guide) if region is not None else ([], None)
    mask = automatic
    if adds := [*(click for click in clicks if not click.keep), *hints]:
        mask = np.maximum(mask, _pieces_under(decode(adds), adds))
    if outlined is not None:
        mask = np.maximum(mask, outlined)
    if keeps := [click for click in clicks if click.keep]:
        mask = _protected(mask, decode([*adds, *keeps]), adds, keeps)
    return mask


def without_doubts(mask: Floats, least_peak: float) -> Floats:
    """Drop the smudges that nowhere reach `least_peak`."""
    pieces = _pieces(mask > FAINT)
    return _only(mask, pieces, np.unique(pieces[mask > least_peak]))


def without_overspill(added: Floats, found: Floats, guide: Floats) -> Floats:
    """Brushwork, less the lit surface that it spills onto, which the shadow's gain would burn out.

    Paint that covers nothing clearly dark is the user's word against the picture, and is left whole.
    """
    if not added.any():
        return added
    level = blurred(lowest(highest(guide, 1), 1), 1.5)
    unmarked = lowest((np.maximum(added, found) < 0.1).astype(np.float32), 2) > 0
    if not unmarked.any():
        return added
    brightest = highest(np.where(unmarked, level, -9), len(added) // 8)
    darker = np.where(brightest > -9, brightest, np.median(brightest[unmarked])) - level - 0.06
    trimmed = added.copy()
    for stroke in _areas(added > FAINT):
        if (umbra := np.quantile(darker[stroke], 0.9)) > 0.15:
            trimmed[stroke] *= (darker[stroke] / (0.8 * umbra)).clip(0, 1)
    return trimmed


def confidence(mask: Floats) -> float:
    """0..1: how decided the masker is about what it has marked. A mask that is mostly grey is a guess."""
    ridge = highest(mask, max(len(mask) // 32, 1))  # so that the penumbra of a sure shadow counts as sure
    return float((mask * ridge).sum() / mask.sum()) if mask.any() else 1.0


def _pieces(area: Area) -> NDArray[np.int32]:
    """Each connected piece's number, and 0 between them."""
    return np.asarray(cv2.connectedComponents(area.astype(np.uint8))[1], np.int32)


def _at(values: NDArray[np.int32] | Floats, click: Click) -> float:
    height, width = values.shape
    return float(values[min(int(click.y * height), height - 1), min(int(click.x * width), width - 1)])


def _only(mask: Floats, pieces: NDArray[np.int32], wanted: Sequence[float] | NDArray[np.int32]) -> Floats:
    return np.where(np.isin(pieces, wanted) & (pieces > 0), mask, 0)


def _pieces_under(mask: Floats, clicks: Sequence[Click]) -> Floats:
    """A click changes the shadow it is on and nothing elsewhere, and settles the masker's doubt about that shadow."""
    peaks, result = highest(mask, 3), np.zeros_like(mask)
    for click in clicks:
        peak = max(_at(peaks, click), 0.2)
        haze = 0.6 * (1 - peak)  # a doubtful mask also lies thinly on the objects around
        sure = ((mask / peak - haze) / (1 - haze)).clip(0, 1)
        pieces = _pieces(sure > FAINT)
        number = _at(pieces, click) or _at(highest(pieces.astype(np.float32), 2), click)
        np.maximum(result, _only(sure, pieces, [number]), out=result)
    return result


def _shadows(mask: Floats) -> NDArray[np.int32]:
    """Number each core of the mask, and give each penumbra the number of the nearest core."""
    cores = mask > SURE * min(mask.max(), 1)
    nearest = cv2.distanceTransformWithLabels((~cores).astype(np.uint8), cv2.DIST_L2, 3)[1]
    return np.where(mask > 0, nearest, 0).astype(np.int32)


def _protected(mask: Floats, proposed: Floats, adds: Sequence[Click], keeps: Sequence[Click]) -> Floats:
    """A keep-click protects its whole shadow, unless that was also clicked to be removed or is really two things."""
    shadows, result = _shadows(mask), mask.copy()
    disputed = {_at(shadows, click) for click in adds}
    for click in keeps:
        if not (number := _at(shadows, click)):
            continue
        shadow = shadows == number
        rest = np.where(shadow, np.minimum(result, proposed), 0)
        # A dark object and the shadow it casts are one piece. The masker shows so by clearing the object alone.
        two_things = _at(rest, click) < 0.15 and rest[rest > 0.8].sum() > 0.4 * mask[shadow].sum()
        if number in disputed:
            rest *= _nearer(adds, click, mask.shape) if _at(rest, click) >= 0.15 else 1
        result[shadow] = without_doubts(rest, SURE)[shadow] if two_things or number in disputed else 0
    return result


def _nearer(adds: Sequence[Click], keep: Click, shape: tuple[int, ...]) -> Floats:
    """1 where an adding click is nearer than the keep-click and 0 where it is not, with a soft border."""
    y, x = ((index + 0.5) / side for index, side in zip(np.indices(shape), shape, strict=True))
    to_add = np.min([np.hypot(x - click.x, y - click.y) for click in adds], 0)
    return blurred((to_add < np.hypot(x - keep.x, y - keep.y)).astype(np.float32), 1.5)


def _read_region(region: Floats, automatic: Floats, guide: Floats) -> tuple[list[Click], Floats]:
    """The user says that there is shadow here. Where the masker missed it: clicks to try, and areas to take as is."""
    hints, outlined = [], np.zeros_like(region)
    for area in _areas(region > SURE):
        found = automatic[area].sum() / region[area].sum()
        if found < 0.8 and _follows_a_shadow_edge(area, guide):
            near = highest(area.astype(np.float32), 4) > 0
            outlined[near] = region[near]
        elif found < 0.05 and (hint := _dark_spot(area, guide)):
            hints.append(hint)
    return hints, outlined


def _areas(marked: Area) -> Iterator[Area]:
    pieces = _pieces(marked)
    sizes = np.bincount(pieces.ravel())
    return (pieces == number for number in range(1, len(sizes)) if sizes[number] >= 16)


def _follows_a_shadow_edge(area: Area, guide: Floats) -> bool:
    """Whether the photo steps down into the area along most of its border, as it does for a traced shadow."""
    inside = area.astype(np.float32)
    border = area & (lowest(inside, 1) == 0)
    dark, lit = (weighted_mean(guide, side, 2) for side in (inside, 1 - inside))
    return bool(border.any() and np.mean((lit - dark)[border] > 0.06) > 0.7)


def _dark_spot(area: Area, guide: Floats) -> Click | None:
    """The heart of the area's darker part, if it has one."""
    smooth = blurred(guide, 2)
    dark, lit = np.quantile(smooth[area], [0.15, 0.85])
    if lit - dark < 0.1:
        return None
    depth = cv2.distanceTransform(np.pad(area & (smooth < (dark + lit) / 2), 1).astype(np.uint8), cv2.DIST_L2, 3)
    y, x = np.unravel_index(depth[1:-1, 1:-1].argmax(), area.shape)
    return Click((int(x) + 0.5) / area.shape[1], (int(y) + 0.5) / area.shape[0])
