"""What is an original, what is our own output, and what is someone's work."""

import os
import shutil

import numpy as np
import pytest
from PIL import Image, ImageEnhance

import scenes
from album.stand_in import DOUBTFUL, LIT, SHADOW, level, listing, located, put, retouch, tag
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.files import read_photo
from softshadow_plugin.core.identity import Identity
from softshadow_plugin.core.sidecar import read_sidecar, sidecar_path, write_sidecar
from softshadow_plugin.engine.album import Status

CORRECTION = ("--strength", "0.5", "--click", "9,9")


@pytest.mark.parametrize("options", [{}, {"overwrite": True}, {"format": "png", "save_mask": True}])
def test_a_wiped_card_does_not_replace_the_first_ones_results(photos, out, run, options):
    put(photos / "IMG_1.JPG")
    run(**options)
    first = {name: (out / name).read_bytes() for name in listing(out)}
    put(photos / "IMG_1.JPG", seed=1)
    (outcome,) = run(**options).outcomes
    assert outcome.output.stem != "IMG_1" and len(listing(out)) == 2 * len(first)
    assert all((out / name).read_bytes() == data for name, data in first.items())
    assert run(**options).outcomes[0].up_to_date
    put(photos / "IMG_1.JPG")
    (again,) = run(**options).outcomes
    assert again.up_to_date and again.output.stem == "IMG_1"


@pytest.mark.parametrize(("change", "moved"), [(tag, False), (retouch, False), (tag, True)])
def test_a_tagged_or_retouched_photo_is_the_same_photo(tmp_path, photos, out, run, change, moved):
    put(photos / "a.png")
    run()
    before = (out / "a.png").read_bytes()
    change(photos / "a.png")
    run([photos.rename(tmp_path / "moved") if moved else photos])
    assert listing(out) == ["a.png"] and (out / "a.png").read_bytes() != before


def test_what_counts_as_the_same_photo(tmp_path):
    def identity(picture, moment=None):
        exif = Image.Exif()
        if moment:
            exif.get_ifd(0x8769)[36867] = moment
        picture.save(tmp_path / "a.jpg", exif=exif, quality=85)
        return Identity.of(read_photo(tmp_path / "a.jpg"))

    def shot(seed=0, centres=scenes.SHADOWS):
        floats = scenes.cast(scenes.ground(640, 480, seed), scenes.shadow_mask(640, 480, centres=centres))
        return Image.fromarray(np.uint8(255 * floats))

    photo, noon, later = shot(), "2020:01:01 12:00:00", "2020:01:01 12:00:01"
    for same in (ImageEnhance.Brightness(photo).enhance(1.1), photo.reduce(2)):
        assert identity(same).resembles(identity(photo))
    for other in (shot(seed=1), shot(centres=scenes.SHADOWS[:1]), Image.merge("RGB", photo.split()[::-1])):
        assert not identity(other).resembles(identity(photo))
    assert identity(photo.convert("L"), noon).resembles(identity(photo, noon))
    assert not identity(shot(seed=1), noon).resembles(identity(photo, noon))
    assert not identity(ImageEnhance.Brightness(photo).enhance(1.01), later).resembles(identity(photo, noon))


@pytest.mark.parametrize(("name", "format"), [("a.jpg", None), ("a.psd", "psd")])
def test_an_original_in_the_output_folder_is_never_replaced(photos, run, name, format):
    put(photos / "a.jpg")
    best = put(photos / "Best" / name, seed=1, format="JPEG").read_bytes()
    assert "this is an original" in run(output=photos / "Best", overwrite=True, format=format).outcomes[0].error
    assert (photos / "Best" / name).read_bytes() == best


def test_nor_is_it_when_the_photos_are_named(photos, run):
    inputs = [put(photos / "a.jpg"), put(photos / "b.jpg")]
    best = put(photos / "Best/a.jpg", seed=1).read_bytes()
    put(photos / "Best/b.jpg", SHADOW + 10)
    album = run(inputs, photos / "Best", overwrite=True)
    assert [outcome.status for outcome in album.outcomes] == [Status.FAILED, Status.REMOVED]
    assert (photos / "Best/a.jpg").read_bytes() == best


def test_only_our_own_outputs_are_passed_over_and_they_are_counted(tmp_path, photos, out, command):
    put(photos / "Trip/day/own.png", seed=1)
    command(*(put(tmp_path / f"{name}.png") for name in ("ours", "rated", "taken")), "-o", photos / "Trip")
    tag(photos / "Trip/rated.png")
    put(photos / "Trip/taken.png", seed=2)
    _, _, stderr = command(photos, "-o", out)
    assert listing(out) == ["Trip/day/own.png", "Trip/taken.png"]
    assert stderr.endswith("2 photos: 2 with shadows removed; passed over 2 earlier results\n")


@pytest.mark.parametrize(
    ("name", "output", "more"),
    [("a.png", "", []), ("a.png", "a.png", []), ("a.png", "a.png", ["--overwrite"]), ("day/a.png", "day", [])],
)
def test_a_correction_stays(photos, out, command, name, output, more):
    put(photos / name, exif=located())
    put(photos / "twin.png", exif=located())
    command(photos, "-o", out)
    assert command(photos / name, "-o", out / output, *CORRECTION, *more)[0] == 0
    corrected = level(out / name)
    assert SHADOW + 20 < corrected < level(out / "twin.png") - 20
    assert "2 already up to date" in command(photos, "-o", out)[2]
    for options in (["--strength", "0.9"], ["--overwrite"], ["--strip-metadata"], ["--format", "tiff"]):
        assert command(photos, "-o", out, *options)[0] == 0
        assert level(out / name) == corrected != level(out / "twin.png")
    assert level((out / name).with_suffix(".tif")) == corrected
    command(photos / name, "-o", (out / name).parent, "--overwrite")
    command(photos, "-o", out)
    assert level(out / name) == level(out / "twin.png")


def test_a_correction_follows_its_photo(tmp_path, photos, out, run):
    put(photos / "a.png")
    put(photos / "doubtful.png", DOUBTFUL)
    run()
    run([photos / "a.png"], strength=0.5)
    run([photos / "doubtful.png"], include_doubtful=True)
    tag((photos / "a.png").rename(photos / "b.png"))
    run([photos.rename(tmp_path / "moved")], strip_metadata=True)
    assert level(out / "b.png") == level(out / "a.png") < 110 and level(out / "doubtful.png") > DOUBTFUL + 20


@pytest.mark.parametrize("tagged", [False, True])
def test_renumbered_photos_keep_their_corrections_and_can_be_stripped(photos, out, run, tagged):
    for number in (1, 2):
        put(photos / f"{number}.png", seed=number, exif=located())
    run()
    run([photos / "2.png"], strength=0.5)
    corrected = level(out / "2.png")
    (photos / "2.png").rename(photos / "3.png")
    (photos / "1.png").rename(photos / "2.png")
    if tagged:
        tag(photos / "3.png")
    album = run(strip_metadata=True)
    assert level(album.outcomes[0].output) > corrected + 20 and level(album.outcomes[1].output) == corrected
    assert not album.exposed and len(listing(out)) == 2


def test_an_edit_saved_after_a_correction_needs_consent(photos, out, run):
    run([put(photos / "a.png")], strength=0.5)
    write_sidecar(photos / "a.png", Edit(strength=0))
    assert run().outcomes[0].in_the_way and level(out / "a.png") > SHADOW + 20
    assert run(overwrite=True).outcomes[0].status == Status.UNCHANGED


def test_files_named_by_a_pattern_are_an_album_and_no_correction(photos, out, run):
    inputs = [put(photos / "a.png"), put(photos / "b.png")]
    run(inputs, strength=0.5)
    assert [outcome.up_to_date for outcome in run(inputs).outcomes] == [False, False]


def test_a_result_stays_when_its_edit_is_left_behind_or_it_has_one_of_its_own(tmp_path, photos, out, run):
    write_sidecar(put(photos / "a.png"), Edit(strength=0.5))
    put(photos / "b.png", seed=1)
    run()
    write_sidecar(out / "b.png", Edit())
    before = [(out / name).read_bytes() for name in listing(out)]
    sidecar_path(photos / "a.png").unlink()
    album = run([photos.rename(tmp_path / "moved")], strength=0.9)
    assert [(out / name).read_bytes() for name in listing(out)] == before
    assert "did not move" in album.outcomes[0].notes[0] and "edit of its own" in album.outcomes[1].error


def test_an_edit_applies_to_a_tagged_photo_and_to_no_other(photos, out, run):
    write_sidecar(put(photos / "a.png"), Edit(strength=0.5))
    assert not read_sidecar(tag(photos / "a.png")).photo_changed
    assert run().outcomes[0].edited and level(out / "a.png") < 110
    assert read_sidecar(put(photos / "a.png", seed=1)).photo_changed


def test_results_copies_and_masks_have_their_originals_time(photos, out, run, command):
    for name, shade in (("a.jpg", SHADOW), ("b.jpg", LIT)):
        os.utime(put(photos / name, shade), (1e9, 1e9))
    run(save_mask=True)
    run(format="psd")
    command(photos / "a.jpg", "-o", out / "single.png")
    assert [(out / name).stat().st_mtime for name in listing(out)] == [1e9] * 7


def test_a_copied_album_is_still_ours(tmp_path, photos, out, run):
    put(photos / "a.png")
    run()
    shutil.copytree(out, tmp_path / "disk/out", copy_function=shutil.copyfile)
    assert run(output=tmp_path / "disk/out").outcomes[0].up_to_date
