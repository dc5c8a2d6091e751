"""What the Brush does without a network: it lifts what is still dark under it to the lit surface around."""

import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.maps import blurred, brightness, carried, ramp, scaled

BLACK = 0.02
"""Added before taking logarithms, in which all that follows is measured."""
UNMARKED = 0.1
DARKER_GROUND = 0.04
"""Ground that is this much darker than its surroundings may be more of the shadow, and is not taken as lit."""
LEAST_DEPTH, MOST_DEPTH = 0.015, 1.5
SIDE = 40
"""Of the square on which the lit surface is carried under the stroke."""


def lifted(picture: Floats, cover: Floats, shadow: Floats, radius: float) -> Floats:
    """The (H, W, 3) picture as a whole stroke would leave it. `shadow` is the soft mask of what is lifted already."""
    under = cover > cover.max() / 2
    lit = (np.maximum(cover / max(float(cover.max()), 1e-6), shadow) < UNMARKED).astype(np.float32)
    if not lit.any():
        lit = (~under).astype(np.float32)
    if not (under.any() and lit.any()):
        return picture
    tone = np.log(blurred(picture, min(max(radius / 12, 0.2), 3)) + BLACK)
    lit *= brightness(tone - carried(tone, lit, SIDE)) > -DARKER_GROUND
    lacking = carried(tone, lit, SIDE) - tone
    darker = brightness(lacking)
    # On a lifted shadow the stroke's middling darkness is the fault. Elsewhere much of it may be on lit ground.
    depth = min(float(np.quantile(darker[under], 0.5 if shadow[under].mean() > 0.5 else 0.75)), MOST_DEPTH)
    typical = under & (darker >= 0.8 * depth)
    if depth < LEAST_DEPTH or not typical.any():
        return picture
    hue = np.median(lacking[typical], 0)
    log_gain = (hue * depth / max(float(hue.mean()), depth)).clip(0)
    return picture * np.exp(scaled(np.broadcast_to(log_gain, picture.shape), ramp(darker, zero_at=0, full_at=depth)))
