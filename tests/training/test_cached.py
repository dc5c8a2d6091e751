from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file

from softshadow_plugin.engine.runtime import store
from softshadow_training.data.cached import CachedSamples
from softshadow_training.data.stream import in_turn, turn_of
from softshadow_training.errors import TrainingError
from softshadow_training.recipe import read_recipe
from softshadow_training.start import planned
from softshadow_training.trainer import Trainer

CACHED = 'architecture = "sam2-dinov2-leveller"\nsteps = 2\ncached = 2\n'


@settings(max_examples=15)
@given(st.lists(st.floats(0.1, 20), min_size=1, max_size=5))
def test_each_source_counts_its_own_turns(shares):
    catalogues = [SimpleNamespace(source=SimpleNamespace(share=share), turns=0) for share in shares]
    for index in range(40):
        catalogue, turn = turn_of(catalogues, index)
        assert catalogue is in_turn(catalogues, index) and turn == catalogue.turns
        catalogue.turns += 1


def test_a_sample_comes_round_again_without_the_masker(write_recipe):
    recipe = read_recipe(write_recipe(CACHED))
    first, later = (CachedSamples(recipe, planned(recipe)[0]) for _ in range(2))
    made, other = first[0], first[1]
    later.networks = None
    assert np.array_equal(later[2].photo, made.photo) and np.array_equal(later[2].features[3], made.features[3])
    assert not np.array_equal(made.photo, other.photo)


@pytest.mark.parametrize(("stage", "part"), [("leveller", "remover.leveller."), ("joint", "remover.")])
def test_a_stage_changes_only_its_own_weights(write_recipe, stage, part):
    recipe = read_recipe(write_recipe(f'{CACHED}[[stages]]\nname = "{stage}"\nrate = 20'))
    before, after = load_file(store.find_checkpoint("default")), load_file(Trainer(recipe, cpu=True).train())
    changed = [name for name, weight in before.items() if not np.array_equal(after[name], weight)]
    assert all(name.startswith(part) for name in changed)
    assert any(".leveller." in name for name in changed)
    assert any(".second." in name for name in changed) == (stage == "joint")


def test_only_a_levelled_model_is_trained_on_cached_samples(write_recipe):
    with pytest.raises(TrainingError, match="`cached` trains sam2-dinov2-leveller"):
        planned(read_recipe(write_recipe('architecture = "sam2-lora-matcher"\nsteps = 1\ncached = 2')))
