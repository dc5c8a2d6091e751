import json
from dataclasses import astuple

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import scenes
from softshadow_plugin.cli.main import main
from softshadow_plugin.core.edit import SCOPES, Edit
from softshadow_training.evaluation.detection import heart
from softshadow_training.evaluation.evaluate import evaluate
from softshadow_training.evaluation.outlined import Outlined
from softshadow_training.evaluation.sets import read_set
from softshadow_training.evaluation.table import table

PHOTO, FREE = scenes.pair()
SOFT = scenes.shadow_mask(640, 480)
LEFT = scenes.shadow_mask(640, 480, centres=scenes.SHADOWS[:1])
HEADER = "name,group,split,label,top,bottom\n"


def painted(spoiling, every, unknown=0 * SOFT):
    return np.uint8(np.dstack([spoiling, every, unknown]) > 0.5) * 255


def floats(pixels):
    return pixels / np.float32(255)


@pytest.fixture
def folder(tmp_path):
    """A screenshot with bars, stored on its side, and two photos with no shadow."""
    for name in ("photos", "masks"):
        (tmp_path / name).mkdir()
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(np.pad(PHOTO, ((120, 200), (0, 0), (0, 0))))).save(tmp_path / "photos/a.png", exif=exif)
    Image.fromarray(painted(SOFT, SOFT)[::2, ::2]).save(tmp_path / "masks/a.png")
    Image.fromarray(FREE).save(tmp_path / "photos/b.png")
    Image.fromarray(FREE).save(tmp_path / "photos/c.png")
    rows = "a.png,phone,dev,mask,0.15,0.75\nb.png,shop,dev,none\nc.png,shop,dev,minor\nabsent.png,shop,train,none\n"
    (tmp_path / "labels.csv").write_text(HEADER + rows)
    return tmp_path


def test_either_answer_is_found_and_unknown_areas_do_not_count():
    assert Outlined(painted(LEFT, SOFT)).overlap(LEFT) == Outlined(painted(LEFT, SOFT)).overlap(SOFT) == 1
    assert Outlined(painted(LEFT, LEFT)).overlap(SOFT) == pytest.approx(0.5, abs=0.02)
    assert Outlined(painted(LEFT, LEFT, SOFT - LEFT)).overlap(SOFT) == 1


@pytest.mark.parametrize(("left", "gone"), [(0, True), (0.1, True), (0.5, False), (1, False), (-0.5, False)])
def test_a_shadow_is_gone_when_under_a_fifth_of_its_step_is_left(left, gone):
    result = (floats(FREE) + left * (floats(PHOTO) - floats(FREE))).clip(0, 1)
    assert Outlined(painted(SOFT, SOFT)).gone(floats(PHOTO), result) == gone


def test_a_shadow_with_no_edge_to_judge_is_not_gone():
    assert not Outlined(painted(SOFT, SOFT, 1 - SOFT)).gone(floats(PHOTO), floats(FREE))


@pytest.mark.parametrize("contrast", [0.2, 1, 2])
def test_texture_tells_a_smeared_or_harsh_result_that_is_gone(contrast):
    smooth = cv2.GaussianBlur(floats(FREE), (0, 0), 8)
    result = (smooth + (floats(FREE) - smooth) * (1 + (contrast - 1) * SOFT[..., None])).clip(0, 1)
    outlined = Outlined(painted(SOFT, SOFT))
    assert outlined.gone(floats(PHOTO), result)
    assert outlined.texture(result) == pytest.approx(contrast, abs=0.1)


@given(st.integers(0, 39), st.integers(0, 19), st.integers(1, 40), st.integers(1, 20))
def test_the_box_is_a_tenth_too_large_and_the_click_is_inside(x, y, width, height):
    mask = np.zeros((20, 40, 3), np.uint8)
    mask[y : y + height, x : x + width, 1] = 255
    outlined = Outlined(mask)
    loose = np.clip([x / 40 - 0.1, y / 20 - 0.1, (x + width) / 40 + 0.1, (y + height) / 20 + 0.1], 0, 1)
    assert astuple(outlined.loose_box())[:4] == pytest.approx(loose)
    across, down = heart(outlined.shadow)
    assert mask[int(down * 20), int(across * 40), 1]


def test_a_labelled_set_is_scored_by_group(folder, capsys, networks):
    assert main(["evaluate", str(folder), "--json", "--sheet", str(folder / "sheet.jpg")]) == 0
    report = json.loads(capsys.readouterr().out)
    phone, shop = (report["groups"][name]["means"] for name in ("phone", "shop"))
    assert [phone[key] for key in ("found", "gone", "box/found", "click/found", "album/listed/gone")] == [1, 1, 1, 1, 0]
    assert 0.6 < phone["texture"] < 1.3
    assert [shop[key] for key in ("none/left_alone", "none/album/left_alone", "minor/album/left_alone")] == [1, 1, 1]
    assert report["counts"]["found"] == 1
    assert list(report["pictures"]) == ["a.png", "b.png", "c.png"]


def test_a_shadow_labelled_none_is_not_left_alone_and_is_encoded_once(folder, networks, monkeypatch):
    (folder / "labels.csv").write_text(HEADER + "a.png,phone,dev,none,0.15,0.75\n")
    encoded, encode = [], networks.encode
    monkeypatch.setattr(networks, "encode", lambda photo: encoded.append(photo.tobytes()) or encode(photo))
    lines = table(evaluate(read_set(folder), networks)).splitlines()
    assert " ".join(lines[-1].split()) == "Left alone by itself: none 0.0% (1) 0.0% (1)"
    assert len(encoded) == len(set(encoded)) > 0


def test_a_shadow_that_does_not_spoil_stays_in_an_album_unless_all_are_asked_for(folder, networks, monkeypatch):
    soft_masks = networks.soft_masks
    monkeypatch.setattr(networks, "soft_masks", lambda *args: soft_masks(*args)[-1] * np.float32([[[0]], [[1]]]))
    (folder / "labels.csv").write_text(HEADER + "a.png,,dev,mask,0.15,0.75\na.png,,dev,none,0.15,0.75\n")
    spoiling, every = (evaluate(read_set(folder), networks, edit=Edit(scope=scope)).means for scope in SCOPES)
    assert [spoiling[key] for key in ("gone", "album/listed/not_gone", "none/album/left_alone")] == [1, 1, 1]
    assert spoiling["none/left_alone"] == every["none/album/left_alone"] == every["album/listed/gone"] == 0


def test_thinning_keeps_every_label_of_every_group(folder):
    assert len(read_set(folder, every=10)) == 3


@pytest.mark.parametrize(
    ("mask", "options", "message"),
    [
        (None, ["--split", "test"], "--split can be: dev, train"),
        (None, ["--split", "train"], "absent.png: it is missing"),
        (painted(SOFT, SOFT)[:300], [], "a.png: it does not have the shape"),
        (painted(SOFT, SOFT)[..., 0], [], "a.png: it must be in colour"),
        (painted(SOFT, SOFT) * 0, [], "a.png: it marks no shadow"),
    ],
)
def test_faults_in_a_labelled_set_are_named(folder, capsys, networks, mask, options, message):
    if mask is not None:
        Image.fromarray(mask).save(folder / "masks/a.png")
    assert main(["evaluate", str(folder), "--sheet", str(folder / "sheet.jpg"), *options])
    assert message in capsys.readouterr().err
