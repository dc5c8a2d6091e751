import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import scenes
from softshadow_models.checkpoint import ModelInfo
from softshadow_plugin.core.arrays import from_floats
from softshadow_training.data import edits, faces
from softshadow_training.data.pairs import Pair
from softshadow_training.data.pictures import resize
from softshadow_training.data.samples import Samples
from softshadow_training.data.scenes import Scene
from softshadow_training.errors import TrainingError
from softshadow_training.recipe import Recipe, Source

ROWS = ["m0.png,mask,train", "m1.png,mask,train", "n0.png,minor,train", "n1.png,minor,", "held.png,mask,dev"]
seeds = st.integers(0, 10**6)


def both_shadows(width, height):
    return [scenes.shadow_mask(width, height, centres=[centre]).clip(0, 1) for centre in scenes.SHADOWS]


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    """One shadow spoils each photo and one is the scene's. A black bar is cut off, and the dev row has no files."""
    folder = tmp_path_factory.mktemp("labelled")
    (folder / "photos").mkdir()
    (folder / "masks").mkdir()
    spoiling, other = both_shadows(320, 240)
    for name in ("m0", "m1", "n0", "n1"):
        photo = scenes.cast(scenes.ground(320, 240), (spoiling + other) * name.startswith("m"))
        Image.fromarray(from_floats(np.vstack([0 * photo[:60], photo]), np.uint8)).save(folder / f"photos/{name}.png")
        planes = np.dstack([spoiling, spoiling + other, 0 * other])
        Image.fromarray(from_floats(planes, np.uint8)).save(folder / f"masks/{name}.png")
    (folder / "labels.csv").write_text("name,label,split,top\n" + "".join(f"{row},0.2\n" for row in ROWS))
    return folder


def stream(folder, kind="labelled"):
    recipe = Recipe(format_version=1, out="run", start="default", steps=1, sources=[Source(kind=kind, folder=folder)])
    return Samples(recipe, ModelInfo("any", 224, 224, "", takes_boxes=True))


@settings(max_examples=15)
@given(seeds)
def test_a_labelled_mask_lies_on_its_shadow_however_it_is_cropped(labelled, index):
    samples = stream(labelled)
    sample = samples.draw(samples.catalogues[0], index, shadowed=True)
    assert not sample.has_truth
    assert (sample.every[0] >= sample.mask[0]).all()
    level, shadow, lit = sample.photo.mean(0), sample.every[0] > 250, sample.every[0] == 0
    if min(shadow.sum(), lit.sum()) > 200:
        assert level[shadow].mean() < 0.85 * level[lit].mean()


def test_a_minor_photo_is_unspoilt_but_hardly_free_of_shadow(labelled):
    samples = stream(labelled)
    sample = samples.draw(samples.catalogues[0], 0, shadowed=False)
    assert not sample.mask[0].any() and sample.mask[1].min() == 255 and sample.every[1].max() < 40


def test_a_faulty_labelled_set_is_named(labelled, tmp_path):
    folder = shutil.copytree(labelled, tmp_path / "set")
    (folder / "masks/m1.png").unlink()
    with pytest.raises(TrainingError, match=r"m1\.png: it is missing"):
        stream(folder)
    (folder / "labels.csv").write_text("name,label\nm0.png,shady\n")
    with pytest.raises(TrainingError, match=r"m0\.png must be one of"):
        stream(folder)


@given(seeds)
def test_a_box_asks_for_every_shadow_in_it_and_no_scene_shadow_outside(seed):
    spoiling, other = both_shadows(224, 224)
    ground, known = scenes.ground(224, 224), np.ones_like(other)
    wish = edits.boxed(
        np.random.default_rng(seed), Scene(Pair(ground, ground, spoiling), spoiling + other, known, known, False)
    )
    (left, top), (right, bottom) = np.rint(wish.box * 224).astype(int)
    inside = np.zeros((224, 224), bool)
    inside[top:bottom, left:right] = True
    asked = wish.mask * wish.known
    np.testing.assert_allclose(asked[inside], (spoiling + other)[inside])
    assert asked[~inside & (other > 0.5)].max(initial=0) < 0.3


@settings(max_examples=10)
@given(seeds)
def test_a_face_keeps_its_own_shading_in_the_truth(seed):
    portrait = np.full((300, 300, 3), 0.9, np.float32)
    portrait[70:230, 95:205] = 0.6, 0.45, 0.4
    for pair in (
        faces.relit_portrait(np.random.default_rng(seed), portrait, scenes.ground(224, 224), shadowed=False),
        faces.mixed_lights(np.random.default_rng(seed), [portrait, portrait[::-1] ** 2], 224, shadowed=False),
    ):
        assert np.array_equal(pair.photo, pair.truth) and not pair.mask.any()
        assert np.ptp(resize(pair.truth, 8, 8)[2:6, 2:6, 0]) > 0.005
