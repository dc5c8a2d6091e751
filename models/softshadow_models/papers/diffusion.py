"""ShadowDiffusion, conditioned on the soft mask, as SoftShadow's remover."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from softshadow_models.contracts import Remover
from softshadow_models.papers.unet import UNet
from softshadow_models.physics import gain_towards, support

STEPS = 1000
SAMPLED_STEPS = (800, 600, 400, 200, 0)
PREDICTIONS = ("noise", "picture")
"""The published network predicts noise. One that predicts the picture, as a gain on the photo, learns far sooner."""


class Denoised(NamedTuple):
    """The shadow-free picture and the noise that a noisy one seems to be made of."""

    picture: Tensor
    noise: Tensor
    features: Tensor


class DiffusionRemover(Remover):
    """Pictures are in 0..1 except for noisy ones, which are on the scale of -1..1."""

    signal: Tensor
    first_noise: Tensor

    def __init__(self, size: int, width: int, prediction: str) -> None:
        super().__init__()
        self.size, self.prediction, self.unet = size, prediction, UNet(width, refining=prediction == "noise")
        signal = (1 - torch.linspace(1e-4, 0.02, STEPS, dtype=torch.float64)).cumprod(0)
        self.register_buffer("signal", signal.float(), persistent=False)
        # An edit must give the same result each time it is opened, and NumPy keeps this stream fixed for good.
        noise = np.random.RandomState(0).standard_normal((1, 3, size, size))
        self.register_buffer("first_noise", torch.from_numpy(noise).float(), persistent=False)

    def noised(self, picture: Tensor, noise: Tensor, step: Tensor) -> Tensor:
        signal = self.signal[step].view(-1, 1, 1, 1)
        return signal.sqrt() * (2 * picture - 1) + (1 - signal).sqrt() * noise

    def denoise(self, photo: Tensor, mask: Tensor, noisy: Tensor, step: Tensor) -> Denoised:
        output, features = self.unet(torch.cat([2 * photo - 1, mask, noisy], 1), step.float())
        output, signal = output.float(), self.signal[step].view(-1, 1, 1, 1)
        if self.prediction == "noise":
            return Denoised(((noisy - (1 - signal).sqrt() * output) / signal.sqrt() + 1) / 2, output, features)
        picture = photo * output.clamp(max=4).exp()
        return Denoised(picture, (noisy - signal.sqrt() * (2 * picture - 1)) / (1 - signal).sqrt(), features)

    def sample(self, photo: Tensor, mask: Tensor) -> Tensor:
        """DDIM with eta 0."""
        steps = [torch.full((len(photo),), step, device=photo.device) for step in SAMPLED_STEPS]
        picture, noise, _ = self.denoise(photo, mask, self.first_noise.expand_as(photo), steps[0])
        for step in steps[1:]:
            picture, noise, _ = self.denoise(photo, mask, self.noised(picture.clamp(0, 1), noise, step), step)
        return picture

    def forward(self, photo: Tensor, mask: Tensor, features: list[Tensor]) -> Tensor:
        return gain_towards(photo, self.sample(photo, mask)) * support(mask)
