"""The user's pixels, and what must travel with them."""

from dataclasses import dataclass, field

from softshadow_plugin.core.arrays import Pixels
from softshadow_plugin.core.colour import ColourSpace


@dataclass(frozen=True, eq=False)
class Photo:
    """An upright picture in its own colour space and depth. Nothing ever writes into its arrays."""

    pixels: Pixels
    """(H, W, 1) or (H, W, 3), C-contiguous, without alpha."""
    alpha: Pixels | None = None
    """(H, W), at the depth of `pixels`, not premultiplied."""
    colour: ColourSpace = field(default_factory=ColourSpace)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]
