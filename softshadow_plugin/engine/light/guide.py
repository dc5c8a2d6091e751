"""The brightness that a gain is fitted against."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.maps import resized

BLACK = 0.03
"""An sRGB level that is added before taking logarithms, so that noise in the blacks does not pass for an edge."""


@dataclass(frozen=True, eq=False)
class Guide:
    brightness: Floats
    """(H, W) on the grid, in the photo's own values with white at 1."""
    gamma: float
    """The power that takes sRGB ratios to the photo's: 1 for sRGB, about 2.1 for linear light."""
    _tones: dict[tuple[int, ...], Floats] = field(default_factory=dict)

    def raised(self, offset: Floats) -> "Guide":
        return Guide(self.brightness + offset, self.gamma)

    def relit(self, log_gain: Floats) -> Floats:
        """Log brightness under an (H, W) log gain of any size, on about sRGB's curve whatever the photo's."""
        if log_gain.shape not in self._tones:
            own = resized(self.brightness, log_gain.shape)
            self._tones[log_gain.shape] = own if abs(self.gamma - 1) < 0.01 else own ** np.float32(1 / self.gamma)
        return cv2.log(self._tones[log_gain.shape] * cv2.exp(log_gain) + BLACK)
