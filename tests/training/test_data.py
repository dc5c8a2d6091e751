import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scenes
from softshadow_models.checkpoint import SHIPPED, ModelInfo
from softshadow_training.data import edits, lighting, pages
from softshadow_training.data.catalogue import Catalogue
from softshadow_training.data.pairs import Pair, match_pair, read_pair
from softshadow_training.data.pictures import GAMMA
from softshadow_training.data.samples import Samples
from softshadow_training.errors import TrainingError
from softshadow_training.recipe import Recipe, Source

KINDS = ["pairs", "photos", "surfaces", "pages", "photographed-pages"]
FREE, MASK = scenes.ground(224, 224), scenes.shadow_mask(224, 224)
SHADED = Pair(scenes.cast(FREE, MASK), FREE, MASK)
seeds = st.integers(0, 10**6)


def stream(data, kinds=KINDS, seed=0):
    sources = [Source(kind=kind, folder=data / "pairs" / ("" if kind == "pairs" else "free")) for kind in kinds]
    recipe = Recipe(format_version=1, out="run", start="default", steps=1, seed=seed, sources=sources)
    return Samples(recipe, ModelInfo.read(SHIPPED["default"]))


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=10)
@given(index=seeds)
def test_every_kind_gives_pictures_in_range_that_removal_brightens(data, kind, index):
    sample = stream(data, [kind])[index]
    for planes in sample:
        assert planes.dtype == np.float32
        assert planes.shape[1:] == (224, 224)
        assert 0 <= planes.min() <= planes.max() <= 1.001
    lift = (sample.truth - sample.photo).mean(0)
    assert lift.mean() > -1e-3
    assert np.abs(lift[sample.mask[0] == 0]).sum() < 0.005 * lift.size


def test_shadow_free_samples_need_no_change(data):
    samples = stream(data)
    for catalogue in samples.catalogues:
        sample = samples.draw(catalogue, 3, shadowed=False)
        assert not sample.mask.any()
        np.testing.assert_allclose(sample.photo, sample.truth, atol=1e-6)


def test_a_sample_depends_on_seed_and_index_alone(data):
    first, again, other = (stream(data, seed=seed)[7].photo for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_pair_is_matched_despite_drift_in_exposure():
    pair = match_pair(SHADED.photo, FREE * np.float32([1.1, 1.05, 0.95]))
    assert np.abs(pair.truth - FREE).mean() < 0.002
    assert np.abs(pair.mask - MASK).mean() < 0.015


@given(seeds, st.floats(0.5, 5))
def test_the_umbra_is_as_deep_as_asked(seed, stops):
    light = lighting.transmission(np.random.default_rng(seed), MASK, stops)
    assert np.log2(light[MASK > 0.9999, 1]).mean() == pytest.approx(-stops, abs=0.7)
    assert (light[MASK == 0] == 1).all()


@given(seeds)
def test_a_keep_edit_spares_one_whole_shadow(seed):
    edited = edits.keep_one(np.random.default_rng(seed), SHADED)
    left = [scenes.around(edited.mask, centre, 0.1).mean() for centre in scenes.SHADOWS]
    assert sorted(left) == pytest.approx([0, 1], abs=0.02)
    kept = scenes.SHADOWS[np.argmin(left)]
    np.testing.assert_allclose(scenes.around(edited.truth, kept), scenes.around(SHADED.photo, kept), atol=1e-6)


def test_an_add_edit_lifts_one_dark_region():
    edited = edits.add_one(np.random.default_rng(0), Pair.shadow_free(SHADED.photo))
    added = max(scenes.SHADOWS, key=lambda centre: scenes.around(edited.mask, centre).mean())
    assert edited.mask.sum() == pytest.approx(MASK.sum() / 2, rel=0.15)
    assert scenes.around(edited.truth, added).mean() == pytest.approx(FREE.mean(), rel=0.1)


def test_light_is_measured_through_writing():
    page = np.full((224, 224, 3), 0.9, np.float32)
    page[::9], page[:, ::13] = 0.1, 0.1
    light = np.broadcast_to(np.linspace(0.4, 1, 224, dtype=np.float32).clip(0, 0.8)[:, None, None] / 0.8, page.shape)
    assert np.abs(pages.measured_light(page * light ** (1 / GAMMA)) - light).mean() < 0.01


@settings(max_examples=15)
@given(seeds)
def test_a_page_without_a_shadow_keeps_its_falloff(seed):
    pair = pages.unshadowed(np.random.default_rng(seed), np.full((224, 224, 3), 0.9, np.float32))
    assert np.array_equal(pair.photo, pair.truth) and not pair.mask.any()
    assert np.abs(np.diff(pair.photo, axis=0)).max() < 0.01 < pair.photo.min()


def test_falloff_is_gentle_and_a_shadow_is_not():
    light = np.broadcast_to(np.linspace(0.75, 1, 224, dtype=np.float32)[:, None, None], FREE.shape)
    assert pages.is_gentle(light) and not pages.is_gentle(light * (1 - 0.5 * MASK[..., None]))


def test_a_scene_is_never_on_both_sides_of_the_split(data, tmp_path):
    (tmp_path / "scenes.csv").write_text("name,scene\n0.png,a\n1.png,b\n2.png,a\n3.png,b\n")
    source = Source(kind="pairs", folder=data / "pairs", scenes=tmp_path / "scenes.csv")
    sides = [[path.stem for scene in Catalogue(source, 0.1, side).scenes for path in scene] for side in (False, True)]
    assert sorted(sides) == [["0", "2"], ["1", "3"]]


def test_bad_data_is_named(data, tmp_path):
    folder = shutil.copytree(data / "pairs", tmp_path / "pairs")
    (folder / "free" / "1.png").write_bytes(b"not a picture")
    with pytest.raises(TrainingError, match=r"1\.png: it is damaged"):
        read_pair(Source(kind="pairs", folder=folder), folder / "shadow" / "1.png", 100)
    (folder / "free" / "2.png").unlink()
    with pytest.raises(TrainingError, match=r"2\.png, is missing"):
        Catalogue(Source(kind="pairs", folder=folder), 0.1, False)
    with pytest.raises(TrainingError, match="no such folder"):
        Catalogue(Source(kind="photos", folder=tmp_path / "none"), 0.1, False)
