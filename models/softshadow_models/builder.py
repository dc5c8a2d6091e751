"""From an architecture's name to its networks, and between networks and checkpoint files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file, save_file
from torch import Tensor

from softshadow_models.bases import DINOV2_SMALL, SAM2_TINY, SAM_B, SAM_H, SAM_L
from softshadow_models.checkpoint import CheckpointError, ModelInfo
from softshadow_models.contracts import ShadowModel
from softshadow_models.dinov2 import Dinov2
from softshadow_models.dual_masker import DINO_GRID, DualMasker
from softshadow_models.leveller import LevelledRelighter
from softshadow_models.papers.diffusion import PREDICTIONS, DiffusionRemover
from softshadow_models.papers.lg_networks import CONNECTIONS, GuidedGenerator
from softshadow_models.papers.lg_shadownet import LgMasker, LgRemover
from softshadow_models.relighter import Relighter
from softshadow_models.sam2_masker import Sam2Masker, load_sam2
from softshadow_models.second_pass import TwoPassRelighter


@dataclass(frozen=True)
class Architecture:
    make: Callable[[ModelInfo, Sequence[Path]], ShadowModel]
    """It is also given the weights files of `ModelInfo.bases`."""
    usual: ModelInfo
    """For a paper's system, the published settings."""
    bases: tuple[str, ...] = ("",)
    variants: tuple[str, ...] = ("",)
    one_size: bool = True
    """Whether the masker and the remover must work at the same size."""
    size_step: int = 16


def _sam2_dinov2(remover: type[TwoPassRelighter], info: ModelInfo, bases: Sequence[Path]) -> ShadowModel:
    masker = DualMasker(load_sam2(bases[0]), Dinov2(bases[1], DINO_GRID), info.working_size)
    return ShadowModel(masker, remover(info.remover_size))


def _sam2_relighter(info: ModelInfo, bases: Sequence[Path], matching: bool = False) -> ShadowModel:
    masker = Sam2Masker(load_sam2(bases[0]), info.working_size, info.remover_size)
    return ShadowModel(masker, Relighter(info.remover_size, matching))


def _sam_diffusion(info: ModelInfo, bases: Sequence[Path]) -> ShadowModel:
    # Here, since they need the `papers` extra.
    from softshadow_models.papers.sam import load_sam
    from softshadow_models.papers.sam_masker import SamMasker

    masker = SamMasker(load_sam(info.base_model, bases[0]), info.working_size, info.remover_size)
    return ShadowModel(masker, DiffusionRemover(info.remover_size, info.width, info.variant))


def _lg_shadownet(info: ModelInfo, _: Sequence[Path]) -> ShadowModel:
    generator = GuidedGenerator(info.width, CONNECTIONS[info.variant])
    return ShadowModel(LgMasker(generator, info.working_size), LgRemover(info.remover_size))


def _on_sam2(name: str, matching: bool) -> Architecture:
    usual = ModelInfo(name, 224, 224, SAM2_TINY.repository, least_peak=0.8)
    return Architecture(partial(_sam2_relighter, matching=matching), usual, (usual.base_model,), size_step=224)


def _on_both(name: str, remover: type[TwoPassRelighter]) -> Architecture:
    usual = ModelInfo(
        name, 448, 448, SAM2_TINY.repository, second_base=DINOV2_SMALL.repository, takes_boxes=True, least_peak=0.8
    )
    return Architecture(partial(_sam2_dinov2, remover), usual, (usual.base_model,), size_step=448)


ARCHITECTURES = {
    architecture.usual.architecture: architecture
    for architecture in (
        _on_both("sam2-dinov2-leveller", LevelledRelighter),
        _on_both("sam2-dinov2", TwoPassRelighter),
        _on_sam2("sam2-lora-relighter", matching=False),
        _on_sam2("sam2-lora-matcher", matching=True),
        Architecture(
            _sam_diffusion,
            ModelInfo("softshadow-diffusion", 1024, 256, SAM_H.repository, 64, "noise"),
            tuple(base.repository for base in (SAM_B, SAM_L, SAM_H)),
            PREDICTIONS,
            one_size=False,
        ),
        Architecture(
            _lg_shadownet, ModelInfo("lg-shadownet", 400, 400, "", 32, "first-three"), variants=tuple(CONNECTIONS)
        ),
    )
}


def architecture_named(name: str) -> Architecture:
    if name not in ARCHITECTURES:
        raise CheckpointError(f"its architecture, {name}, is unknown to this release")
    return ARCHITECTURES[name]


def check(info: ModelInfo) -> None:
    """Refuse settings that the architecture cannot take."""
    architecture = architecture_named(info.architecture)
    second = (architecture.usual.second_base,)
    allowed = {"base_model": architecture.bases, "second_base": second, "variant": architecture.variants}
    for key, choices in allowed.items():
        if getattr(info, key) not in choices:
            raise CheckpointError(f"its {key} must be {' or '.join(choices) or 'left out'}")
    if any(size < 32 or size % architecture.size_step for size in (info.working_size, info.remover_size)):
        raise CheckpointError(f"its sizes must be multiples of {architecture.size_step}, and at least 32")
    if architecture.one_size and info.working_size != info.remover_size:
        raise CheckpointError("its working_size and remover_size must be equal")
    if info.width % 4 or (info.width > 0) != (architecture.usual.width > 0):
        raise CheckpointError(f"its width must be {'a multiple of 4' if architecture.usual.width else 'left out'}")


def build(info: ModelInfo, bases: Sequence[Path]) -> ShadowModel:
    """Untrained networks on top of the base models' weights files."""
    check(info)
    return ARCHITECTURES[info.architecture].make(info, bases)


def load(checkpoint: Path, bases: Sequence[Path]) -> ShadowModel:
    """A checkpoint's networks, ready to be trained further."""
    model = build(ModelInfo.read(checkpoint), bases)
    weights = load_file(checkpoint)
    if {n: w.shape for n, w in weights.items()} != {n: w.shape for n, w in model.trained().items()}:
        raise CheckpointError("its weights do not fit its architecture")
    model.load_state_dict(weights, strict=False)
    return model


def load_for_inference(checkpoint: Path, bases: Sequence[Path]) -> ShadowModel:
    """A checkpoint's networks, frozen, with LoRA folded into the base so that it costs nothing."""
    model = load(checkpoint, bases).eval()
    for module in model.modules():
        if isinstance(module, LoraLayer):
            module.merge()
    return model.requires_grad_(False)


def save(weights: Mapping[str, Tensor], info: ModelInfo, path: Path) -> None:
    """Write trained weights in half precision."""
    save_file({name: w.detach().half().cpu().contiguous() for name, w in weights.items()}, path, info.metadata())
