"""DINOv2-small with registers, whose features tell materials and objects apart whatever the light on them.

The modules are named as in the published file. They are defined here because the names of LoRA's weights, which every
checkpoint stores, follow the modules', and must not change with a library's release.
"""

from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from peft import LoraConfig, inject_adapter_in_model
from safetensors.torch import load_file
from torch import Tensor, nn

WIDTH, HEADS, BLOCKS, PATCH, REGISTERS = 384, 6, 12, 14, 4
PUBLISHED_GRID = 37
TAPS = (2, 5, 8, 11)
"""The blocks whose output is used. Early ones hold texture and tone, and late ones what a thing is."""
LORA_RANK = 16
EPSILON = 1e-6


def _named(**parts: nn.Module | nn.Parameter) -> Any:
    holder = nn.Module()
    for name, part in parts.items():
        setattr(holder, name, part)
    return holder


def _blank(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape))


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        query, key, value, dense = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, EPSILON), nn.LayerNorm(WIDTH, EPSILON)
        self.attention = _named(attention=_named(query=query, key=key, value=value), output=_named(dense=dense))
        self.mlp = _named(fc1=nn.Linear(WIDTH, 4 * WIDTH), fc2=nn.Linear(4 * WIDTH, WIDTH))
        self.layer_scale1, self.layer_scale2 = _named(lambda1=_blank(WIDTH)), _named(lambda1=_blank(WIDTH))

    def forward(self, tokens: Tensor) -> Tensor:
        x, own = self.norm1(tokens), self.attention.attention
        q, k, v = (part(x).unflatten(2, (HEADS, -1)).transpose(1, 2) for part in (own.query, own.key, own.value))
        attended = F.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)
        tokens = tokens + self.layer_scale1.lambda1 * self.attention.output.dense(attended)
        return tokens + self.layer_scale2.lambda1 * self.mlp.fc2(F.gelu(self.mlp.fc1(self.norm2(tokens))))


class Dinov2(nn.Module):
    """The published weights, frozen, with LoRA. It takes a square of `grid` patches a side."""

    shrink: Tensor

    def __init__(self, weights: Path, grid: int) -> None:
        super().__init__()
        self.grid = grid
        self.embeddings = _named(
            cls_token=_blank(1, 1, WIDTH),
            register_tokens=_blank(1, REGISTERS, WIDTH),
            position_embeddings=_blank(1, 1 + PUBLISHED_GRID**2, WIDTH),
            patch_embeddings=_named(projection=nn.Conv2d(3, WIDTH, PATCH, PATCH)),
        )
        self.encoder = _named(layer=nn.ModuleList(Block() for _ in range(BLOCKS)))
        published = load_file(weights)
        self.load_state_dict({name: published[name] for name in self.state_dict()})
        self.requires_grad_(False)
        lora = LoraConfig(r=LORA_RANK, lora_alpha=LORA_RANK, target_modules=["query", "value", "fc1", "fc2"])
        inject_adapter_in_model(lora, self.encoder)
        # Resizing the positions as a matrix product needs no operator that a runtime may lack.
        identity = torch.eye(PUBLISHED_GRID)[None, None]
        shrink = F.interpolate(identity, (grid, PUBLISHED_GRID), mode="bicubic", antialias=True)[0, 0]
        self.register_buffer("shrink", shrink, persistent=False)

    def forward(self, scaled: Tensor) -> Tensor:
        """(B, len(TAPS) * WIDTH, grid, grid), each tap normalised, from a photo of any size after `imagenet_scaled`."""
        own = self.embeddings
        positions = own.position_embeddings[:, 1:].mT.unflatten(2, (PUBLISHED_GRID, PUBLISHED_GRID))
        patches = own.patch_embeddings.projection(F.interpolate(scaled, self.grid * PATCH, mode="bilinear"))
        patches = (patches + self.shrink @ positions @ self.shrink.T).flatten(2).mT
        leading = torch.cat([own.cls_token + own.position_embeddings[:, :1], own.register_tokens], 1)
        tokens, taps = torch.cat([leading.expand(patches.shape[0], -1, -1), patches], 1), []
        for number, block in enumerate(self.encoder.layer):
            tokens = block(tokens)
            if number in TAPS:
                taps.append(F.layer_norm(tokens[:, 1 + REGISTERS :], (WIDTH,)))
        return torch.cat(taps, 2).mT.unflatten(2, (self.grid, self.grid))
