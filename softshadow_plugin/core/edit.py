"""The edit: everything that a user has said about a photo, as plain data.

Positions are shares of the upright photo's width and height, so one edit fits the photo at any resolution.
"""

import base64
import io
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from PIL import Image

from softshadow_plugin.core.arrays import Floats, Pixels, from_floats
from softshadow_plugin.core.errors import EditError

FORMAT_VERSION = 1


def _require(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise EditError(f"{name} must be between {low:g} and {high:g}, not {value:g}")


@dataclass(frozen=True)
class Click:
    """Adds the shadow under it or, with `keep`, protects it."""

    x: float
    y: float
    keep: bool = False

    def __post_init__(self) -> None:
        for value in (self.x, self.y):
            _require("a click's position", value, 0, 1)


@dataclass(frozen=True)
class Box:
    """Confines the work."""

    left: float
    top: float
    right: float
    bottom: float

    def __post_init__(self) -> None:
        if not (0 <= self.left < self.right <= 1 and 0 <= self.top < self.bottom <= 1):
            raise EditError("a box must lie inside the photo and have a width and a height")


@dataclass(frozen=True)
class Stroke:
    """One drag of the brush."""

    points: tuple[tuple[float, float, float], ...]
    """x, y and pen pressure, which scales the radius. Points may lie outside the photo."""
    radius: float
    """As a share of the photo's longer side."""
    hardness: float = 0.5
    """The share of the radius that gets the whole flow."""
    flow: float = 1.0
    erase: bool = False

    def __post_init__(self) -> None:
        if not self.points or not all(math.isfinite(x + y) and 0 <= pressure <= 1 for x, y, pressure in self.points):
            raise EditError("a stroke needs points of x, y and a pressure between 0 and 1")
        for name in ("radius", "hardness", "flow"):
            _require(f"a stroke's {name}", getattr(self, name), 0, 1)


@dataclass(frozen=True, eq=False)
class GivenMask:
    """Confines the work to where it is not black."""

    levels: Pixels
    """(H, W) uint8, stretched over the photo."""

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, GivenMask) and np.array_equal(self.levels, other.levels))

    def __hash__(self) -> int:
        return hash(self.levels.shape)

    @cached_property
    def text(self) -> str:
        """A PNG in base64."""
        png = io.BytesIO()
        Image.fromarray(self.levels).save(png, "PNG", compress_level=3)
        return base64.b64encode(png.getvalue()).decode()

    @classmethod
    def from_text(cls, text: str) -> Self:
        from PIL.PngImagePlugin import PngImageFile  # `Image.open` refuses the mask of a 200 MP photo

        return cls(np.asarray(PngImageFile(io.BytesIO(base64.b64decode(text))).convert("L")))


@dataclass(frozen=True)
class Edit:
    """With nothing set, the automatic result."""

    clicks: tuple[Click, ...] = ()
    boxes: tuple[Box, ...] = ()
    mask: GivenMask | None = None
    strokes: tuple[Stroke, ...] = ()
    strength: float = 1.0
    """Mixes photo and result on their stored values, as a layer's opacity does."""
    softness: float = 0.0
    """Blurs the edge of the gain."""
    warmth: float = 0.0
    """Colour of the light put back, from blue to amber."""
    tint: float = 0.0
    """Colour of the light put back, from green to magenta."""

    def __post_init__(self) -> None:
        for name, low in (("strength", 0), ("softness", 0), ("warmth", -1), ("tint", -1)):
            _require(name, getattr(self, name), low, 1)

    @property
    def guided(self) -> bool:
        """Whether the user has pointed at anything."""
        return bool(self.clicks or self.boxes or self.mask or self.strokes)

    def with_prompts(
        self,
        size: tuple[int, int],
        clicks: Iterable[Sequence[float]] = (),
        keep: Iterable[Sequence[float]] = (),
        boxes: Iterable[Sequence[float]] = (),
        mask: Floats | None = None,
    ) -> Self:
        """This edit plus prompts given in pixels of an upright photo of `size` (width, height)."""
        new_clicks = [_click(at, size, keep=False) for at in clicks] + [_click(at, size, keep=True) for at in keep]
        return replace(
            self,
            clicks=(*self.clicks, *new_clicks),
            boxes=(*self.boxes, *(_box(corners, size) for corners in boxes)),
            mask=self.mask if mask is None else _given_mask(mask, size),
        )

    def to_dict(self) -> dict[str, Any]:
        """What JSON can hold."""
        return {"version": FORMAT_VERSION, **asdict(replace(self, mask=None)), "mask": self.mask and self.mask.text}

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        try:
            fields = dict(data)
            if fields.pop("version") > FORMAT_VERSION:
                raise EditError("the edit was made by a newer SoftShadow; upgrade to open it")
            return cls(
                clicks=tuple(Click(**click) for click in fields.pop("clicks", ())),
                boxes=tuple(Box(**box) for box in fields.pop("boxes", ())),
                mask=GivenMask.from_text(text) if (text := fields.pop("mask", None)) else None,
                strokes=tuple(
                    Stroke(**stroke | {"points": tuple(map(tuple, stroke["points"]))})
                    for stroke in fields.pop("strokes", ())
                ),
                **fields,
            )
        except (KeyError, TypeError, ValueError, OSError, SyntaxError) as error:
            raise EditError(f"the edit is damaged ({error})") from error


def _numbers(what: str, values: Sequence[float], form: str) -> list[float]:
    try:
        numbers = [float(value) for value in values]
    except (TypeError, ValueError):
        numbers = []
    if len(numbers) != form.count(",") + 1 or not all(map(math.isfinite, numbers)):
        raise EditError(f"a {what} is the numbers {form}, not {values!r}")
    return numbers


def _click(at: Sequence[float], size: tuple[int, int], keep: bool) -> Click:
    (x, y), (width, height) = _numbers("click", at, "X,Y"), size
    if not (0 <= x < width and 0 <= y < height):
        raise EditError(f"the click at {x:g},{y:g} is outside the photo, which is {width}x{height} pixels")
    return Click((int(x) + 0.5) / width, (int(y) + 0.5) / height, keep)


def _box(corners: Sequence[float], size: tuple[int, int]) -> Box:
    """Any two opposite corners. The part that overhangs the photo is cut off."""
    (x0, y0, x1, y1), (width, height) = _numbers("box", corners, "X0,Y0,X1,Y1"), size
    left, right = sorted(min(max(x / width, 0.0), 1.0) for x in (x0, x1))
    top, bottom = sorted(min(max(y / height, 0.0), 1.0) for y in (y0, y1))
    if left == right or top == bottom:
        raise EditError(
            f"the box {x0:g},{y0:g},{x1:g},{y1:g} covers none of the photo, which is {width}x{height} pixels"
        )
    return Box(left, top, right, bottom)


def _given_mask(mask: Floats, size: tuple[int, int]) -> GivenMask:
    if mask.shape != size[::-1]:
        shape = "x".join(map(str, mask.shape[::-1]))
        raise EditError(f"the mask is {shape} pixels but the photo is {size[0]}x{size[1]}; they must match")
    return GivenMask(from_floats(mask, np.uint8))
