"""A photo's colour space, and the way to and from the sRGB that the networks see."""

from dataclasses import dataclass

import numpy as np
import pyvips

from softshadow_plugin.core.arrays import Floats, from_floats, to_floats


@dataclass(frozen=True)
class ColourSpace:
    """What a photo's values mean. With no profile they are sRGB, or grey on sRGB's curve."""

    profile: bytes | None = None
    channels: int = 3

    def to_srgb(self, values: Floats) -> Floats:
        """(H, W, channels) in this space -> (H, W, 3) sRGB in 0..1. Meant for small pictures."""
        if self.profile is None:
            return np.clip(np.broadcast_to(values, (*values.shape[:2], 3)), 0, 1)
        image = pyvips.Image.new_from_array(from_floats(values, np.uint16))
        image = image.copy(interpretation="rgb16" if self.channels == 3 else "grey16")
        image.set_type(pyvips.GValue.blob_type, "icc-profile-data", self.profile)
        return to_floats(image.icc_transform("srgb", embedded=True, depth=16).numpy().reshape(*values.shape[:2], 3))

    def from_srgb(self, srgb: Floats) -> Floats:
        """(H, W, 3) sRGB in 0..1 -> (H, W, channels) in this space. Meant for small pictures."""
        if self.profile is None:
            return srgb if self.channels == 3 else srgb.mean(2, keepdims=True)
        import tempfile
        from pathlib import Path

        with tempfile.TemporaryDirectory() as folder:
            target = Path(folder, "photo.icc")
            target.write_bytes(self.profile)
            image = pyvips.Image.new_from_array(from_floats(srgb, np.uint16), interpretation="rgb16")
            out = image.icc_transform(str(target), input_profile="srgb", depth=16).numpy()
        return to_floats(out.reshape(*srgb.shape[:2], self.channels))
