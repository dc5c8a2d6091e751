"""LG-ShadowNet: two cycles between shadow and shadow-free pictures, first in lightness and then in Lab."""

from collections import deque
from typing import Any, cast

import cv2
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from softshadow_models.checkpoint import ModelInfo
from softshadow_models.contracts import ShadowModel
from softshadow_models.papers.lg_networks import Discriminator, GuidedGenerator
from softshadow_models.papers.lg_shadownet import LgMasker, both_modules
from softshadow_training.data.catalogue import count_pictures
from softshadow_training.data.plain import Shots
from softshadow_training.data.unpaired import CAST, Unpaired
from softshadow_training.methods.method import Method
from softshadow_training.recipe import Recipe

REPLAYED = 50
CHANNELS = {"lightness": 1, "colour": 3}
DOMAINS = ("shadow", "free")
FAIR_ERROR = 2e-3
"""A squared error in `lab`'s units, below which a picture gains little by improving."""


def changed(before: Tensor, after: Tensor) -> Tensor:
    """For each module, +1 where it brightened the picture by more than Otsu's threshold, and -1 elsewhere."""
    # Each module's first channel is its lightness.
    levels = (((after - before)[:, :2].detach().float() + 2) * (65535 / 4)).cpu().numpy().astype("uint16")
    found = [[torch.from_numpy(p > cv2.threshold(p, 0, 1, cv2.THRESH_OTSU)[0]) for p in planes] for planes in levels]
    return torch.stack([torch.stack(planes) for planes in found]).to(before) * 2 - 1


def colour_loss(picture: Tensor, original: Tensor) -> Tensor:
    return (1 - F.cosine_similarity(picture, original, dim=1)).mean()


def relative_loss(picture: Tensor, truth: Tensor) -> Tensor:
    """Like PSNR, it counts spoiling a nearly right picture as worse than leaving part of a deep shadow."""
    return ((picture.float() - truth).square().mean((1, 2, 3)) / FAIR_ERROR).log1p().mean()


def replay(kept: list[Tensor], pictures: Tensor) -> Tensor:
    """Swap about half of the generated pictures for earlier ones, so that a discriminator does not forget them."""
    shown = []
    for picture in pictures.detach():
        if len(kept) < REPLAYED:
            kept.append(picture.clone())
        elif (slot := int(torch.randint(2 * REPLAYED, ()))) < REPLAYED:
            kept[slot], picture = picture.clone(), kept[slot]
        shown.append(picture.to(pictures))
    return torch.stack(shown)


class LgShadowNet(Method):
    """Generators and discriminators take one step together, each from its own losses alone."""

    SAMPLES = Unpaired
    STAGES = (*CHANNELS, CAST)
    BETAS = (0.5, 0.999)

    def __init__(self, model: ShadowModel, info: ModelInfo, recipe: Recipe) -> None:
        super().__init__(model, info, recipe)
        judges = {f"{s}_{domain}": Discriminator(n, info.width) for s, n in CHANNELS.items() for domain in DOMAINS}
        self.others = nn.ModuleDict({"add": GuidedGenerator(info.width, self._remove.connections, True), **judges})
        shadows = sum(count_pictures(source) for source in recipe.sources if source.kind == "shadow")
        self.masks: deque[Tensor] = deque(maxlen=max(shadows // 4, 1))
        self.earlier: dict[str, list[Tensor]] = {domain: [] for domain in DOMAINS}
        self.anchored = recipe.losses.anchor > 0

    @property
    def _masker(self) -> LgMasker:
        return cast(LgMasker, self.model.masker)

    @property
    def _remove(self) -> GuidedGenerator:
        return self._masker.generator

    def enter(self, stage: str, resumed: bool) -> None:
        if not resumed:
            self.masks.clear()
            self.earlier = {domain: [] for domain in DOMAINS}
            if self.stage == "lightness" and stage != "lightness":
                self._remove.hand_over()
                cast(GuidedGenerator, self.others["add"]).hand_over()
        self.stage, self._masker.lightness_only = stage, stage == "lightness"

    def forward(self, batch: Shots[Tensor]) -> dict[str, Tensor]:
        if self.stage != CAST:
            return self._cycles(batch)
        lifted = self._remove(both_modules(batch.photo))
        return {"removal": relative_loss(lifted[:, 1:], both_modules(batch.truth)[:, 1:])}

    def _cycles(self, batch: Shots[Tensor]) -> dict[str, Tensor]:
        remove, add, own = self._remove, self.others["add"], CHANNELS[self.stage]
        shadow, free = (both_modules(photo)[:, : 1 if own == 1 else 4] for photo in (batch.photo, batch.truth))
        # Normalisation is by picture, so passes that do not depend on each other can share a batch.
        lifted, same_free = remove(torch.cat([shadow, free])).chunk(2)
        mask = changed(shadow, lifted)
        masks = torch.cat([mask, -torch.ones_like(mask), self._earlier_masks(mask)])
        cycled_shadow, same_shadow, darkened = add(torch.cat([lifted, shadow, free]), masks).chunk(3)
        cycled_free = remove(darkened)

        def distance(measure: Any, of_shadow: Tensor, of_free: Tensor) -> Tensor:
            return measure(of_shadow[:, -own:], shadow[:, -own:]) + measure(of_free[:, -own:], free[:, -own:])

        losses = {
            "identity": distance(F.l1_loss, same_shadow, same_free),
            "cycle": distance(F.l1_loss, cycled_shadow, cycled_free),
        }
        if self.stage == "colour":
            losses["colour"] = distance(colour_loss, cycled_shadow, cycled_free)
        first = self._contest("shadow", *(picture[:, -own:] for picture in (shadow, darkened, free)))
        second = self._contest("free", *(picture[:, -own:] for picture in (free, lifted, shadow)))
        return losses | {name: first[name] + second[name] for name in first}

    def _earlier_masks(self, masks: Tensor) -> Tensor:
        self.masks.extend(mask.to("cpu", torch.int8) for mask in masks)
        return torch.stack([self.masks[int(i)] for i in torch.randint(len(self.masks), (len(masks),))]).to(masks)

    def _contest(self, domain: str, real: Tensor, made: Tensor, other: Tensor) -> dict[str, Tensor]:
        """Least-squares losses. The anchor is not in the paper: it has the discriminator reject the `other` domain's
        real pictures too, so that it looks for shadows rather than for the generator's tricks.
        """
        judge = self.others[f"{self.stage}_{domain}"]
        fixed = {name: weight.detach() for name, weight in judge.named_parameters()}
        fooled = torch.func.functional_call(judge, fixed, made)
        wrong = {"discriminator": replay(self.earlier[domain], made)} | ({"anchor": other} if self.anchored else {})
        of_real, *of_wrong = judge(torch.cat([real, *wrong.values()])).float().split(len(real))
        losses = {n: ((of_real - 1).square() + v.square()).mean() / 2 for n, v in zip(wrong, of_wrong, strict=True)}
        return {"adversarial": (fooled.float() - 1).square().mean()} | losses

    def rate_name(self, weight_name: str) -> str:
        return "remover" if weight_name.startswith(("model.", "others.add.")) else "discriminator"

    def memory(self) -> dict[str, Any]:
        return {"others": self.others.state_dict(), "masks": list(self.masks), "earlier": self.earlier}

    def recall(self, memory: dict[str, Any]) -> None:
        self.others.load_state_dict(memory["others"])
        self.masks.extend(memory["masks"])
        self.earlier = memory["earlier"]
