"""Networks that know their answers, so that the engine is tested apart from any weights."""

import numpy as np

from softshadow_models.checkpoint import ADD, BOX_START, KEEP, ModelInfo
from softshadow_plugin.core.maps import blurred, dilate, label_components, resized


class Darkness:
    """A model of the present contract that reads shadows off `scenes.ground`, in whatever window it is shown.

    The left half's shadows spoil the photo if `spoiling`, and the others are part of the scene.
    """

    def __init__(self, side=112, spoiling=True, depth=1.0, offset=0.0, identity="darkness"):
        self.info = ModelInfo("darkness", side, side, "", takes_boxes=True)
        self.identity, self.calls = identity, []
        self._spoiling, self._depth, self._offset = spoiling, depth, offset

    def encode(self, photo):
        self.calls.append("encode")
        level = blurred(photo.mean(2), 0.6)
        return [((0.86 - level / np.quantile(level, 0.8)) / 0.26).clip(0, 1).astype(np.float32)]

    def soft_masks(self, features, points, labels):
        self.calls.append("decode")
        (every,) = features
        side, pieces = len(every), label_components(every > 0)
        chosen = set(pieces[:, : side // 2].ravel()) if self._spoiling else set()
        at = (points * side).astype(int).clip(0, side - 1)
        if labels[0] == BOX_START:
            chosen |= set(pieces[at[0, 1] : at[1, 1] + 1, at[0, 0] : at[1, 0] + 1].ravel())
        chosen |= {pieces[y, x] for x, y in at[labels == ADD]}
        chosen -= {pieces[y, x] for x, y in at[labels == KEEP]}
        return np.stack([every * np.isin(pieces, list(chosen)), every])

    def light(self, features, photo, mask):
        self.calls.append("light")
        umbra, lit = mask > 0.9 * mask.max(), dilate(np.maximum(mask, features[0]), 2) == 0
        dark, bright = (np.median(photo[area if area.any() else umbra], 0) + self._offset for area in (umbra, lit))
        log_gain = -np.log(1 - mask[..., None] * (1 - dark / bright)) * self._depth
        return log_gain.clip(0).astype(np.float32), np.full_like(photo, self._offset)


class Oracle:
    """Networks that know the true light, but only at their own size and a little blurred."""

    identity = "oracle"

    def __init__(self, mask, log_gain, offset=0.0, side=224):
        self.info, self._offset = ModelInfo("oracle", side, side, ""), offset
        self.mask = resized(mask, (side, side))
        self.log_gain = blurred(-np.log(resized(np.exp(-log_gain), (side, side))), 0.7).clip(0)

    def encode(self, photo):
        return []

    def soft_masks(self, *_):
        return self.mask[None]

    def light(self, *_):
        return self.log_gain, np.full_like(self.log_gain, self._offset)
