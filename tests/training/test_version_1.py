"""A recipe, training state and checkpoint as version 1 wrote them: two steps of a tiny LG-ShadowNet."""

import shutil
from pathlib import Path

import pytest
import torch

from softshadow_models.checkpoint import ModelInfo
from softshadow_training.recipe import Networks, read_recipe
from softshadow_training.start import planned
from softshadow_training.trainer import Trainer


@pytest.fixture
def recipe(data, tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("version-1-run.zip"), tmp_path)
    shutil.copytree(data / "pairs", tmp_path / "pairs")
    monkeypatch.chdir(tmp_path)
    return read_recipe(Path("recipe.toml"))


def test_the_run_resumes_where_it_stopped(recipe):
    stored, info = torch.load("run/state.pt"), ModelInfo.read(Path("run/weights.safetensors"))
    trainer = Trainer(recipe.model_copy(update={"steps": 3}), cpu=True)
    assert trainer.spent.steps == 2
    assert all(torch.equal(weight, stored["weights"][name]) for name, weight in trainer.weights.items())
    assert ModelInfo.read(trainer.train()) == info
    assert trainer.spent.steps == 3


def test_a_run_keeps_its_own_model_when_the_default_has_become_another(recipe):
    begun = recipe.model_copy(update={"start": "default", "architecture": None, "networks": Networks()})
    assert planned(begun)[0] == ModelInfo.read(Path("run/weights.safetensors"))
