import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import scenes
from softshadow_models.checkpoint import ADD, KEEP
from softshadow_training.clicks import choose_clicks, stray_click
from softshadow_training.losses import mask_loss, penumbra_loss, relight, removal_loss, step_loss, texture_loss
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


def test_unknown_areas_cost_nothing():
    true, known = mask(), torch.ones(1, 1, 224, 224)
    known[..., :112] = 0
    logits = true.logit(1e-4)
    assert mask_loss(logits, true, known) == mask_loss(torch.where(known > 0, logits, -logits), true, known)


def test_the_step_loss_is_least_where_the_shadow_is_just_gone():
    ground, shadow = torch.full((1, 3, 224, 224), 0.6), mask()
    dark, gone, bright = (step_loss(ground * (1 + left * shadow), shadow, 0 * shadow + 1) for left in (-0.1, 0, 0.1))
    assert min(dark, bright) > 4 * gone


def test_the_texture_loss_charges_smearing_and_not_other_grain():
    torch.manual_seed(0)
    truth, other = 0.5 + 0.05 * torch.randn(2, 1, 3, 448, 448)
    assert texture_loss(0 * truth + 0.5, truth) > 10 * texture_loss(other, truth)


def test_an_offset_lifts_a_crushed_channel():
    light = torch.tensor([0.7] * 3 + [0.1] * 3).view(1, 6, 1, 1)
    assert not relight(torch.zeros(1, 3, 1, 1), light[:, :3]).any()
    assert relight(torch.zeros(1, 3, 1, 1), light).min() > 0.1


@given(seeds)
def test_clicks_add_what_is_missed_and_keep_what_is_extra(seed):
    torch.manual_seed(seed)
    wanted, present = (mask(centres=[centre]) for centre in scenes.SHADOWS)
    points, labels = choose_clicks(wanted - present, wanted, 3)
    for (x, y), label in zip((points[0] * 224).long(), labels[0].tolist(), strict=True):
        assert {ADD: wanted, KEEP: present}[label][0, 0, y, x] > 0.3


@given(seeds)
def test_a_stray_click_is_on_lit_ground(seed):
    torch.manual_seed(seed)
    x, y = (stray_click(1 - 0.5 * mask().expand(-1, 3, -1, -1), mask())[0, 0] * 224).long()
    assert mask()[0, 0, y, x] < 0.05


@given(seeds, st.sampled_from([(16, 96), (96, 16)]))
def test_orthogonalise_evens_out_singular_values(seed, shape):
    torch.manual_seed(seed)
    values = torch.linalg.svdvals(orthogonalise(torch.randn(shape) * torch.linspace(0.1, 1, shape[1])))
    assert 0.6 < values.min() <= values.max() < 1.25
