from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import save_file

import scenes
from softshadow_models import builder
from softshadow_models.bases import SAM_B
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
    info = replace(usual, working_size=224, remover_size=224, **SMALL.get(architecture, {}))
    built = builder.build(info, base := store.base_of(info))
    builder.save(built.trained(), info, tmp_path / "model.safetensors")
    assert ModelInfo.read(tmp_path / "model.safetensors") == info
    model = builder.load_for_inference(tmp_path / "model.safetensors", base)
    assert all(torch.allclose(model.get_parameter(n), w, 1e-3, 1e-6) for n, w in built.trained().items())
    features = model.masker.encode(FREE)
    assert model.masker.decode(features, *no_prompts(1)).shape == MASK.shape
    log_gain = model.remover(FREE * (1 - 0.5 * MASK), MASK, features)
    assert log_gain.shape == FREE.shape
    assert architecture in SMALL or log_gain[..., UMBRA].mean() > 0.3  # the first guess needs no training
    assert not log_gain[..., :8, :].any()
    assert not model.remover(FREE, 0 * MASK, features).any()
    for photo in (0 * FREE, 0 * FREE + 1):
        assert model.remover(photo, 0 * MASK + 1, features).isfinite().all()


def test_the_default_remover_also_works_at_twice_the_size():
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
    save_file({}, path, {"format_version": "2"})
    with pytest.raises(CheckpointError, match="newer"):
        ModelInfo.read(path)
    path.write_bytes(b"\0" * 20)
    with pytest.raises(CheckpointError, match="damaged"):
        ModelInfo.read(path)
