"""The networks that a run starts from, and the method that trains them."""

from dataclasses import replace
from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor

from softshadow_models import builder
from softshadow_models.checkpoint import CheckpointError, ModelInfo
from softshadow_models.contracts import ShadowModel
from softshadow_plugin.engine.runtime import store
from softshadow_training.errors import TrainingError
from softshadow_training.methods.default import Default
from softshadow_training.methods.lg_shadownet import LgShadowNet
from softshadow_training.methods.method import Method
from softshadow_training.methods.remover import RemoverAlone
from softshadow_training.methods.softshadow import SoftShadow
from softshadow_training.recipe import Recipe
from softshadow_training.run import STATE, WEIGHTS

LEVELLED = "sam2-dinov2-leveller"
METHODS: dict[str, type[Method]] = {
    LEVELLED: Default,
    "sam2-dinov2": Default,
    "sam2-lora-relighter": Default,
    "sam2-lora-matcher": Default,
    "softshadow-diffusion": SoftShadow,
    "lg-shadownet": LgShadowNet,
}


def start_of(recipe: Recipe) -> Path | None:
    """A run that has begun goes on with its own model, though `default` may since have become another."""
    if recipe.architecture is None and (own := recipe.out / WEIGHTS).is_file() and (recipe.out / STATE).is_file():
        return own
    return store.find_checkpoint(recipe.start) if recipe.start else None


def planned(recipe: Recipe) -> tuple[ModelInfo, type[Method]]:
    """What is to be trained and how. It downloads nothing, so a slip in the recipe is reported at once."""
    start = store.describe(file) if (file := start_of(recipe)) else None
    if recipe.cached and not (start and start.second_base and (recipe.architecture or start.architecture) == LEVELLED):
        raise TrainingError(f"{recipe.start}: `cached` trains {LEVELLED}, from that or sam2-dinov2")
    try:
        if not start or recipe.architecture not in (None, start.architecture):
            start = builder.architecture_named(recipe.architecture or "").usual
        info = replace(start, **recipe.networks.model_dump(exclude_none=True))
        builder.check(info)
    except CheckpointError as error:
        raise TrainingError(f"{recipe.architecture or recipe.start}: {error}") from error
    method = RemoverAlone if recipe.cached else METHODS[info.architecture]
    if any(stage.name not in method.STAGES for stage in recipe.stages):
        raise TrainingError(f"{info.architecture}: its recipe needs stages named {' or '.join(method.STAGES)}")
    return info, method


def starting_model(recipe: Recipe, info: ModelInfo) -> ShadowModel:
    """Where `start` is another kind of model, the weights that the two share carry over and the rest are new."""
    start = start_of(recipe)
    try:
        if start and store.describe(start) == info:
            return builder.load(start, store.bases_of(info))
        model = builder.build(info, store.bases_of(info))
    except CheckpointError as error:
        raise TrainingError(f"{start or recipe.architecture}: {error}") from error
    if start:
        shapes = {name: weight.shape for name, weight in model.trained().items()}
        model.load_state_dict({n: w for n, w in load_file(start).items() if shapes.get(n) == w.shape}, strict=False)
    return model


def kept_start(recipe: Recipe, info: ModelInfo, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """The weights of `start` that `keep_start` mixes back in."""
    if not (recipe.start and recipe.keep_start):
        return {}
    start = store.find_checkpoint(recipe.start)
    if recipe.architecture is None and store.describe(start).architecture != info.architecture:
        raise TrainingError(f"{recipe.out}: its run began from another `{recipe.start}`; set `keep_start = 0` to go on")
    shared = ((name, w) for name, w in load_file(start).items() if name in weights and weights[name].shape == w.shape)
    return {name: w.to(weights[name]) for name, w in shared}
