from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import save_file
from safetensors.torch import load_file

import scenes
from softshadow_models import builder, dinov2
from softshadow_models.bases import DINOV2_SMALL, SAM_B
from softshadow_models.checkpoint import SHIPPED, CheckpointError, ModelInfo
from softshadow_models.contracts import no_prompts
from softshadow_models.matcher import mismatches
from softshadow_models.physics import first_guess
from softshadow_models.relighter import FEATURE_WIDTHS, Relighter
from softshadow_plugin.engine.runtime import store

MASK = torch.from_numpy(scenes.shadow_mask(224, 224)).clamp(0, 1)[None, None]
FREE = torch.from_numpy(scenes.ground(224, 224)).permute(2, 0, 1)[None]
UMBRA = MASK[0, 0] > 0.99
SMALL = {
    "softshadow-diffusion": {"base_model": SAM_B.repository, "width": 8, "variant": "picture"},
    "lg-shadownet": {"width": 8},
}


@pytest.mark.parametrize("architecture", builder.ARCHITECTURES)
def test_every_architecture_meets_the_contracts_and_survives_saving(tmp_path, architecture):
    usual = builder.ARCHITECTURES[architecture].usual
    side = max(builder.ARCHITECTURES[architecture].size_step, 224)
    free, mask = (torch.nn.functional.interpolate(t, side) for t in (FREE, MASK))
    info = replace(usual, working_size=side, remover_size=side, **SMALL.get(architecture, {}))
    built = builder.build(info, bases := store.bases_of(info))
    builder.save(built.trained(), info, tmp_path / "model.safetensors")
    assert ModelInfo.read(tmp_path / "model.safetensors") == info
    model = builder.load_for_inference(tmp_path / "model.safetensors", bases)
    assert all(torch.allclose(model.get_parameter(n), w, 1e-3, 1e-6) for n, w in built.trained().items())
    features, answers = model.masker.encode(free), 2 if info.second_base else 1
    assert model.masker.decode(features, *no_prompts(1)).shape == (1, answers, side, side)
    light = model.remover(free * (1 - 0.5 * mask), mask, features)
    assert light.shape == (1, 3 * answers, side, side)
    log_gain, offset = light[:, :3], light[:, 3:]
    assert (offset > 0).all()
    if architecture.startswith("sam2-"):  # the first guess needs no training
        assert log_gain[..., mask[0, 0] > 0.99].mean() > 0.3
    assert not log_gain[..., :8, :].any()
    assert not model.remover(free, 0 * mask, features)[:, :3].any()
    for photo in (0 * free, 0 * free + 1):
        assert model.remover(photo, 0 * mask + 1, features).isfinite().all()


def test_our_dinov2_gives_the_published_features():
    from transformers import Dinov2WithRegistersConfig, Dinov2WithRegistersModel

    weights, photo = store.base_weights(DINOV2_SMALL), torch.nn.functional.interpolate(FREE, 112)
    config = Dinov2WithRegistersConfig(hidden_size=384, num_attention_heads=6, image_size=518, patch_size=14)
    published = Dinov2WithRegistersModel.from_pretrained(None, config=config, state_dict=load_file(weights))
    with torch.no_grad():
        theirs = published(photo, output_hidden_states=True).hidden_states[dinov2.TAPS[1] + 1][:, 5:]
        ours = dinov2.Dinov2(weights, 8)(photo)[:, 384:768].flatten(2).mT
    assert torch.allclose(ours, torch.nn.functional.layer_norm(theirs, (384,)), atol=2e-3)


def test_a_version_1_checkpoint_keeps_its_calibration(tmp_path):
    written = {"working_size": "224", "remover_size": "224", "base_model": "b", "width": "0", "variant": ""}
    for architecture, least_peak in (("sam2-lora-matcher", 0.8), ("lg-shadownet", 0.5)):
        save_file({}, tmp_path / "old", written | {"format_version": "1", "architecture": architecture})
        assert ModelInfo.read(tmp_path / "old") == ModelInfo(architecture, 224, 224, "b", least_peak=least_peak)


def test_the_relighter_also_works_at_twice_the_size():
    photo, mask = (torch.nn.functional.interpolate(t, scale_factor=2) for t in (FREE * (1 - 0.5 * MASK), MASK))
    features = [torch.randn(1, width, 112 >> level, 112 >> level) for level, width in enumerate(FEATURE_WIDTHS)]
    log_gain = Relighter(448, matching=True)(photo, mask, features)
    assert log_gain[..., mask[0, 0] > 0.99].mean().item() == pytest.approx(np.log(2), abs=0.07)


def test_the_shipped_weights_are_small():
    assert SHIPPED["default"].stat().st_size < 25e6


@settings(max_examples=10)
@given(st.floats(0.25, 0.8))
def test_the_first_guess_reads_the_depth_off_the_edge(kept):
    guess = first_guess(FREE * (1 - MASK * (1 - kept)), MASK)
    assert guess[..., UMBRA].mean() == pytest.approx(-np.log(kept), abs=0.07)


@settings(max_examples=10)
@given(st.floats(-0.08, 0.08))
def test_each_mismatch_measures_a_colour_cast(cast):
    tint = torch.tensor([cast, 0, -cast]).view(1, 3, 1, 1)
    for estimate in mismatches(FREE * torch.exp(-tint * MASK), MASK):
        red, _, blue = estimate[0][:, UMBRA[::4, ::4]].mean(1)
        assert (red - blue) / 2 == pytest.approx(cast, rel=0.3, abs=0.003)


def test_newer_and_damaged_checkpoints_are_refused(tmp_path):
    path = tmp_path / "model.safetensors"
    save_file({}, path, {"format_version": "3"})
    with pytest.raises(CheckpointError, match="newer"):
        ModelInfo.read(path)
    path.write_bytes(b"\0" * 20)
    with pytest.raises(CheckpointError, match="damaged"):
        ModelInfo.read(path)
