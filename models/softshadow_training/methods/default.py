"""One joint pass: the automatic mask, two rounds of clicks, and removal, whose gradient reaches the masker."""

import torch
from torch import Tensor

from softshadow_models.checkpoint import PROMPT_SLOTS
from softshadow_models.contracts import no_prompts
from softshadow_training.clicks import choose_clicks, drop_some
from softshadow_training.data.samples import Sample, Samples
from softshadow_training.losses import PICTURE, mask_loss, penumbra_loss, relight, removal_loss
from softshadow_training.methods.method import Method

CLICKED_SHARE, PAINTED_SHARE = 0.12, 0.08
"""How often the remover is given such a mask in place of the automatic one."""
CLICK_WEIGHT = 0.35


class Default(Method):
    SAMPLES = Samples
    STAGES = ("joint",)

    def forward(self, batch: Sample[Tensor]) -> dict[str, Tensor]:
        features = self.model.masker.encode(batch.photo)
        automatic = self.model.masker.decode(features, *no_prompts(len(batch.photo), batch.photo.device))
        rounds = self._click(batch, features, automatic.detach().sigmoid())
        masks = mask_loss(automatic, batch.mask) + CLICK_WEIGHT * sum(mask_loss(r, batch.edited_mask) for r in rounds)
        return {
            "mask": masks.mean(),
            "penumbra": penumbra_loss(automatic.sigmoid(), batch.mask).mean(),
            "removal": self._remove(batch, features, automatic.sigmoid(), rounds[-1].sigmoid()),
        }

    def _click(self, batch: Sample[Tensor], features: list[Tensor], automatic: Tensor) -> list[Tensor]:
        """Logits after one click, and after up to three more."""
        wanted, edit = batch.edited_mask, batch.edited_mask - batch.mask
        points, labels = no_prompts(len(wanted), wanted.device)
        # Nothing but a click can reveal an edit, so the first one goes there.
        wrong = torch.where(edit.abs().amax(PICTURE, True) > 0, edit, wanted - automatic)
        points[:, :1], labels[:, :1] = choose_clicks(wrong, wanted, 1)
        first = self.model.masker.decode(features, points, labels)
        more_points, more_labels = choose_clicks(wanted - first.detach().sigmoid(), wanted, PROMPT_SLOTS - 1)
        points, labels = (
            torch.cat([points[:, :1], more_points], 1),
            torch.cat([labels[:, :1], drop_some(more_labels)], 1),
        )
        return [first, self.model.masker.decode(features, points, labels)]

    def _remove(self, batch: Sample[Tensor], features: list[Tensor], automatic: Tensor, clicked: Tensor) -> Tensor:
        draw = torch.rand(len(automatic), 1, 1, 1, device=automatic.device)
        edited = draw < CLICKED_SHARE + PAINTED_SHARE
        given = torch.where(edited, torch.where(draw < PAINTED_SHARE, batch.painted_mask, clicked), automatic)
        truth = torch.where(edited, batch.edited_truth, batch.truth)
        # An empty mask gives no gain and no gradient, and the remover is nearly half the cost of a picture.
        peak = given.detach().amax(PICTURE)
        busy = (peak > 0.1) | (torch.arange(len(peak), device=peak.device) == peak.argmax())
        log_gain = self.model.remover(batch.photo[busy], given[busy], [feature[busy] for feature in features])
        return removal_loss(relight(batch.photo[busy], log_gain), truth[busy]).sum() / len(busy)
