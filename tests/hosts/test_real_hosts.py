"""The plug-ins and the layered files in the real Krita and GIMP 3, against our flat export."""

import json
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import scenes
from real_hosts import APP_WINDOW, stop_engines, wait_for
from softshadow_plugin.core import icc
from softshadow_plugin.core.arrays import from_floats, to_floats
from softshadow_plugin.core.colour import ColourSpace
from softshadow_plugin.core.edit import Edit, GivenMask, Kind, Stroke
from softshadow_plugin.core.files import read_photo, spaces, write_photo
from softshadow_plugin.core.layered import LAYERED
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.engine.export import save_result
from softshadow_plugin.engine.service.stored import to_text
from softshadow_plugin.engine.session import Session

VERSION_1 = Path(__file__).with_name("version-1")
WIDTH, HEIGHT = 640, 480
LEFT_HALF, RIGHT_HALF = (0, 0, WIDTH // 2, HEIGHT), (WIDTH // 2, 0, WIDTH // 2, HEIGHT)
LINEAR = ColourSpace(spaces.profile_for("Linear", (1,), icc.SRGB_PRIMARIES))
KINDS = {
    "8 bits": (np.uint8, ColourSpace()),
    "16 bits": (np.uint16, ColourSpace(spaces.profile_for("Test sRGB", icc.SRGB_CURVE, icc.SRGB_PRIMARIES))),
    "wide gamut": (np.uint16, ColourSpace(spaces.adobe_rgb())),
    "linear": (np.uint16, LINEAR),
    "float": (np.float32, LINEAR),
    "grey": (np.uint8, ColourSpace(None, 1)),
    "grey 16 bits": (np.uint16, ColourSpace(spaces.profile_for("Grey", (2.2,), (), grey=True), 1)),
    "transparent": (np.uint8, ColourSpace()),
}


@pytest.fixture(scope="module")
def session_of(networks, started_hosts):
    @cache
    def make(kind):
        dtype, colour = KINDS[kind]
        srgb = scenes.cast(scenes.ground(WIDTH, HEIGHT), scenes.shadow_mask(WIDTH, HEIGHT))
        srgb[190:194, 170:174] = 0.9  # a highlight in the shadow, which the gain takes past white
        alpha = None
        if kind == "transparent":
            alpha = np.full((HEIGHT, WIDTH), 255, np.uint8)
            alpha[200:230, 120:150], alpha[200:230, 200:230] = 0, 128
        path = next(iter(started_hosts.values())).work / f"{kind}.{'tif' if dtype == np.float32 else 'png'}"
        write_photo(Photo(from_floats(colour.from_srgb(srgb), dtype), alpha, colour), path)
        return Session(read_photo(path), networks)

    return make


@pytest.fixture
def session(host, session_of):
    """The plain photo, open in the host."""
    host.load(session_of("8 bits").photo.source.path)
    return session_of("8 bits")


def flat(session, **settings):
    relight = session.relight(Edit(**settings))
    assert levels(to_floats(relight.render()), to_floats(session.photo.pixels)) > 10, "the model found no shadow"
    return relight.result()


def levels(one, other):
    return 255 * np.abs(one - other).max()


def assert_shows(shown, photo):
    alpha = np.ones(photo.pixels.shape[:2]) if photo.alpha is None else to_floats(photo.alpha)
    assert levels(shown[..., -1], alpha) < 0.01
    assert levels(shown[..., :-1][alpha > 0], to_floats(photo.pixels)[alpha > 0]) <= 2.001


def confined_to(x, y, width, height):
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    mask[y : y + height, x : x + width] = 255
    return GivenMask(mask)


@pytest.mark.parametrize("kind", KINDS)
def test_the_entry_gives_the_flat_result_in_one_undo_step(host, session_of, kind):
    session = session_of(kind)
    host.load(session.photo.source.path)
    before, (photo_layer,) = host.shown(), host.layers()
    assert host.trigger("remove") is None
    assert host.layers() == [photo_layer, {"dodge": True, "opacity": 1, "mask": True}]
    assert_shows(host.shown(), flat(session))
    host.undo()
    assert host.layers() == [photo_layer]
    assert np.array_equal(host.shown(), before)
    host.redo()
    host.set_opacity(1, 0.5)
    assert_shows(host.shown(), flat(session, strength=0.5))


@pytest.mark.parametrize(
    ("format", "kind", "strength"),
    [(format, kind, strength) for format in LAYERED for kind in ("8 bits", "16 bits") for strength in (1, 0.5)]
    + [(format, kind, 0.8) for format in LAYERED for kind in ("grey", "transparent", "wide gamut")]
    + [("psd", "grey 16 bits", 0.8), ("ora", "linear", 0.8)],
)
def test_layered_files_open_with_the_flat_result(host, session_of, format, kind, strength):
    if (host.name, format, kind) == ("gimp", "psd", "wide gamut"):
        pytest.skip("GIMP 3.0 reads the pixels of any RGB PSD as sRGB, whatever its profile")
    path = host.work / f"{kind}-{strength}.{format}"
    save_result(session_of(kind).relight(Edit(strength=strength)), path)
    host.load(path)
    _, layer = host.layers()
    assert (layer["dodge"], layer["mask"]) == (True, format == "psd")
    expected = flat(session_of(kind), strength=strength)
    if format == "ora":
        expected = replace(expected, pixels=expected.colour.to_srgb(to_floats(expected.pixels)))
    assert_shows(host.shown(), expected)


@pytest.mark.parametrize("kind", ["linear half", "linear float"])
def test_a_document_converted_in_the_host(host, session, kind):
    host.convert(kind)
    assert host.trigger("remove") is None
    shown = host.shown()[..., :3]
    srgb = shown if host.name == "gimp" else LINEAR.to_srgb(shown)
    assert 255 * np.abs(srgb - to_floats(flat(session).pixels)).mean() < 1


def test_an_offset_layer_is_relit_whatever_lies_above_it(host, session):
    host.widen_canvas(37, 21, WIDTH + 100, HEIGHT + 50)
    host.add_black_patch(237, 201, 60, 60)
    host.activate(0)
    assert host.trigger("remove") is None
    assert [layer["dodge"] for layer in host.layers()] == [False, True, False]
    shown, expected = host.shown(), flat(session)
    expected.pixels[180:240, 200:260] = 0
    assert_shows(shown[21 : 21 + HEIGHT, 37 : 37 + WIDTH], expected)
    assert shown[..., 3].sum() == WIDTH * HEIGHT


def test_a_lower_layer_is_part_of_the_photo(host, session):
    host.add_black_patch(0, 0, WIDTH, HEIGHT)
    host.set_opacity(1, 0)
    host.activate(1)
    assert host.trigger("remove") is None
    assert [layer["dodge"] for layer in host.layers()] == [False, False, True]
    assert_shows(host.shown(), flat(session))


def test_a_selection_confines_the_work_and_a_second_one_adds_a_layer(host, session):
    host.select(*LEFT_HALF)
    assert host.trigger("remove") is None
    first = host.shown()
    assert_shows(first, flat(session, mask=confined_to(*LEFT_HALF)))
    assert levels(first[:, WIDTH // 2 :, :3], to_floats(session.photo.pixels[:, WIDTH // 2 :])) < 0.01
    host.select(*RIGHT_HALF)
    assert host.trigger("remove") is None
    assert len(host.layers()) == 3
    assert levels(host.shown()[:, : WIDTH // 2], first[:, : WIDTH // 2]) < 0.01


def test_removing_twice_does_not_double_the_light(host, session):
    host.trigger("remove")
    host.activate(0)
    assert host.trigger("remove") is None
    assert len(host.layers()) == 2
    assert_shows(host.shown(), flat(session))


def test_refining_a_saved_document_resumes_the_edit_and_keeps_mask_and_opacity(host, session):
    host.select(*LEFT_HALF)
    host.trigger("remove")
    host.deselect()
    host.set_opacity(1, 0.6)
    host.paint_mask(1, 150, 150, 40, 30)
    host.load(host.save(host.work / "saved"))
    host.paint_mask(1, 150, 200, 40, 30)
    expected = flat(session, mask=confined_to(*LEFT_HALF), strength=0.6)
    for rows in (slice(150, 180), slice(200, 230)):
        expected.pixels[rows, 150:190] = session.photo.pixels[rows, 150:190]
    assert host.refine("Apply") is None
    assert len(host.layers()) == 2
    assert_shows(host.shown(), expected)


def test_replacing_the_layer_is_one_undo_step(host, session):
    host.select(*LEFT_HALF)
    host.trigger("remove")
    host.deselect()
    before = host.shown()
    host.trigger("remove")
    after = host.shown()
    assert_shows(after, flat(session))
    for step, expected in ((host.undo, before), (host.redo, after), (host.undo, before)):
        step()
        assert len(host.layers()) == 2
        assert np.array_equal(host.shown(), expected)


RETOUCHED = {
    "strength": 1.2,
    "strokes": (
        Stroke(((0.2, 0.3, 1), (0.6, 0.1, 1)), 0.04, kind=Kind.DARKEN),
        Stroke(((0.8, 0.6, 1),), 0.1, kind=Kind.LIGHTEN),
    ),
}


@pytest.mark.parametrize("kind", ["8 bits", "linear", "grey", "transparent"])
def test_what_dodge_cannot_carry_is_a_second_layer_in_the_same_undo_step(host, session_of, kind):
    session = session_of(kind)
    host.load(session.photo.source.path)
    host.trigger("remove")
    plain = host.shown()
    host.store(1, to_text(Edit(**RETOUCHED), (WIDTH, HEIGHT), opacity=1))
    for _ in range(2):
        host.activate(len(host.layers()) - 1)
        assert host.trigger("remove") is None
        assert [layer["dodge"] for layer in host.layers()] == [False, True, False]
        assert_shows(host.shown(), flat(session, **RETOUCHED))
    for step, count in ((host.undo, 3), (host.undo, 2), (host.redo, 3), (host.undo, 2)):
        step()
        assert len(host.layers()) == count
    assert np.array_equal(host.shown(), plain)
    assert len(host.stored()) == 1


@pytest.mark.parametrize("kind", ["8 bits", "transparent"])
@pytest.mark.parametrize("format", LAYERED)
def test_layered_files_hold_what_dodge_cannot_carry(host, session_of, format, kind):
    save_result(session_of(kind).relight(Edit(**RETOUCHED)), host.work / f"retouched {kind}.{format}")
    host.load(host.work / f"retouched {kind}.{format}")
    assert [layer["dodge"] for layer in host.layers()] == [False, True, False]
    assert_shows(host.shown(), flat(session_of(kind), **RETOUCHED))


def test_a_document_of_version_1_opens_whole(host):
    path = Path(shutil.copy(VERSION_1 / f"document.{'xcf' if host.name == 'gimp' else 'kra'}", host.work))
    host.load(path)
    edits = [Edit.from_dict(json.loads(text)["edit"]) for text in host.stored()]
    (before,) = (edit for edit in edits if edit.strength < 1)  # Krita also kept those of replaced layers
    assert before.clicks and before.boxes and before.strokes and before.warmth
    host.activate(1)
    assert host.trigger("remove") is None
    assert len(host.layers()) == 2
    after = Edit.from_dict(json.loads(max(host.stored(), key=len))["edit"])
    assert after.holds_result
    assert after.strength == pytest.approx(0.8, abs=0.003)
    assert replace(after.without_result(), strength=before.strength) == before


def test_cancel_in_the_app_changes_nothing(host, session):
    assert host.refine("Cancel") is None
    assert len(host.layers()) == 1
    assert not list((host.spool / "calls").iterdir())


def test_an_unsupported_document_gets_a_plain_message(host, session):
    host.convert("unsupported")
    assert "RGB" in host.trigger("remove")
    assert len(host.layers()) == 1


def test_a_photo_without_shadow_gets_no_layer(host, session):
    write_photo(replace(session.photo, pixels=np.full((90, 120, 3), 200, np.uint8)), host.work / "plain.png")
    host.load(host.work / "plain.png")
    message = host.trigger("remove")
    assert len(host.layers()) == 1
    if host.name == "krita":
        assert "No shadow" in message
    else:
        assert host.script(1) is None  # a driver cannot read GIMP's messages, but a script is told too


@pytest.mark.parametrize("host", ["gimp"], indirect=True)
def test_the_gimp_procedure_takes_a_strength_and_returns_the_layer(host, session):
    assert host.script(0.5) == "Remove Shadow"
    assert_shows(host.shown(), flat(session, strength=0.5))


@pytest.mark.parametrize("host", ["krita"], indirect=True)
def test_krita_replaces_a_killed_engine_and_can_cancel(host, session):
    stop_engines(host.spool)
    assert host.trigger_and_cancel("refine") is None
    assert len(host.layers()) == 1
    wait_for(lambda: not host.windows(APP_WINDOW))
    assert host.trigger("remove") is None
    assert_shows(host.shown(), flat(session))
