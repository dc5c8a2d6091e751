"""A recipe: everything that decides a training run, read from TOML."""

import tomllib
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError, model_validator

from softshadow_training.errors import TrainingError

FORMAT_VERSION = 1


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


SceneKind = Literal[
    "pairs", "labelled", "cut-outs", "photos", "surfaces", "pages", "photographed-pages", "portraits", "lit-faces"
]
"""The kinds of source that the default model learns from."""


class Source(Table):
    """A folder of pictures and the way that samples are made from it."""

    kind: Literal[SceneKind, "shadow", "free"]
    folder: Path
    share: PositiveFloat = 1
    shadow_free: float = Field(default=0.15, ge=0, le=1)
    """The share of its samples that have no shadow."""
    recast: float = Field(default=0, ge=0, le=1)
    """For pairs and labelled sets: the share of shadowed samples that get a synthetic shadow in place of a real one.

    For cut-outs: the share that get one besides the subject's own.
    """
    indoors: bool = False
    """Its synthetic shadows are those of a room with several lamps: faint, soft, and mostly the photographer's."""
    groups: tuple[str, ...] = ()
    """For a labelled set: the groups to take, if not all."""
    with_surface: bool = False
    """For a labelled set: take only the masks whose `surface` is known."""
    scenes: Path | None = None
    """A CSV file with the columns `name` and `scene`."""
    threshold: float | None = Field(default=None, gt=0.2, lt=1)
    """For pairs: `t` in SoftShadow's Eq. 8."""
    binary: bool = False
    """For the published SoftShadow: round the true masks to 0 or 1."""
    patchwork: float = Field(default=0, ge=0, le=1)
    """For LG-ShadowNet: the share of samples that get a dark patch of another, shadow-free picture."""


class Networks(Table):
    """Changes to the `ModelInfo` of `start`, or to the architecture's usual one."""

    base_model: str | None = None
    working_size: PositiveInt | None = None
    remover_size: PositiveInt | None = None
    width: PositiveInt | None = None
    variant: str | None = None
    least_peak: float | None = Field(default=None, gt=0, lt=1)
    least_scene_peak: float | None = Field(default=None, gt=0, lt=1)
    least_scene_area: float | None = Field(default=None, ge=0, lt=1)


class Stage(Table):
    name: str
    share: PositiveFloat = 1
    """Its weight in the budget."""
    batch: PositiveInt | None = None
    rate: PositiveFloat = 1
    """A factor on the recipe's rates."""
    decay: float = Field(default=0.7, ge=0, le=1)
    """The last share of the stage, over which the rates fall to 0."""


class Losses(Table):
    mask: float = Field(default=1, ge=0)
    penumbra: float = Field(default=0.1, ge=0)
    removal: float = Field(default=4, ge=0)
    texture: float = Field(default=2, ge=0)
    step: float = Field(default=0.3, ge=0)
    replay: float = Field(default=1, ge=0)
    refinement: float = Field(default=0.5, ge=0)
    identity: float = Field(default=5, ge=0)
    cycle: float = Field(default=10, ge=0)
    adversarial: float = Field(default=1, ge=0)
    colour: float = Field(default=10, ge=0)
    discriminator: float = Field(default=1, ge=0)
    anchor: float = Field(default=0, ge=0)


class Rates(Table):
    """Peak learning rates."""

    encoder: PositiveFloat = 4e-4
    decoder: PositiveFloat = 1e-4
    head: PositiveFloat = 6e-4
    remover: PositiveFloat = 6e-4
    discriminator: PositiveFloat = 2e-4


class Validation(Table):
    held_out: float = Field(default=0.06, gt=0, lt=1)
    samples: PositiveInt = 12
    """From each source."""
    times: PositiveInt = 4


class Recipe(Table):
    format_version: Literal[1]
    out: Path
    sources: list[Source] = Field(min_length=1)
    start: str | None = None
    """A model's name or file. Without it, training starts from the base model alone."""
    keep_start: float = Field(default=0, ge=0, lt=1)
    """The share of `start` that is mixed back into the saved weights, against forgetting."""
    architecture: str | None = None
    """By default, that of `start`."""
    networks: Networks = Networks()
    stages: list[Stage] = Field(default=[Stage(name="joint")], min_length=1)
    optimiser: Literal["muon", "adam"] = "muon"
    minutes: PositiveFloat | None = None
    steps: PositiveInt | None = None
    batch: PositiveInt = 4
    """Pictures a pass in each process."""
    passes: PositiveInt = 1
    """Batches whose gradients are averaged into one step."""
    seed: int = Field(default=0, ge=0)
    workers: int = Field(default=0, ge=0)
    frozen_blocks: int = Field(default=0, ge=0)
    replay: int = Field(default=0, ge=0)
    """For `sam2-dinov2`: earlier samples a pass from which its head learns again."""
    remembered: int = Field(default=1000, gt=0)
    """How many samples are kept for `replay`."""
    cached: int = Field(default=0, ge=0)
    """For `sam2-dinov2-leveller`: train the remover alone, on this many samples whose features are kept on disk."""
    losses: Losses = Losses()
    rates: Rates = Rates()
    validation: Validation = Validation()

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.minutes is None and self.steps is None:
            raise ValueError("give a budget in minutes or steps")
        if self.start is None and self.architecture is None:
            raise ValueError("give a model to start from, or an architecture")
        if self.cached and (self.start is None or self.replay):
            raise ValueError("`cached` needs a `start`, and no `replay`, since the masker stays as it is")
        return self

    def progress(self, step: int, seconds: float) -> float:
        """The share of the budget that is spent."""
        return max(step / self.steps if self.steps else 0, seconds / 60 / self.minutes if self.minutes else 0)

    def stage_at(self, progress: float) -> tuple[int, float]:
        """The number of the stage that is due, and the share of it that is spent."""
        left = progress * sum(stage.share for stage in self.stages)
        for number, stage in enumerate(self.stages[:-1]):
            if left < stage.share - 1e-9:
                return number, max(left, 0) / stage.share
            left -= stage.share
        return len(self.stages) - 1, min(max(left, 0) / self.stages[-1].share, 1)


def read_recipe(path: Path) -> Recipe:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise TrainingError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise TrainingError(f"{path}: it is not valid TOML: {error}") from error
    if isinstance(version := table.get("format_version"), int) and version > FORMAT_VERSION:
        raise TrainingError(f"{path}: it was written for a newer SoftShadow; upgrade to use it")
    try:
        return Recipe.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        cause = "unknown setting" if first["type"] == "extra_forbidden" else first["msg"].removeprefix("Value error, ")
        raise TrainingError(": ".join(filter(None, [str(path), ".".join(map(str, first["loc"])), cause]))) from error
