"""One joint pass: the automatic masks, two rounds of prompts, and removal, whose gradient reaches the masker."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from softshadow_models.checkpoint import ADD, BOX_END, BOX_START, EMPTY, PROMPT_SLOTS, ModelInfo
from softshadow_models.contracts import ShadowModel, no_prompts
from softshadow_models.dual_masker import DualMasker
from softshadow_models.layers import enlarged, reduced
from softshadow_training.clicks import choose_clicks, drop_some, stray_click
from softshadow_training.data.pictures import SIDE
from softshadow_training.data.samples import EVERY, PAINTED, Sample, Samples
from softshadow_training.errors import TrainingError
from softshadow_training.losses import (
    EVERY_SHADOW_WEIGHT,
    PICTURE,
    SHADOW_WEIGHT,
    mask_loss,
    penumbra_loss,
    relight,
    relighting_losses,
)
from softshadow_training.methods.method import Method
from softshadow_training.recipe import Recipe
from softshadow_training.replay import Replay

MASKS = "masks"
"""A stage that leaves the remover out, at half the cost."""
PROMPT_WEIGHT = 0.35
STRAY_SHARE = 0.2
"""Of the first clicks that have no edit to reveal, those that ask for shadow on lit ground."""
RELIT_SHARE = 0.75
"""Of a batch, those with the most shadow. An empty mask teaches the remover nothing, and it is half the cost."""
REPLAYED_PAIRS = 1 / 3
"""The share of shadowed pairs that are kept for replay. All other samples are, since real photos are scarce."""
LEAST_CHOICE = 8
"""Replay waits for this many batches, so as not to learn the first few samples by heart."""


def _automatic_losses(answers: Sequence[Tensor], spoiling: Tensor, every: Tensor) -> list[Tensor]:
    """For each of the masker's one or two answers. A true mask's second channel is its weight."""
    truths = (spoiling, SHADOW_WEIGHT), (every, EVERY_SHADOW_WEIGHT)
    return [mask_loss(a, truth[:, :1], truth[:, 1:], w) for a, (truth, w) in zip(answers, truths, strict=False)]


class Default(Method):
    SAMPLES = Samples
    STAGES = ("joint", MASKS)

    def __init__(self, model: ShadowModel, info: ModelInfo, recipe: Recipe) -> None:
        super().__init__(model, info, recipe)
        if recipe.replay and not isinstance(model.masker, DualMasker):
            raise TrainingError(f"{info.architecture}: it has no head, so its recipe cannot set `replay`")
        self.replay, self.replayed = Replay(recipe.remembered), recipe.replay
        self.fewest = min(LEAST_CHOICE * recipe.replay, recipe.remembered)

    def forward(self, stored: Sample[Tensor]) -> dict[str, Tensor]:
        batch = Sample(*(part / 255 if part.dtype == torch.uint8 else part for part in stored))
        masker = self.model.masker
        if not (self.replayed and isinstance(masker, DualMasker)):
            return self._losses(batch, masker.encode(batch.photo))
        encoded = masker.encoders(batch.photo)
        losses = self._losses(batch, masker.headed(batch.photo, encoded)) | {"replay": self._replay(masker)}
        scarce = ~batch.has_truth | ~stored.mask[:, 0].flatten(1).any(1).bool()
        chosen = scarce | (torch.rand(len(scarce), device=scarce.device) < REPLAYED_PAIRS)
        self.replay.keep([stored.photo, stored.mask, stored.every, *(each.bfloat16() for each in encoded)], chosen)
        return losses

    def _replay(self, masker: DualMasker) -> Tensor:
        if len(self.replay) < self.fewest:
            return masker.position.new_zeros(())
        photo, mask, every, *encoded = self.replay.draw(self.replayed)
        features = masker.headed(photo / 255, [each.float() for each in encoded])
        logits = masker.decode(features, *no_prompts(len(photo), photo.device))
        return torch.stack(_automatic_losses(reduced(logits, SIDE).split(1, 1), mask / 255, every / 255)).sum(0).mean()

    def _losses(self, batch: Sample[Tensor], features: list[Tensor]) -> dict[str, Tensor]:
        logits = self.model.masker.decode(features, *no_prompts(len(batch.photo), batch.photo.device))
        answers = reduced(logits, SIDE).split(1, 1)
        rounds = self._prompt(batch, features, answers[0].detach().sigmoid())
        masks = _automatic_losses(answers, batch.mask, batch.every)
        masks += [PROMPT_WEIGHT * mask_loss(reduced(each, SIDE), *batch.wanted.split(1, 1)) for each in rounds]
        # A label's soft edges are rough, and no truth for a penumbra.
        penumbra = (
            torch.stack([penumbra_loss(answer.sigmoid(), batch.mask[:, :1]) for answer in answers]) * batch.has_truth
        )
        losses = {"mask": torch.stack(masks).sum(0).mean(), "penumbra": penumbra.mean()}
        if self.stage == MASKS:
            return losses
        options = torch.cat([logits[:, :1], logits[:, -1:], rounds[-1]], 1).sigmoid()
        options = torch.cat([options, enlarged(batch.painted, options.shape[-1])], 1)
        return losses | self._remove(batch, features, options)

    def _prompt(self, batch: Sample[Tensor], features: list[Tensor], automatic: Tensor) -> list[Tensor]:
        """Logits after a box or one click, and after more clicks."""
        wanted, known = batch.wanted.split(1, 1)
        edit = (wanted - batch.mask[:, :1]) * known
        points, labels = no_prompts(len(wanted), wanted.device)
        # Nothing but a prompt can reveal an edit, so the first click goes there.
        edited = edit.abs().amax(PICTURE, True) > 0.3
        wrong = torch.where(edited, edit, (wanted - automatic) * known)
        points[:, :1], labels[:, :1] = choose_clicks(wrong, wanted * known, 1)
        stray = ~edited.flatten(1) & (torch.rand(len(wanted), 1, device=wanted.device) < STRAY_SHARE)
        astray = stray_click(batch.photo, batch.every[:, :1] + 1 - known)
        points[:, :1] = torch.where(stray[..., None], astray, points[:, :1])
        labels[:, :1] = torch.where(stray, ADD, labels[:, :1])
        boxed = batch.box.flatten(1).any(1, True)
        points[:, :2] = torch.where(boxed[..., None], batch.box, points[:, :2])
        labels[:, :2] = torch.where(boxed, labels.new_tensor([BOX_START, BOX_END]), labels[:, :2])
        first = self.model.masker.decode(features, points, labels)[:, :1]
        wrong = (wanted - reduced(first.detach(), SIDE).sigmoid()) * known
        more_points, more_labels = choose_clicks(wrong, wanted * known, PROMPT_SLOTS)
        free = labels == EMPTY
        points = torch.where(free[..., None], more_points, points)
        labels = torch.where(free, drop_some(more_labels).roll(1, 1), labels)
        return [first, self.model.masker.decode(features, points, labels)[:, :1]]

    def _remove(self, batch: Sample[Tensor], features: list[Tensor], options: Tensor) -> dict[str, Tensor]:
        """`options` holds the masks that `batch.given` chooses from."""
        count = len(options)
        choice = torch.where(batch.has_truth | (batch.given == PAINTED), batch.given, EVERY)
        given = options[torch.arange(count, device=options.device), choice][:, None]
        busy = given.detach().mean(PICTURE).topk(math.ceil(RELIT_SHARE * count)).indices
        batch, given = Sample(*(part[busy] for part in batch)), given[busy]
        paired = batch.has_truth
        # With no truth, the masker could lower the loss by marking nothing.
        given = torch.where(paired.view(-1, 1, 1, 1), given, given.detach())
        result = relight(batch.photo, self.model.remover(batch.photo, given, [feature[busy] for feature in features]))
        losses = relighting_losses(result, batch.photo, batch.truth, batch.every, batch.level, paired)
        return {name: loss.sum() / count for name, loss in losses.items()}
