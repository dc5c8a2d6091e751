import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import scenes
from softshadow_models.checkpoint import ADD, KEEP
from softshadow_training.clicks import choose_clicks
from softshadow_training.losses import mask_loss, penumbra_loss, removal_loss
from softshadow_training.optimiser import orthogonalise

seeds = st.integers(0, 10**6)


def mask(**options):
    return torch.from_numpy(scenes.shadow_mask(224, 224, **options)).clamp(0, 1)[None, None]


def test_two_correct_shadows_cost_no_penumbra_loss():
    assert penumbra_loss(mask(penumbra=0.02), mask(penumbra=0.02)) == 0


def test_penumbra_loss_charges_a_hard_or_a_backward_edge():
    true = mask(penumbra=0.02)
    hard, backward = penumbra_loss(torch.cat([mask(penumbra=0.002), 1 - true]), true.expand(2, -1, -1, -1))
    assert min(hard, backward) > 0.02
    assert hard == pytest.approx(penumbra_loss(mask(penumbra=0.002), true).item())


def test_mask_and_removal_losses_are_least_at_the_truth():
    true = mask()
    assert mask_loss(true.logit(1e-4), true) < 0.1 * mask_loss(true.roll(10, 2).logit(1e-4), true)
    picture = true.expand(-1, 3, -1, -1)
    assert removal_loss(picture, picture) == pytest.approx(0, abs=1e-6)
    assert removal_loss(picture * 0.9, picture) > 0.01


@given(seeds)
def test_clicks_add_what_is_missed_and_keep_what_is_extra(seed):
    torch.manual_seed(seed)
    wanted, present = (mask(centres=[centre]) for centre in scenes.SHADOWS)
    points, labels = choose_clicks(wanted - present, wanted, 3)
    for (x, y), label in zip((points[0] * 224).long(), labels[0].tolist(), strict=True):
        assert {ADD: wanted, KEEP: present}[label][0, 0, y, x] > 0.3


@given(seeds, st.sampled_from([(16, 96), (96, 16)]))
def test_orthogonalise_evens_out_singular_values(seed, shape):
    torch.manual_seed(seed)
    values = torch.linalg.svdvals(orthogonalise(torch.randn(shape) * torch.linspace(0.1, 1, shape[1])))
    assert 0.6 < values.min() <= values.max() < 1.25
