import numpy as np
import pytest

import scenes
from scenes import LIT, SHADOWS, around
from softshadow_plugin.core import icc
from softshadow_plugin.core.colour import ColourSpace
from softshadow_plugin.core.edit import Box, Click, Edit, GivenMask, Kind, Stroke
from softshadow_plugin.core.errors import Cancelled
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.engine.session import Session

PHOTO, FREE = scenes.pair()
LEFT, RIGHT = SHADOWS


@pytest.fixture(scope="module")
def session(networks):
    return Session(Photo(PHOTO), networks)


class Scaled:
    """Networks whose masks are multiplied by a function of the prompts' labels."""

    def __init__(self, networks, factor):
        self._networks, self._factor = networks, factor

    def __getattr__(self, name):
        return getattr(self._networks, name)

    def soft_masks(self, features, points, labels):
        return self._networks.soft_masks(features, points, labels) * np.float32(self._factor(labels))


@pytest.fixture(scope="module")
def blind(networks):
    """A session whose masker finds nothing unless it is clicked or given a box."""
    return Session(Photo(PHOTO), Scaled(networks, lambda labels: (labels > 0).any()))


def gone(result, at):
    return np.abs(around(result, at).astype(float) - around(FREE, at)).mean() < 14


def untouched(result, at, share=0.03):
    return np.array_equal(around(result, at, share), around(PHOTO, at, share))


def dab(at, radius=0.1, **options):
    return Stroke(((*at, 1),), radius, hardness=0.9, **options)


def test_both_shadows_go_and_lit_ground_is_bit_identical(session):
    relight = session.relight()
    result = relight.render()
    assert gone(result, LEFT)
    assert gone(result, RIGHT)
    assert untouched(result, LIT)
    assert (result >= PHOTO).all()
    assert not relight.doubtful


def test_a_photo_without_shadow_is_unchanged(networks):
    relight = Session(Photo(FREE), networks).relight()
    assert relight.unchanged
    assert np.array_equal(relight.render(), FREE)


def test_a_grey_smudge_is_left_alone_until_it_is_clicked(networks):
    session = Session(Photo(PHOTO), Scaled(networks, lambda _: 0.7))
    assert session.relight().unchanged
    assert gone(session.relight(Edit(clicks=(Click(*LEFT),))).render(), LEFT)


def test_a_keep_click_protects_its_whole_shadow_and_no_other(session):
    result = session.relight(Edit(clicks=(Click(*LEFT, keep=True),))).render()
    assert np.array_equal(result[:, :300], PHOTO[:, :300])
    assert gone(result, RIGHT)


def test_a_click_adds_its_shadow_and_no_other(blind):
    assert blind.relight().unchanged
    result = blind.relight(Edit(clicks=(Click(*LEFT),))).render()
    assert gone(result, LEFT)
    assert untouched(result, RIGHT)


def test_more_clicks_than_prompt_slots_all_count(session):
    clicks = (*(Click(RIGHT[0] + i / 100, RIGHT[1]) for i in range(7)), Click(*LEFT, keep=True))
    result = session.relight(Edit(clicks=clicks)).render()
    assert gone(result, RIGHT)
    assert untouched(result, LEFT)


def test_a_photo_that_is_tagged_as_srgb_is_relit_as_an_untagged_one(session, networks):
    tagged = Photo(PHOTO, None, ColourSpace(icc.make_profile("sRGB", icc.SRGB_CURVE, icc.SRGB_MATRIX)))
    assert np.array_equal(Session(tagged, networks).relight().render(), session.relight().render())


def test_a_box_confines_the_work_to_the_pixel(session):
    result = session.relight(Edit().with_prompts((640, 480), boxes=[(401, 0, 640, 333)])).render()
    changed = (result != PHOTO).any(2)
    assert not changed[:, :401].any()
    assert not changed[333:].any()
    assert changed[332, 470]
    assert changed[300, 401]


def test_a_click_outside_a_box_finishes_the_shadow_that_it_cut_off(session):
    boxed = Edit(boxes=(Box(0.5, 0, 1, RIGHT[1] - 0.06),))
    assert untouched(session.relight(boxed).render(), RIGHT)
    assert gone(session.relight(Edit(boxes=boxed.boxes, clicks=(Click(*RIGHT),))).render(), RIGHT)


def test_a_box_finds_a_shadow_that_was_missed(blind):
    assert gone(blind.relight(Edit(boxes=(Box(0.02, 0.05, 0.52, 0.75),))).render(), LEFT)


def test_a_rough_mask_is_enough_and_its_lit_part_stays(session):
    rough = np.zeros((48, 64), np.uint8)
    rough[:, :32] = 255
    result = session.relight(Edit(mask=GivenMask(rough))).render()
    assert gone(result, LEFT)
    assert untouched(result, RIGHT)
    assert untouched(result, (0.1, 0.9))


def test_a_traced_mask_is_taken_as_the_shadow(blind):
    traced = np.rint(255 * scenes.shadow_mask(640, 480, centres=[RIGHT])).astype(np.uint8)
    assert gone(blind.relight(Edit(mask=GivenMask(traced))).render(), RIGHT)


def test_a_saved_mask_gives_the_same_result_again(session):
    first = session.relight()
    again = session.relight(Edit(mask=GivenMask(first.mask())))
    assert np.abs(again.render().astype(int) - first.render()).mean() < 0.3


def test_a_grey_mask_lets_part_of_the_work_through(session):
    half = session.relight(Edit(mask=GivenMask(np.full((48, 64), 128, np.uint8)))).render() - PHOTO
    assert around(half, LEFT).mean() == pytest.approx(
        around(session.relight().render() - PHOTO, LEFT).mean() / 2, rel=0.1
    )


def test_strokes_win_over_prompts_and_over_earlier_strokes(session):
    erased = session.relight(Edit(clicks=(Click(*LEFT),), strokes=(dab(LEFT, kind=Kind.ERASE),))).render()
    assert untouched(erased, LEFT)
    assert gone(erased, RIGHT)
    against = {"clicks": (Click(*LEFT, keep=True),), "boxes": (Box(0.6, 0, 1, 1),)}
    painted = session.relight(Edit(**against, strokes=(dab(LEFT, kind=Kind.ERASE), dab(LEFT, 0.16)))).render()
    assert around(painted, LEFT).mean() > 1.4 * around(PHOTO, LEFT).mean()


def test_a_sloppy_stroke_removes_its_shadow_and_spares_the_lit_ground(blind):
    result = blind.relight(Edit(strokes=(Stroke(((*LEFT, 1), (0.27, 0.95, 1)), 0.2, hardness=0.9),))).render()
    assert gone(result, LEFT)
    assert gone(result, (0.27, 0.85))


def test_strength_mixes_stored_values_as_opacity_does(session):
    whole = session.relight().render().astype(float)
    assert np.abs(session.relight(Edit(strength=0.3)).render() - (0.7 * PHOTO + 0.3 * whole)).max() <= 0.51
    assert np.array_equal(session.relight(Edit(strength=0)).render(), PHOTO)


def test_warmth_and_tint_colour_only_the_relit_area(session):
    plain = around(session.relight().render(), LEFT).mean((0, 1))
    for edit, signs in ((Edit(warmth=0.5), [1, 0, -1]), (Edit(tint=0.5), [1, -1, 1])):
        result = session.relight(edit).render()
        assert np.sign(np.round(around(result, LEFT).mean((0, 1)) - plain)).tolist() == signs
        assert untouched(result, LIT)


def test_an_edit_gives_the_same_result_whatever_came_before(session, networks):
    edit = Edit(clicks=(Click(*RIGHT),), strokes=(dab(LIT), dab(LEFT, kind=Kind.ERASE)), softness=0.2, warmth=0.1)
    session.relight(Edit(strokes=(dab(RIGHT), dab(LIT), dab(LEFT))))
    assert np.array_equal(session.relight(edit).render(), Session(Photo(PHOTO), networks).relight(edit).render())


def test_one_edit_fits_the_photo_at_another_resolution(networks):
    large, free = scenes.pair(1920, 1440)
    result = Session(Photo(large), networks).relight(Edit(clicks=(Click(*LEFT, keep=True),))).render()
    assert np.array_equal(around(result, LEFT), around(large, LEFT))
    assert np.abs(around(result, RIGHT).astype(float) - around(free, RIGHT)).mean() < 14


def test_cancelled_work_stops_and_the_session_goes_on(session):
    job = Job()
    job.cancel()
    with pytest.raises(Cancelled):
        session.relight(Edit(clicks=(Click(0.3, 0.4),)), job)
    with pytest.raises(Cancelled):
        session.relight().render(job=job)
    assert gone(session.relight(Edit(clicks=(Click(0.3, 0.4),))).render(), LEFT)
