"""SoftShadow's masker: SAM with rank-8 LoRA on the encoder's queries and values, and a trained decoder."""

from typing import Any

import torch
import torch.nn.functional as F
from peft import LoraConfig, inject_adapter_in_model
from torch import Tensor, nn

from softshadow_models.checkpoint import EMPTY
from softshadow_models.contracts import Masker, imagenet_scaled

LORA_RANK = 8
PATCH = 16
# Heads for mask quality and alternative masks, none of which is read.
UNUSED_HEADS = ("iou_prediction", "mlps.1", "mlps.2", "mlps.3")


class SplitProjection(nn.ModuleDict):
    """SAM makes queries, keys and values in one layer. Apart, LoRA can leave the keys alone."""

    def __init__(self, fused: nn.Linear) -> None:
        super().__init__()
        for name, weight, bias in zip("qkv", fused.weight.chunk(3), fused.bias.chunk(3), strict=True):
            self[name] = nn.Linear(fused.in_features, fused.in_features, device="meta")
            self[name].load_state_dict({"weight": weight.clone(), "bias": bias.clone()}, assign=True)

    def forward(self, tokens: Tensor) -> Tensor:
        return torch.cat([layer(tokens) for layer in self.values()], -1)


class SamMasker(Masker):
    """SAM was made for a `size` of 1024. Its 14-token windows tile multiples of 224 px without padding."""

    position: Tensor

    def __init__(self, sam: Any, size: int, mask_size: int) -> None:
        super().__init__()
        self.sam, self.size, self.mask_size = sam, size, mask_size
        encoder, grid = sam.image_encoder, (size // PATCH, size // PATCH)
        places = F.interpolate(encoder.pos_embed.permute(0, 3, 1, 2), grid, mode="bicubic", antialias=True)
        encoder.pos_embed = nn.Parameter(places.permute(0, 2, 3, 1).contiguous())
        for block in encoder.blocks:
            block.attn.qkv = SplitProjection(block.attn.qkv)
        sam.requires_grad_(False)
        inject_adapter_in_model(LoraConfig(r=LORA_RANK, lora_alpha=LORA_RANK, target_modules=["q", "v"]), encoder)
        for name, weight in sam.mask_decoder.named_parameters():
            weight.requires_grad_(not any(head in name for head in UNUSED_HEADS))
        self.register_buffer("position", sam.prompt_encoder.pe_layer(grid)[None], persistent=False)

    def encode(self, photo: Tensor) -> list[Tensor]:
        return [self.sam.image_encoder(imagenet_scaled(photo))]

    def decode(self, features: list[Tensor], points: Tensor, labels: Tensor) -> Tensor:
        nothing_painted = self.sam.prompt_encoder.no_mask_embed.weight[..., None, None]
        # The package's decoder takes many prompts, but only one picture.
        logits = [
            self.sam.mask_decoder(picture, self.position, prompts, nothing_painted, False)[0]
            for picture, prompts in zip(features[0].split(1), self._prompts(points, labels).split(1), strict=True)
        ]
        return F.interpolate(torch.cat(logits).float(), size=self.mask_size, mode="bilinear")

    def _prompts(self, points: Tensor, labels: Tensor) -> Tensor:
        """As the package's prompt encoder makes them, but in a form that ONNX can hold."""
        encoder = self.sam.prompt_encoder
        with torch.autocast(points.device.type, enabled=False):  # half precision would blur the positions
            places = encoder.pe_layer.forward_with_coords(points, (1, 1))
        kinds = torch.cat([kind.weight for kind in (encoder.not_a_point_embed, *encoder.point_embeddings[:2])])
        return places * (labels != EMPTY)[..., None] + kinds[labels - EMPTY]
