import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scenes
from softshadow_models.checkpoint import ModelInfo
from softshadow_plugin.core.arrays import to_floats
from softshadow_plugin.core.files import read_photo, write_photo
from softshadow_training.data import edits, lighting, pages
from softshadow_training.data.catalogue import Catalogue, count_pictures
from softshadow_training.data.pairs import Pair, match_pair, read_pair
from softshadow_training.data.pictures import GAMMA, resize
from softshadow_training.data.samples import PAINTED, PROMPTED, Samples
from softshadow_training.errors import TrainingError
from softshadow_training.recipe import Recipe, Source

KINDS = ["pairs", "photos", "surfaces", "pages", "photographed-pages", "portraits"]
FREE, MASK = scenes.ground(224, 224), scenes.shadow_mask(224, 224)
SHADED = Pair(scenes.cast(FREE, MASK), FREE, MASK)
INFO = ModelInfo("any", 448, 448, "", takes_boxes=True)
seeds = st.integers(0, 10**6)


def stream(data, kinds=KINDS, seed=0, validation=False):
    sources = [Source(kind=kind, folder=data / "pairs" / ("" if kind == "pairs" else "free")) for kind in kinds]
    recipe = Recipe(format_version=1, out="run", start="default", steps=1, seed=seed, sources=sources)
    return Samples(recipe, INFO, validation)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=10)
@given(index=seeds)
def test_every_kind_gives_pictures_in_range_that_removal_brightens(data, kind, index):
    sample = stream(data, [kind])[index]
    assert sample.photo.shape == sample.truth.shape == (3, INFO.working_size, INFO.working_size)
    assert sample.mask.shape == sample.every.shape == sample.wanted.shape == (2, 224, 224)
    assert all(planes.dtype == np.uint8 for planes in sample[:6])
    assert 0 <= sample.box.min() <= sample.box.max() <= 1
    lift = resize((to_floats(sample.truth) - to_floats(sample.photo)).mean(0), 224, 224)
    assert lift.mean() > -1e-3
    asked = sample.wanted if sample.given in (PROMPTED, PAINTED) else sample.mask
    assert np.abs(lift[asked[0] == 0]).sum() < 0.005 * lift.size


def test_shadow_free_samples_need_no_change(data):
    samples = stream(data, validation=True)
    for catalogue in samples.catalogues:
        sample = samples.draw(catalogue, 3, shadowed=False)
        assert not sample.mask[0].any() and not sample.every[0].any()
        np.testing.assert_array_equal(sample.photo, sample.truth)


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


def test_scenes_may_be_named_without_extensions_but_must_name_something(data, tmp_path):
    (tmp_path / "scenes.csv").write_text("name,scene\n0,a\n1,b\n2,a\n3,b\n")
    source = Source(kind="pairs", folder=data / "pairs", scenes=tmp_path / "scenes.csv")
    assert [len(scene) for scene in Catalogue(source, 0.1, False).scenes] == [2]
    (tmp_path / "scenes.csv").write_text("name,scene\nother,a\n")
    with pytest.raises(TrainingError, match="names none of the pictures"):
        Catalogue(source, 0.1, False)


def test_pairs_may_be_heic_and_of_two_formats(data, tmp_path):
    folder = shutil.copytree(data / "pairs", tmp_path / "pairs")
    write_photo(read_photo(folder / "shadow" / "0.png"), folder / "shadow" / "0.HEIC")
    (folder / "shadow" / "0.png").unlink()
    source = Source(kind="pairs", folder=folder)
    assert count_pictures(source) == 4
    pair = read_pair(source, folder / "shadow" / "0.HEIC", 320)
    assert np.abs(pair.mask - scenes.shadow_mask(320, 240)).mean() < 0.03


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
