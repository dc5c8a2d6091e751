"""The first SAM, built by the `segment-anything` package and filled from Meta's file or the hub's."""

import importlib
import importlib.util
import pickle
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor

from softshadow_models.bases import SAM_B, SAM_H, SAM_L
from softshadow_models.checkpoint import CheckpointError

SIZES = {SAM_B.repository: "vit_b", SAM_L.repository: "vit_l", SAM_H.repository: "vit_h"}
HUB_TO_META = {
    r"^vision_encoder\.": "image_encoder.",
    r"^image_encoder\.layers\.": "image_encoder.blocks.",
    r"patch_embed\.projection": "patch_embed.proj",
    r"neck\.conv1": "neck.0",
    r"neck\.layer_norm1": "neck.1",
    r"neck\.conv2": "neck.2",
    r"neck\.layer_norm2": "neck.3",
    r"mask_embed\.conv1": "mask_downscaling.0",
    r"mask_embed\.layer_norm1": "mask_downscaling.1",
    r"mask_embed\.conv2": "mask_downscaling.3",
    r"mask_embed\.layer_norm2": "mask_downscaling.4",
    r"mask_embed\.conv3": "mask_downscaling.6",
    r"\.point_embed\.": ".point_embeddings.",
    r"^(shared_image|prompt_encoder\.shared)_embedding\..*": (
        "prompt_encoder.pe_layer.positional_encoding_gaussian_matrix"
    ),
    "upscale_conv1": "output_upscaling.0",
    "upscale_layer_norm": "output_upscaling.1",
    "upscale_conv2": "output_upscaling.3",
    r"(mlps\.\d|head)\.layers\.0": r"\1.layers.1",
    r"(mlps\.\d|head)\.proj_in": r"\1.layers.0",
    r"(mlps\.\d|head)\.proj_out": r"\1.layers.2",
    "layer_norm": "norm",
}
"""Applied in order."""


def _builders() -> Any:
    """The package's `__init__` imports torchvision, which its networks do not need, so it is passed over."""
    spec, name = importlib.util.find_spec("segment_anything"), "segment_anything_networks"
    if spec is None:
        raise CheckpointError("it needs the segment-anything package; install SoftShadow again")
    sys.modules.setdefault(name, ModuleType(name)).__path__ = list(spec.submodule_search_locations or [])
    return importlib.import_module(f"{name}.build_sam").sam_model_registry


def meta_name(hub_name: str) -> str:
    for pattern, replacement in HUB_TO_META.items():
        hub_name = re.sub(pattern, replacement, hub_name)
    return hub_name


def _read(weights: Path) -> dict[str, Tensor]:
    if weights.suffix == ".pth":
        return torch.load(weights, map_location="cpu", weights_only=True)
    return {meta_name(name): weight for name, weight in load_file(weights).items()}


def load_sam(repository: str, weights: Path) -> Any:
    with torch.device("meta"):  # random weights would take longer to make than the real ones take to read
        sam = _builders()[SIZES[repository]]()
    try:
        sam.load_state_dict(_read(weights), assign=True)
    except (RuntimeError, EOFError, TypeError, LookupError, pickle.UnpicklingError) as error:
        raise CheckpointError(f"{weights} is damaged, or is not SAM {SIZES[repository]}") from error
    del sam.pixel_mean, sam.pixel_std  # not in the file, so they were left empty
    return sam
