"""LG-ShadowNet's generators and discriminator. They work on `lab`'s values."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

BLOCKS = 9
QUICK_BRANCH = 0.15


@dataclass(frozen=True)
class Connections:
    """Which of Module II's residual blocks Module I guides, and how."""

    blocks: Sequence[int]
    offset: int = 0
    """Block k of Module II is given the input of Module I's block k + offset."""
    additive: bool = False
    quick: bool = False
    """Not in the paper, whose modules take long to learn to pass a picture through, and cannot see its brightness.

    These start as the identity, damp their residual branches, and normalise only within them.
    """


CONNECTIONS = {
    "first-three": Connections(range(3)),
    "every-third": Connections(range(1, BLOCKS, 3)),
    "every-second": Connections(range(1, BLOCKS, 2)),
    "every": Connections(range(BLOCKS)),
    "next": Connections(range(3), offset=1),
    "previous": Connections(range(1, 4), offset=-1),
    "additive": Connections(range(3), additive=True),
    "quick": Connections(range(3), quick=True),
}


def _normalised(convolution: nn.Conv2d | nn.ConvTranspose2d, *activation: nn.Module) -> nn.Sequential:
    # A group for each channel is instance normalisation, and torch runs it faster under this name.
    norm = nn.GroupNorm(convolution.out_channels, convolution.out_channels, affine=False)
    return nn.Sequential(convolution, norm, *activation)


def _reflected(before: int, after: int, side: int) -> nn.Conv2d:
    return nn.Conv2d(before, after, side, padding=side // 2, padding_mode="reflect")


def _initialise(network: nn.Module) -> None:
    for weight in network.parameters():
        nn.init.normal_(weight, std=0.02 if weight.ndim > 1 else 0)


class Generator(nn.Module):
    """One module. With `masked`, it takes a mask as one more channel, and adds a shadow rather than removing one."""

    def __init__(self, channels: int, width: int, masked: bool = False, quick: bool = False) -> None:
        super().__init__()
        deep, self.quick = 4 * width, quick
        self.first = _normalised(_reflected(channels + masked, width, 7), nn.ReLU())
        self.down = nn.Sequential(*(_normalised(nn.Conv2d(w, 2 * w, 3, 2, 1), nn.ReLU()) for w in (width, 2 * width)))
        self.blocks = nn.ModuleList(
            nn.Sequential(_normalised(_reflected(deep, deep, 3), nn.ReLU()), _normalised(_reflected(deep, deep, 3)))
            for _ in range(BLOCKS)
        )
        self.up = nn.Sequential(
            *(_normalised(nn.ConvTranspose2d(2 * w, w, 3, 2, 1, 1), nn.ReLU()) for w in (2 * width, width))
        )
        self.last = _reflected(width, channels, 7)
        _initialise(self)
        if quick:
            nn.init.zeros_(self.last.weight)
            for layer in (self.first, *self.down, *self.up):
                layer.set_submodule("1", nn.Identity())
                nn.init.kaiming_normal_(layer.get_parameter("0.weight"))

    def forward(
        self, given: Tensor, guides: Sequence[Tensor] = (), connections: Connections | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        """The new picture, and the input of each residual block, which can guide another module."""
        x, inputs = self.down(self.first(given)), []
        for number, block in enumerate(self.blocks):
            inputs.append(x)
            if connections and number in connections.blocks:
                guide = guides[number + connections.offset]
                change = block(x + guide if connections.additive else x * guide)
            else:
                change = block(x)
            x = x + (QUICK_BRANCH * change if self.quick else change)
        picture = given[:, : self.last.out_channels]
        if self.quick:
            picture = ((1 + picture).clamp(min=0.01) / (1 - picture).clamp(min=0.01)).log() / 2  # undoes the tanh
        return torch.tanh(picture + self.last(self.up(x))), inputs


class GuidedGenerator(nn.Module):
    """Module I, on lightness, and Module II, on Lab.

    A picture is (B, 4, H, W): Module I's L, then Module II's Lab. A mask is (B, 2, H, W), one for each module, as ±1.
    Given only Module I's channel, it runs only Module I.
    """

    def __init__(self, width: int, connections: Connections, masked: bool = False) -> None:
        super().__init__()
        self.lightness, self.colour = (Generator(n, width, masked, connections.quick) for n in (1, 3))
        self.connections = connections

    def forward(self, picture: Tensor, mask: Tensor | None = None) -> Tensor:
        mask = picture[:, :0] if mask is None else mask
        first, second = torch.cat([picture[:, :1], mask[:, :1]], 1), torch.cat([picture[:, 1:], mask[:, 1:]], 1)
        if picture.shape[1] == 1:
            return self.lightness(first)[0]
        with torch.no_grad():  # Module I is frozen once it guides
            lightness, guides = self.lightness(first)
        return torch.cat([lightness, self.colour(second, guides, self.connections)[0]], 1)

    def hand_over(self) -> None:
        """Start Module II from Module I's inner layers."""
        for layers in ("down", "blocks", "up"):
            self.colour.get_submodule(layers).load_state_dict(self.lightness.get_submodule(layers).state_dict())


class Discriminator(nn.Module):
    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        leaky = nn.LeakyReLU(0.2)
        self.layers = nn.Sequential(
            nn.Conv2d(channels, width, 4, 2, 1),
            leaky,
            _normalised(nn.Conv2d(width, 2 * width, 4, 2, 1), leaky),
            _normalised(nn.Conv2d(2 * width, 4 * width, 4, 2, 1), leaky),
            _normalised(nn.Conv2d(4 * width, 8 * width, 4, 1, 1), leaky),
            nn.Conv2d(8 * width, 1, 4, 1, 1),
        )
        _initialise(self)

    def forward(self, picture: Tensor) -> Tensor:
        """(B,): near 1 for a real picture and near 0 for a generated one."""
        return self.layers(picture).mean((1, 2, 3))
