"""Which shadows go, in an album and in a photo by itself, and what saved edits give."""

import json

import numpy as np
import pytest
from PIL import Image

from album.stand_in import DOUBTFUL, LIT, SCENE, SHADOW, level, put, save_edit, tag
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.files import read_photo
from softshadow_plugin.core.sidecar import keep_original, write_sidecar
from softshadow_plugin.engine.album import Options, Review, Status, recipe, run_album


def no_networks():
    raise AssertionError("the networks were loaded")


def test_an_album_removes_what_spoils_and_lists_other_shadows(photos, out, command):
    for name, shade in (("hand", SHADOW), ("lit", LIT), ("tree", SCENE)):
        put(photos / f"{name}.png", shade)
    for _ in range(2):
        code, stdout, stderr = command(photos, "-o", out, "--json", "--report")
        assert code == 0 and [each["review"] for each in json.loads(stdout)["photos"]] == [
            None,
            None,
            "other_shadows",
        ]
        assert "tree.png: has other clear shadows" in stderr and "1 to review" in stderr
    assert (out / "tree.png").read_bytes() == (photos / "tree.png").read_bytes()
    assert "Other shadows <b>1" in (out / "softshadow-report.html").read_text("utf-8")
    assert "to review" not in command(photos, "-o", out, "--shadows", "all")[2] and level(out / "tree.png") > LIT


def test_a_photo_by_itself_is_a_request(tmp_path, photos, out, command):
    tree = put(photos / "tree.png", SCENE)
    assert command(tree, "-o", tmp_path / "alone.png")[::2] == (0, "") and level(tmp_path / "alone.png") > LIT
    command(photos, "-o", out)
    assert command(tree, "-o", out / "tree.png")[0] == 0
    assert "to review" not in command(photos, "-o", out)[2] and level(out / "tree.png") > LIT


def test_strength_goes_past_1(photos, out, run):
    put(photos / "a.png")
    run()
    whole = level(out / "a.png")
    run(strength=1.5)
    assert level(out / "a.png") > whole + 20


def test_edits_corrections_and_kept_originals_need_no_networks(photos, out, run, monkeypatch):
    shown = save_edit(put(photos / "edited.png", SCENE), Edit(strength=0.3))
    keep_original(put(photos / "kept.png"))
    run([put(photos / "corrected.png", seed=1)], strength=0.5)
    corrected = read_photo(out / "corrected.png").pixels
    tag(photos / "edited.png")
    for version in (50, 51):
        monkeypatch.setattr(recipe, "ENGINE_VERSION", version)
        album = run_album([photos], out, no_networks, Options(strip_metadata=True, report=True, save_mask=True))
        assert not any(each.up_to_date or each.review or each.error for each in album.outcomes)
        assert np.array_equal(read_photo(out / "edited.png").pixels, shown)
        assert np.array_equal(read_photo(out / "corrected.png").pixels, corrected)
        assert level(out / "kept.png") == level(photos / "kept.png")


def test_an_edit_without_a_result_is_listed_until_it_is_saved_again(photos, out, run, monkeypatch):
    write_sidecar(put(photos / "a.png"), Edit(strength=0.5))
    assert run().outcomes[0].review == Review.OLD_EDIT
    assert run(save_mask=True).outcomes[0].up_to_date and (out / "a.mask.png").exists()
    monkeypatch.setattr(recipe, "ENGINE_VERSION", 50)
    (outcome,) = run(strength=1).outcomes
    assert (outcome.review, outcome.up_to_date) == (Review.OLD_EDIT, True) and level(out / "a.png") < 110
    save_edit(photos / "a.png", Edit())
    assert run().outcomes[0].review is None and level(out / "a.png") > 120


def test_whitening_reaches_pages_with_no_shadow(photos, out, run):
    put(photos / "page.png", LIT)
    run()
    assert run(whiten=True).outcomes[0].status == Status.REMOVED and level(out / "page.png") > 230


@pytest.mark.parametrize("tool", ["--blend", "--heal"])
def test_a_repair_works_where_its_picture_is_white(tmp_path, photos, out, command, tool):
    pixels, where = np.array(Image.open(put(photos / "a.png", LIT, (128, 128)))), np.zeros((128, 128), np.uint8)
    pixels[60:68, 60:68] -= 25
    where[56:72, 56:72] = 255
    Image.fromarray(pixels).save(photos / "a.png")
    Image.fromarray(where).save(mask := tmp_path / "where.png")
    assert command(photos, "-o", out, tool, mask)[0] == 0
    result = read_photo(out / "a.png").pixels
    assert result[61:67, 61:67].mean() > LIT - 8 and np.array_equal(result[:40], pixels[:40])
    assert "original" in command(photos / "a.png", "-o", mask, tool, mask, "--overwrite")[2]


def test_a_photo_with_nothing_to_whiten_says_so(photos, run):
    Image.new("RGB", (64, 64), (255, 255, 20)).save(photos / "a.png")
    assert "to whiten" in run(whiten=True).outcomes[0].notes[0]


def test_in_the_app_a_saved_edit_wins_over_the_albums_settings(photos, out, run):
    shown = save_edit(put(photos / "edited.png"), Edit(strength=0.3))
    run([put(photos / "plain.png")], strength=0.1, saved_edits_win=True)
    run(strength=1.5, saved_edits_win=True)
    assert np.array_equal(read_photo(out / "edited.png").pixels, shown) and level(out / "plain.png") > 150
    assert [outcome.up_to_date for outcome in run(saved_edits_win=True).outcomes] == [True, False]


def test_a_doubtful_page_is_whitened_and_none_is_said_to_have_lost_a_shadow(photos, out, command):
    put(photos / "clear.png", LIT)
    page = np.array(Image.open(put(photos / "doubtful.png", LIT)))
    page[:24, :24] -= LIT - DOUBTFUL
    Image.fromarray(page).save(photos / "doubtful.png")
    stderr = command(photos, "-o", out, "--whiten")[2]
    assert "doubtful.png: doubtful, so only whitened" in stderr and stderr.endswith("1 doubtful, 1 only whitened\n")
    command(photos / "doubtful.png", "-o", out / "alone.png", "--whiten", "--strength", "0")
    whitened = read_photo(out / "doubtful.png").pixels
    assert whitened[:, -8:].mean() > 230 and np.array_equal(whitened, read_photo(out / "alone.png").pixels)
    assert "doubtful, so only whitened" in command(photos, "-o", out, "--whiten")[2]
