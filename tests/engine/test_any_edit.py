"""Any run of changes to an edit, on any photo."""

import json
from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import scenes
from softshadow_plugin.core.arrays import from_floats
from softshadow_plugin.core.colour import ColourSpace
from softshadow_plugin.core.edit import Box, Click, Edit, GivenMask, Kind, MaskStroke, Stroke
from softshadow_plugin.core.maps import resized
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.engine.render.layers import layers
from softshadow_plugin.engine.session import Session
from stand_ins import Darkness

SCENE = scenes.cast(scenes.ground(200, 150), scenes.shadow_mask(200, 150))
share, low, high = st.floats(0, 1), st.floats(0, 0.49), st.floats(0.5, 1)
masks = st.integers(0, 99).map(
    lambda seed: GivenMask(np.random.default_rng(seed).choice(np.uint8([0, 0, 90, 255]), (5, 7)))
)
points = st.lists(st.tuples(st.floats(-0.3, 1.3), st.floats(-0.3, 1.3), share), min_size=1, max_size=2).map(tuple)
strokes = st.builds(
    Stroke, points, st.floats(0, 0.2), share, share, st.sampled_from(Kind), st.none() | st.tuples(share, share)
)
changes = st.one_of(
    st.tuples(st.just("clicks"), st.builds(Click, share, share, st.booleans(), st.sampled_from([1, 4]))),
    st.tuples(st.just("boxes"), st.builds(Box, low, low, high, high)),
    st.tuples(st.just("strokes"), strokes | st.builds(MaskStroke, st.sampled_from([Kind.BLEND, Kind.HEAL]), masks)),
    st.tuples(st.just("delete"), st.sampled_from(["clicks", "boxes", "strokes"])),
    st.tuples(st.just("mask"), st.none() | masks),
    st.tuples(st.sampled_from(["strength", "warmth", "saturation", "softness", "calm"]), share),
    st.tuples(st.sampled_from(["whiten", "switch", "recompute"]), st.booleans()),
)


def changed(edit, name, value):
    if name in ("clicks", "boxes", "strokes"):
        return replace(edit, **{name: (*getattr(edit, name), value)})
    if name == "delete":
        return replace(edit, **{value: getattr(edit, value)[1:]})
    if name == "switch":
        return edit.with_shadow(edit.shadows[-1].id, on=value) if edit.shadows else edit
    return edit.recomputed() if name == "recompute" else replace(edit, **{name: value})


@settings(max_examples=30)
@given(
    st.sampled_from([(1, 1), (3, 2), (2, 1400), (1283, 9), (150, 200), (610, 620)]),
    st.sampled_from([1, 3]),
    st.sampled_from([np.uint8, np.uint16, np.float32]),
    st.booleans(),
    st.lists(changes, min_size=1, max_size=5),
)
def test_every_edit_renders_and_renders_the_same_once_saved(shape, channels, dtype, alpha, steps):
    pixels = from_floats(np.ascontiguousarray(resized(SCENE, shape)[..., :channels]), dtype)
    clear = from_floats(resized(np.float32([[0, 1], [1, 1]]), shape), dtype) if alpha else None
    photo = Photo(pixels, clear, ColourSpace(None, channels))
    session, edit = Session(photo, Darkness(56, offset=0.05)), Edit()
    for step in steps:
        edit = changed(edit, *step)
        assert session.relight(edit, draft=True).preview().shape == session.reduction.pixels.shape
        edit = (relight := session.relight(edit)).edit
    result = relight.render()
    assert (result.shape, result.dtype, relight.mask().shape) == (pixels.shape, pixels.dtype, shape)
    assert np.isfinite(result).all() and np.isfinite(layers(relight).light).all() and 0 <= relight.confidence <= 1
    assert len({shadow.id for shadow in edit.shadows}) == len(edit.shadows)
    saved = Edit.from_dict(json.loads(json.dumps(edit.to_dict())))
    assert np.array_equal(Session(photo, None).relight(saved).render(), result)
