"""A photo's colour space, and the way to and from the sRGB that the networks see."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from softshadow_plugin.core import icc
from softshadow_plugin.core.arrays import Floats


@dataclass(frozen=True)
class ColourSpace:
    """What a photo's values mean. With no profile they are sRGB, or grey on sRGB's curve."""

    profile: bytes | None = None
    channels: int = 3
    implied: bool = False
    """The file held no profile: this one was made from what its format or its other tags say."""

    def to_srgb(self, values: Floats) -> Floats:
        """(H, W, channels) in this space -> (H, W, 3) sRGB in 0..1."""
        srgb = self.convert(values, ColourSpace(None, self.channels))
        return srgb if self.channels == 3 else np.repeat(srgb, 3, axis=2)

    def from_srgb(self, srgb: Floats) -> Floats:
        """(H, W, 3) sRGB in 0..1 -> (H, W, channels) in this space."""
        values = srgb if self.channels == 3 else srgb.mean(2, keepdims=True)
        return ColourSpace(None, self.channels).convert(values, self)

    def convert(self, values: Floats, target: "ColourSpace") -> Floats:
        """To a space with as many channels, clipped to 0..1. Makes float copies: give it small pictures or strips."""
        source, goal = _tables(self.profile), _tables(target.profile)
        if source is goal or self.profile == target.profile:
            return np.clip(values, 0, 1)
        light = _look_up(source.decode, np.clip(values, 0, 1))
        if self.channels == 3:
            light = cv2.transform(light, np.linalg.solve(goal.to_xyz, source.to_xyz))
        return _look_up(goal.encode, np.sqrt(np.clip(light, 0, 1, out=light), out=light))

    @property
    def is_srgb(self) -> bool:
        """With a profile that says so, or with none."""
        return self.channels == 3 and _tables(self.profile) is _SRGB

    @property
    def linear(self) -> bool:
        """Whether values are proportional to light."""
        return bool(abs(_tables(self.profile).decode[0, 16384] - 0.25) < 0.03)

    def with_srgb_curve(self) -> "ColourSpace":
        """The same gamut, on a curve that suits 8 bits."""
        to_xyz = _tables(self.profile).to_xyz
        if _has_srgb_gamut(to_xyz):
            return ColourSpace(None, self.channels)
        return ColourSpace(icc.make_profile("Wide gamut with the sRGB curve", icc.SRGB_CURVE, to_xyz))


@dataclass(frozen=True, eq=False)
class _Tables:
    decode: Floats
    encode: Floats
    """Indexed by the square root of light, which keeps the steps fine near black."""
    to_xyz: NDArray[Any]


@lru_cache(maxsize=16)
def _tables(profile: bytes | None) -> _Tables:
    model = None if profile is None else icc.read_model(profile)
    if model is None or (_has_srgb_gamut(model.to_xyz) and np.allclose(model.curves, _SRGB.decode, atol=2e-4)):
        return _SRGB
    return _tabulate(model)


def _has_srgb_gamut(to_xyz: NDArray[Any]) -> bool:
    return np.allclose(to_xyz, icc.SRGB_MATRIX, atol=1e-3)


def _tabulate(model: icc.Model) -> _Tables:
    curves = model.curves[:1] if (model.curves == model.curves[0]).all() else model.curves
    curves = np.maximum.accumulate(np.nan_to_num(curves), axis=1)
    inverses = [np.interp(icc.STEPS**2, curve, icc.STEPS) for curve in curves]
    return _Tables(curves.astype(np.float32), np.array(inverses, np.float32), model.to_xyz)


# Known by identity, so it is made here: two threads that miss a cache together each get their own.
_SRGB = _tabulate(icc.Model(icc.curve_of(icc.SRGB_CURVE)[None], icc.SRGB_MATRIX))


def _look_up(tables: Floats, values: Floats) -> Floats:
    steps = (values * 65535 + 0.5).astype(np.uint16)
    if len(tables) == 1:
        return np.asarray(tables[0].take(steps))
    return np.stack([table.take(steps[..., channel]) for channel, table in enumerate(tables)], axis=-1)
