import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from softshadow_training.data.labels import read_labels
from softshadow_training.data.lit_surface import lit_surface
from softshadow_training.errors import TrainingError
from softshadow_training.losses import level_error, relighting_losses, smear_loss

WALL = np.array([0.8, 0.75, 0.65], np.float32)
THING, SHADOW = np.s_[40:180, 60:120], np.s_[50:190, 120:145]
KNOWN = np.ones((224, 224), np.float32)


def beside_a_thing(colour):
    """The wall, which falls off downwards; the photo; and the shadow."""
    wall = WALL * np.linspace(1.05, 0.95, 224, dtype=np.float32)[:, None, None] * KNOWN[..., None]
    shadow = 0 * KNOWN
    shadow[SHADOW] = 1
    photo = wall * (1 - 0.5 * shadow[..., None])
    photo[THING] = colour
    return wall, photo, shadow


@settings(max_examples=15)
@given(st.floats(0, 1), st.floats(0, 0.4), st.floats(0, 1))
def test_the_shadow_is_given_the_walls_colour_and_not_the_things(red, green, blue):
    wall, photo, shadow = beside_a_thing((red, green, blue))
    lit = lit_surface(photo, shadow, KNOWN, WALL)
    assert lit.area[SHADOW].mean() > 0.9
    assert lit.area[THING].mean() < 0.02
    assert np.abs(lit.colour - wall)[SHADOW].max() < 0.02
    assert lit.plain[SHADOW].min() > 0.8


def test_a_shadow_on_another_surface_has_no_level():
    _, photo, shadow = beside_a_thing((0.1, 0.1, 0.1))
    assert not lit_surface(photo, shadow, KNOWN, np.array([0.2, 0.6, 0.2])).area.any()


def test_a_textured_surface_is_charged_for_its_level_and_not_its_texture():
    _, photo, shadow = beside_a_thing((0.1, 0.1, 0.1))
    grain = np.random.default_rng(0).normal(0, 0.07, (224, 224, 1)).astype(np.float32)
    lit = lit_surface((photo * (1 + grain)).clip(0, 1), shadow, KNOWN, WALL)
    level = torch.from_numpy(np.stack([lit.area, lit.plain]))[None]
    texture = torch.from_numpy(grain).permute(2, 0, 1)[None].expand(1, 3, -1, -1)
    assert level_error(texture, level).abs().sum() < 0.3 * level_error(0 * texture + 0.056, level).abs().sum()


def test_a_photo_with_no_truth_costs_least_when_its_shadow_is_lifted_just_enough():
    wall, photo, shadow = beside_a_thing((0.9, 0.2, 0.4))
    lit = lit_surface(photo, shadow, KNOWN, WALL)
    area = lit.area[..., None]
    results = [photo + share * shadow[..., None] * (wall - photo) for share in (0, 0.6, 1, 1.3)]
    truth, every, level = photo + area * (lit.colour - photo), np.dstack([shadow, KNOWN]), np.dstack(lit[1:])
    fixed = ([each] * 4 for each in (photo, truth, every, level))
    batch = (torch.from_numpy(np.stack(each)).movedim(3, 1) for each in (results, *fixed))
    none, part, right, over = relighting_losses(*batch, torch.zeros(4, dtype=torch.bool))["removal"]
    assert none > part > over > 3 * right


def test_painting_over_a_shadows_texture_costs_more_than_lifting_it():
    wall, photo, shadow = beside_a_thing((0.1, 0.1, 0.1))
    grain = 1 + np.random.default_rng(0).normal(0, 0.07, (224, 224, 1)).astype(np.float32)
    level = np.dstack(lit_surface(photo * grain, shadow, KNOWN, WALL)[1:])
    lifted, painted = (np.where(shadow[..., None], ground, photo * grain) for ground in (wall * grain, wall))
    pictures = [lifted, painted], [photo * grain] * 2, [shadow[..., None]] * 2, [level] * 2
    kept, lost = smear_loss(*(torch.from_numpy(np.stack(each)).movedim(3, 1) for each in pictures))
    assert lost > 0.005 and kept < lost / 20


def test_a_surface_is_a_colour_in_hex(tmp_path):
    (tmp_path / "labels.csv").write_text("name,label,surface\na.jpg,mask,#C8c0b0\nb.jpg,mask,\n")
    assert [label.surface for label in read_labels(tmp_path)] == [(200, 192, 176), ()]
    (tmp_path / "labels.csv").write_text("name,label,surface\na.jpg,mask,beige\n")
    with pytest.raises(TrainingError, match="'beige' must be a colour"):
        read_labels(tmp_path)
