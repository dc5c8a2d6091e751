"""An album, with its journal and a sidecar, as version 1 of those formats wrote them.

It was made with the stand-in networks: the folder with `--report`, then `corrected.png` with a click and a strength.
"""

import json
import shutil
from pathlib import Path

import pytest

from album.stand_in import level, listing, put, save_edit, tag
from softshadow_plugin.core.digest import fingerprint
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.sidecar import keep_original, read_sidecar, sidecar_path
from softshadow_plugin.engine.album import Review, Status, remembered
from softshadow_plugin.engine.album.journal import JOURNAL_NAME

NAMES = ["corrected.png", "edited.png", "lit.png", "plain.png"]


@pytest.fixture
def photos(tmp_path):
    shutil.copytree(Path(__file__).with_name("version_1"), tmp_path, dirs_exist_ok=True)
    return tmp_path / "Private trip"


def test_automatic_results_are_made_again_and_work_is_listed_for_review(photos, out, run):
    work = [(out / name).read_bytes() for name in NAMES[:2]]
    assert len(remembered([photos], out)) == 4
    for first in (True, False):
        album = run(report=True)
        assert [outcome.review for outcome in album.outcomes] == [Review.OLD_EDIT, Review.OLD_EDIT, None, None]
        assert [outcome.up_to_date for outcome in album.outcomes[2:]] == [not first] * 2
    assert listing(out) == [*NAMES, album.report.name] and [(out / name).read_bytes() for name in NAMES[:2]] == work
    assert b"Private" not in (out / JOURNAL_NAME).read_bytes()
    assert not any(outcome.up_to_date for outcome in run(overwrite=True).outcomes[:2])
    assert level(out / "edited.png") < level(out / "corrected.png") == pytest.approx(level(out / "plain.png"), abs=1)


def test_an_edit_that_is_saved_again_replaces_its_output(photos, out, run):
    save_edit(photos / "edited.png", Edit())
    outcome = run().outcomes[1]
    assert (outcome.review, outcome.up_to_date) == (None, False) and level(out / "edited.png") > 120


def test_its_results_are_told_from_another_photos(photos, out, run):
    first = (out / "lit.png").read_bytes()
    put(photos / "lit.png", seed=9)
    tag(photos / "plain.png")
    run()
    assert set(listing(out)) - set(NAMES) == {"lit (2).png", "softshadow-report.html"}
    assert (out / "lit.png").read_bytes() == first and b"five stars" in (out / "plain.png").read_bytes()


def test_its_results_are_passed_over(tmp_path, photos, run):
    album = run([tmp_path], tmp_path / "new", dry_run=True)
    assert (album.total, album.earlier_results) == (4, 5)


def test_stripping_names_the_work_that_it_keeps(photos, out, run):
    album = run(strip_metadata=True, format="webp")
    assert [outcome.review for outcome in album.outcomes] == [Review.OLD_EDIT, Review.OLD_EDIT, None, None]
    assert [path.name for path in album.exposed] == NAMES[:2]
    assert [path.name for path in album.deleted] == [*NAMES[2:], "softshadow-report.html"]


def test_its_sidecar_opens_whole(photos):
    photo = photos / "edited.png"
    saved = read_sidecar(photo)
    assert (saved.photo_changed, saved.edit.strength, saved.edit.clicks[0].x) == (False, 0.4, 0.25)
    keep_original(photo)
    assert read_sidecar(photo).edit == saved.edit and not read_sidecar(photo).photo_changed


@pytest.mark.parametrize("witness", ["backup", "journal"])
def test_its_edit_applies_to_a_tagged_photo(tmp_path, photos, out, run, witness):
    if witness == "backup":
        shutil.copy(photos / "edited.png", photos / "edited.png_original")
        shutil.rmtree(out)
    for text in ("four stars", "five stars"):
        tag(photos / "edited.png", text)
        outcome = run(overwrite=True).outcomes[1]
        assert outcome.status == Status.REMOVED and level(outcome.output) < 110


def test_its_edit_applies_to_a_jpeg_that_was_rated_in_place(photos):
    photo, fields = put(photos / "a.jpg"), json.loads(sidecar_path(photos / "edited.png").read_text())
    sidecar_path(photo).write_text(json.dumps(fields | {"photo_sha256": fingerprint(photo)}))
    rating = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"/>'
    assert not read_sidecar(put(photo, xmp=rating)).photo_changed and rating in photo.read_bytes()
    assert read_sidecar(put(photo, seed=1, xmp=rating)).photo_changed
