"""From an architecture's name to its networks, and between networks and checkpoint files."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file, save_file
from torch import Tensor

from softshadow_models.checkpoint import CheckpointError, ModelInfo
from softshadow_models.contracts import ShadowModel
from softshadow_models.relighter import Relighter
from softshadow_models.sam2_masker import Sam2Masker, load_sam2


def _sam2_relighter(info: ModelInfo, base: Path, matching: bool = False) -> ShadowModel:
    masker = Sam2Masker(load_sam2(base), info.working_size, info.remover_size)
    return ShadowModel(masker, Relighter(info.remover_size, matching))


ARCHITECTURES: dict[str, Callable[[ModelInfo, Path], ShadowModel]] = {
    "sam2-lora-relighter": _sam2_relighter,
    "sam2-lora-matcher": partial(_sam2_relighter, matching=True),
}


def build(info: ModelInfo, base: Path) -> ShadowModel:
    """Untrained networks on top of the base model's weights file."""
    if info.architecture not in ARCHITECTURES:
        raise CheckpointError(f"its architecture, {info.architecture}, is unknown to this release")
    return ARCHITECTURES[info.architecture](info, base)


def load(checkpoint: Path, base: Path) -> ShadowModel:
    """A checkpoint's networks, ready to be trained further."""
    model = build(ModelInfo.read(checkpoint), base)
    weights = load_file(checkpoint)
    if {n: w.shape for n, w in weights.items()} != {n: w.shape for n, w in model.trained().items()}:
        raise CheckpointError("its weights do not fit its architecture")
    model.load_state_dict(weights, strict=False)
    return model


def load_for_inference(checkpoint: Path, base: Path) -> ShadowModel:
    """A checkpoint's networks, frozen, with LoRA folded into the base so that it costs nothing."""
    model = load(checkpoint, base).eval()
    for module in model.modules():
        if isinstance(module, LoraLayer):
            module.merge()
    return model.requires_grad_(False)


def save(weights: Mapping[str, Tensor], info: ModelInfo, path: Path) -> None:
    """Write trained weights in half precision."""
    save_file({name: w.detach().half().cpu().contiguous() for name, w in weights.items()}, path, info.metadata())
