"""The papers' own recipes, on networks small enough for a test."""

from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import scenes
from softshadow_models.bases import SAM_B
from softshadow_training import trainer as trainer_module
from softshadow_training.data.pairs import match_pair
from softshadow_training.data.unpaired import Unpaired
from softshadow_training.errors import TrainingError
from softshadow_training.methods.lg_shadownet import REPLAYED, changed, colour_loss, replay
from softshadow_training.recipe import Losses, Networks, Recipe, Stage, Validation, read_recipe
from softshadow_training.run import RunFolder
from softshadow_training.start import planned
from softshadow_training.trainer import Trainer

RECIPES = Path(__file__).parents[2] / "models" / "recipes"
SHRUNK = {
    "lg-shadownet": Networks(working_size=32, remover_size=32, width=4),
    "softshadow": Networks(base_model=SAM_B.repository, working_size=64, remover_size=32, width=4),
}


@pytest.fixture
def shrunk(data, tmp_path):
    def make(name, **changes):
        recipe = read_recipe(RECIPES / f"{name}-paper.toml")
        folders = {"pairs": data / "pairs", "shadow": data / "pairs/shadow", "free": data / "pairs/free"}
        small = {
            "out": tmp_path / "run",
            "sources": [source.model_copy(update={"folder": folders[source.kind]}) for source in recipe.sources],
            "stages": [stage.model_copy(update={"share": 1}) for stage in recipe.stages],
            "networks": SHRUNK[name],
            "validation": Validation(samples=1, times=1),
            "passes": 1,
        }
        return recipe.model_copy(update=small | changes)

    return make


def snapshot(network):
    return {name: weight.detach().clone() for name, weight in network.named_parameters()}


def moved(before, after):
    return {name for name in before if not torch.equal(before[name], after[name])}


def after_each_step(trainer):
    snapshots, step = [snapshot(trainer.method)], trainer._step

    def watched(*args):
        losses = step(*args)
        snapshots.append(snapshot(trainer.method))
        return losses

    trainer._step = watched
    trainer.train()
    return snapshots


def test_the_removal_loss_alone_moves_lora_and_leaves_sams_base(shrunk):
    trainer = Trainer(shrunk("softshadow", steps=3, passes=2, losses=Losses(mask=0, penumbra=0, removal=1)), cpu=True)
    start, after_remover, after_masker, end = after_each_step(trainer)
    assert trainer.spent.samples == 6
    assert {name.split(".")[1] for name in moved(start, after_remover)} == {"remover"}
    assert not moved(after_remover, after_masker)
    in_sam = {name for name in moved(start, end) if ".sam." in name}
    assert all("lora_" in name or "mask_decoder" in name for name in in_sam)
    assert {name.split(".lora_")[0][-1] for name in in_sam if "lora_" in name} == {"q", "v"}
    assert sum("lora_B" in name for name in in_sam) == 2 * 12
    assert any("mask_decoder" in name for name in in_sam)


def test_module_one_learns_first_then_starts_module_two_and_is_frozen(shrunk):
    start, _, first, handed, end = after_each_step(Trainer(shrunk("lg-shadownet", steps=4), cpu=True))
    for learnt, module in ((moved(start, first), "lightness"), (moved(first, end), "colour")):
        assert all(module in name for name in learnt)
        assert all(any(part in name for name in learnt) for part in ("generator", "add", "_shadow", "_free"))
    inner = "model.masker.generator.{}.blocks.4.0.0.weight"
    assert torch.allclose(handed[inner.format("colour")], first[inner.format("lightness")], atol=3e-4)


def test_the_generators_and_the_discriminators_learn_only_from_their_own_losses(shrunk):
    trainer = Trainer(shrunk("lg-shadownet", losses=Losses(anchor=1)), cpu=True)
    batch = next(trainer._enter(1, resumed=False))
    for loss, of_judges in {"adversarial": False, "colour": False, "discriminator": True, "anchor": True}.items():
        trainer.method.zero_grad()
        trainer.method(batch)[loss].backward()
        reached = [name for name, weight in trainer.method.named_parameters() if weight.grad is not None]
        assert {name.startswith("others.colour_") for name in reached} == {of_judges}


def test_patchwork_changes_both_folders_samples_and_is_seeded(shrunk):
    plain = shrunk("lg-shadownet")
    patched = plain.model_copy(update={"sources": [s.model_copy(update={"patchwork": 1}) for s in plain.sources]})
    before, after, again = (Unpaired(recipe, planned(recipe)[0])[5] for recipe in (plain, patched, patched))
    for old, new, same in zip(before[:2], after[:2], again[:2], strict=True):
        assert np.array_equal(new, same) and new.dtype == old.dtype and new.min() >= 0 and new.max() <= 1
        assert np.abs(np.sort(new, None) - np.sort(old, None)).mean() > 0.01


def test_the_cast_stage_darkens_only_under_its_outline_and_teaches_only_module_two(shrunk):
    trainer = Trainer(shrunk("lg-shadownet", stages=[Stage(name="cast", batch=16)], steps=1), cpu=True)
    photo, truth, cover = next(trainer._enter(0, resumed=False))
    assert 0 < (cover.amax((1, 2, 3)) > 0).sum() < 16
    assert torch.equal(photo * (cover == 0), truth * (cover == 0))
    assert (photo * (cover > 0.9)).sum() < 0.8 * (truth * (cover > 0.9)).sum()
    learnt = moved(*after_each_step(trainer))
    assert learnt and all(name.startswith("model.masker.generator.colour.") for name in learnt)


@pytest.mark.parametrize("stop", [2, 3])
def test_unpaired_training_resumes_to_the_same_weights(shrunk, tmp_path, monkeypatch, stop):
    whole = Trainer(shrunk("lg-shadownet", steps=4, out=tmp_path / "whole"), cpu=True)
    whole.train()
    save = RunFolder.save

    def save_and_stop(folder, state, *rest):
        save(folder, state, *rest)
        if state["spent"]["steps"] == stop:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer_module, "SAVE_SECONDS", 0)
        patch.setattr(RunFolder, "save", save_and_stop)
        Trainer(shrunk("lg-shadownet", steps=4), cpu=True).train()
    resumed = Trainer(shrunk("lg-shadownet", steps=4), cpu=True)
    resumed.train()
    assert not moved(snapshot(whole.method), snapshot(resumed.method))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"stages": [Stage(name="joint")]}, "stages named lightness or colour"),
        ({"networks": Networks(variant="none")}, "variant must be first-three or"),
        ({"networks": Networks(working_size=64)}, "must be equal"),
        ({"networks": Networks(working_size=50, remover_size=50)}, "multiples of 16"),
        ({"architecture": "sam2-lora-matcher", "networks": Networks(), "stages": [Stage(name="joint")]}, "only from"),
    ],
)
def test_a_recipe_that_does_not_fit_its_architecture_is_refused(shrunk, changes, cause):
    with pytest.raises(TrainingError, match=cause):
        Trainer(shrunk("lg-shadownet", **changes), cpu=True)


@given(st.lists(st.integers(1, 9), min_size=1, max_size=4))
def test_each_stage_gets_its_share_of_the_steps(shares):
    stages = [Stage(name="joint", share=share) for share in shares]
    recipe = Recipe.model_construct(stages=stages, steps=3 * sum(shares), minutes=None)
    due = [recipe.stage_at(recipe.progress(step, 0))[0] for step in range(recipe.steps)]
    assert np.bincount(due).tolist() == [3 * share for share in shares]


@given(st.floats(0.3, 0.65))
def test_the_papers_threshold_starts_the_mask_where_the_ratio_falls_below_it(kept):
    free = scenes.ground(224, 160)
    ratio = 1 - (1 - kept) * scenes.shadow_mask(224, 160, penumbra=0.015)
    mask = match_pair(free * ratio[..., None], free, threshold=0.76).mask
    assert not mask[ratio > 0.8].any()
    assert mask[ratio < 0.72].min() > 0
    assert mask[ratio < kept + 0.005].min() > 0.9


@given(st.floats(0.1, 1), st.floats(-0.2, 0.2))
def test_otsu_finds_what_a_generator_lifted(lift, drift):
    shadow = torch.from_numpy(scenes.shadow_mask(64, 64) > 0.5).expand(2, 4, -1, -1)
    before = torch.full(shadow.shape, -0.5)
    assert torch.equal(changed(before, before + drift + lift * shadow), shadow[:, :2] * 2.0 - 1)


def test_the_colour_loss_sees_direction_and_not_length():
    picture = torch.randn(1, 3, 8, 8)
    assert colour_loss(2 * picture, picture) == pytest.approx(0, abs=1e-6)
    assert colour_loss(-picture, picture) == pytest.approx(2)


def test_a_full_replay_buffer_shows_earlier_pictures_half_the_time():
    torch.manual_seed(0)
    kept, made = [], torch.arange(450.0)[:, None]
    earlier = replay(kept, made) < made
    assert len(kept) == REPLAYED and not earlier[:REPLAYED].any()
    assert 0.4 < earlier[REPLAYED:].float().mean() < 0.6
