"""The edit itself."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.core.edit import codec
from softshadow_plugin.core.edit.checks import SLIDERS, require_numbers, require_switch
from softshadow_plugin.core.edit.prompts import Box, Click, GivenMask, Kind, MaskStroke, Prompt, Stroke
from softshadow_plugin.core.edit.shadows import Findings, Shadow
from softshadow_plugin.core.errors import EditError

SCOPES = ("spoiling", "all")


@dataclass(frozen=True)
class Edit:
    """With nothing set, the automatic result. The engine fills in `shadows` and `findings`, which *settles* it."""

    clicks: tuple[Click, ...] = ()
    boxes: tuple[Box, ...] = ()
    mask: GivenMask | None = None
    strokes: tuple[Stroke | MaskStroke, ...] = ()
    strength: float = 1.0
    """Up to 1, it mixes photo and result on their stored values, as a layer's opacity does. Past 1 it goes on."""
    softness: float = 0.0
    """Hides an outline that is left along the shadows' edges."""
    warmth: float = 0.0
    """Colour of the light put back, from blue to amber."""
    tint: float = 0.0
    """Colour of the light put back, from green to magenta."""
    saturation: float = 0.0
    calm: float = 0.0
    """Takes the relit area's noise down towards the lit area's."""
    whiten: bool = False
    scope: str = "spoiling"
    """Which shadows go without a prompt."""
    shadows: tuple[Shadow, ...] = ()
    findings: Findings | None = None

    def __post_init__(self) -> None:
        require_numbers(self, SLIDERS | {"softness": (0, 1), "calm": (0, 1)})
        require_switch(self, "whiten")
        if not isinstance(self.scope, str) or self.scope not in SCOPES:
            raise EditError(f"shadows must be {' or '.join(map(repr, SCOPES))}, not {self.scope!r}")

    @property
    def prompts(self) -> tuple[Prompt, ...]:
        """In the order in which they are answered: the more exact, the later."""
        brushed = (stroke for stroke in self.strokes if isinstance(stroke, Stroke) and stroke.kind is Kind.BRUSH)
        return *([self.mask] if self.mask else []), *self.boxes, *self.clicks, *brushed

    @property
    def guided(self) -> bool:
        """Whether the user has pointed at anything."""
        return bool(self.clicks or self.boxes or self.mask or self.strokes)

    @property
    def adjusted(self) -> bool:
        """Whether any shadow has sliders of its own."""
        return any(shadow.sliders != Shadow(0, shadow.mask).sliders for shadow in self.shadows)

    @property
    def holds_result(self) -> bool:
        return self.findings is not None

    def recomputed(self) -> Self:
        """To be found afresh. The shadows stay only to hand their switches and sliders on to their successors."""
        return replace(self, findings=None)

    def without_result(self) -> Self:
        return replace(self, shadows=(), findings=None)

    def with_shadow(self, id: int, **settings: Any) -> Self:
        shadows = (replace(shadow, **settings) if shadow.id == id else shadow for shadow in self.shadows)
        return replace(self, shadows=tuple(shadows))

    def with_prompts(
        self,
        size: tuple[int, int],
        clicks: Iterable[Sequence[float]] = (),
        keep: Iterable[Sequence[float]] = (),
        boxes: Iterable[Sequence[float]] = (),
        mask: Floats | None = None,
        blend: Floats | None = None,
        heal: Floats | None = None,
    ) -> Self:
        """This edit plus prompts given in pixels of an upright photo of `size` (width, height)."""
        new_clicks = [Click.from_pixels(at, size, keep=False) for at in _listed("clicks", clicks)]
        new_clicks += [Click.from_pixels(at, size, keep=True) for at in _listed("keep", keep)]
        repairs = [
            MaskStroke(kind, GivenMask.from_pixels(where, size, f"{kind} mask"))
            for kind, where in ((Kind.BLEND, blend), (Kind.HEAL, heal))
            if where is not None
        ]
        return replace(
            self,
            clicks=(*self.clicks, *new_clicks),
            boxes=(*self.boxes, *(Box.from_pixels(corners, size) for corners in _listed("boxes", boxes))),
            mask=self.mask if mask is None else GivenMask.from_pixels(mask, size),
            strokes=(*self.strokes, *repairs),
        )

    def to_dict(self) -> dict[str, Any]:
        """What JSON can hold."""
        return codec.encode(self)

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        """From any version up to the present one."""
        return codec.decode(cls, data)


def _listed(name: str, prompts: Iterable[Sequence[float]]) -> list[Sequence[float]]:
    if isinstance(prompts, str) or not isinstance(prompts, Iterable):
        raise EditError(f"{name} must be a list of positions, not {prompts!r}")
    return list(prompts)
