"""Which files are found, and where their results go."""

import os
import sys
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from album.stand_in import DOUBTFUL, LIT, SHADOW, level, listing, put
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.sidecar import keep_original, keeps_original, read_sidecar, sidecar_path, write_sidecar
from softshadow_plugin.engine.album import Options, Status
from softshadow_plugin.engine.album.naming import album_tasks


def test_the_tree_is_mirrored_without_hidden_files_and_non_photos(photos, out, run):
    kept = ["2019/trip/b.JPG", "a.jpg", "a.png", "影 [1] %d/-c.tif"]
    for name in [*kept, ".hidden.jpg", "._a.jpg", ".cache/d.jpg", "@eaDir/e.jpg"]:
        put(photos / name)
    (photos / "desktop.ini").touch()
    album = run()
    assert listing(out) == kept and (album.skipped, album.hidden) == (1, 3)
    assert all(level(out / name) > SHADOW + 40 for name in kept)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid these names")
def test_any_name(photos, out, run):
    names = [os.fsdecode(b"caf\xe9.jpg"), "two\nlines.jpg", "x" * 251 + ".jpg"]
    for name in names:
        put(photos / name)
    assert run(format="webp", save_mask=True, report=True).counts == {Status.REMOVED: 3}
    assert len(listing(out)) == 7
    assert all(outcome.up_to_date for outcome in run(format="webp", save_mask=True).outcomes)


def test_names_are_kept_apart_when_converting(photos, out, run):
    for name in ("a.jpg", "a.png", "b.jpg", "c.jpg", "c.tif"):
        put(photos / name)
    run(format="png", save_mask=True)
    results = ["a.jpg.png", "a.png", "b.png", "c.jpg.png", "c.tif.png"]
    assert listing(out) == sorted([*results, *(name[:-3] + "mask.png" for name in results)])


names = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "d/", "D/", "a.png/"]),
    st.sampled_from(["a", "A", "a.jpg", "a.mask", "a (2)", "\xe9", "e\u0301"]),
    st.sampled_from([".jpg", ".JPG", ".png", ".bmp", ".dng", ".tif"]),
)


@given(st.sets(names, min_size=1, max_size=25), st.sampled_from([None, "png", "jpg"]))
def test_no_two_outputs_meet_on_any_disk(places, format):
    found = [(Path("in", place), Path(place)) for place in sorted(places)]
    tasks = album_tasks(found, Path("out"), Options(format=format, save_mask=True))
    paths = [path for task in tasks for path in {task.result, task.copy, task.mask}]
    paths += {parent for path in paths for parent in path.parents if parent.name != "D"}
    assert len({unicodedata.normalize("NFD", str(path)).lower() for path in paths}) == len(paths)


def test_a_new_photo_does_not_take_an_earlier_results_name(photos, out, run):
    put(photos / "a.jpg")
    run(format="png")
    first = (out / "a.png").read_bytes()
    put(photos / "a.png", LIT)
    run(format="png")
    assert listing(out) == ["a (2).png", "a.png"] and (out / "a.png").read_bytes() == first


def test_two_cards_with_the_same_names_go_into_one_folder(tmp_path, out, run):
    run([put(tmp_path / "one/IMG_1.jpg").parent])
    run([put(tmp_path / "two/IMG_1.jpg", LIT).parent])
    assert listing(out) == ["IMG_1 (2).jpg", "IMG_1.jpg"] and level(out / "IMG_1.jpg") < LIT - 20


def test_several_inputs(tmp_path, out, run):
    (tmp_path / "notes.txt").touch()
    inputs = [put(tmp_path / "x/a.jpg"), put(tmp_path / "y/a.jpg"), put(tmp_path / "z/b.jpg").parent]
    album = run([*inputs, inputs[0], tmp_path / "notes.txt", tmp_path / "gone"])
    assert listing(out) == ["a (2).jpg", "a.jpg", "z/b.jpg"]
    assert album.outcomes[-1].error.endswith("gone: no such file") and album.skipped == 1


def test_link_loops_and_an_output_inside_the_input(tmp_path, photos, run):
    put(photos / "real/a.jpg")
    put(tmp_path / "beside.jpg")
    put(tmp_path / "elsewhere/b.jpg")
    for name, target in {
        "real/loop": photos,
        "up": tmp_path,
        "alias": "real",
        "self": "self",
        "far": "../elsewhere",
    }.items():
        (photos / name).symlink_to(target)
    for output in ("done", "done", "other"):
        run(output=photos / output)
        assert listing(photos / output) == ["far/b.jpg", "real/a.jpg"]


def test_originals_are_never_replaced(tmp_path, photos, out, run):
    original = put(photos / "a.jpg").read_bytes()
    with pytest.raises(PhotoError, match="originals"):
        run(output=photos, overwrite=True)
    put(photos / "in/a.jpg", LIT)
    assert "original" in run(output=tmp_path, overwrite=True).outcomes[1].error
    out.mkdir()
    (out / "a.jpg").symlink_to(photos / "a.jpg")
    assert "original" in run(overwrite=True).outcomes[0].error
    assert (photos / "a.jpg").read_bytes() == original


def test_lit_and_doubtful_photos_are_copied_byte_for_byte(photos, out, run):
    sources = [put(photos / "a.jpg", DOUBTFUL), put(photos / "b.bmp", LIT), put(photos / "c.jpg", LIT)]
    assert [outcome.status for outcome in run().outcomes] == [Status.DOUBTFUL, Status.UNCHANGED, Status.UNCHANGED]
    assert all((out / source.name).read_bytes() == source.read_bytes() for source in sources)
    run(format="png")
    assert Image.open(out / "a.png").tobytes() == Image.open(sources[0]).tobytes()
    assert run(include_doubtful=True).outcomes[0].status == Status.REMOVED and level(out / "a.jpg") > DOUBTFUL + 20


def test_a_format_that_is_not_written_becomes_lossless_and_says_so(photos, run):
    put(photos / "a.bmp")
    (outcome,) = run().outcomes
    assert Image.open(outcome.output).format == "PNG" and outcome.output.name == "a.png"
    assert "lossless PNG" in outcome.notes[0] and run().outcomes[0].notes == outcome.notes


def test_stripping_also_reaches_photos_with_no_shadow(photos, out, run):
    exif = Image.Exif()
    exif[315] = "a private name"
    for name, shade in (("a.jpg", SHADOW), ("b.jpg", LIT), ("c.jpg", DOUBTFUL)):
        put(photos / name, shade, exif=exif)
    run(strip_metadata=True)
    assert [b"private" in path.read_bytes() for path in out.glob("*.jpg")] == [False] * 3


def test_sidecars_are_honoured(photos, out, run):
    write_sidecar(put(photos / "a.png"), Edit(strength=0))
    write_sidecar(put(photos / "b.png", DOUBTFUL), Edit(strength=0.9))
    write_sidecar(put(photos / "c.png"), Edit())
    put(photos / "c.png", LIT)
    album = run()
    assert [outcome.status for outcome in album.outcomes] == [Status.UNCHANGED, Status.REMOVED, Status.FAILED]
    assert "has changed since" in album.outcomes[2].error and album.skipped == 0


def test_photos_come_in_natural_order(photos, run):
    names = ["IMG_1.jpg", "img_2.jpg", "IMG_10.jpg", "day 9/a.jpg", "day 10/a.jpg"]
    for name in names:
        put(photos / name)
    assert [outcome.source for outcome in run(dry_run=True).outcomes] == [photos / name for name in names]


def test_keeping_the_original_is_undone_without_losing_the_edit(photos, out, run):
    plain, edited = put(photos / "a.png"), put(photos / "b.png")
    write_sidecar(edited, Edit(strength=0.5))
    run()
    results = [(out / name).read_bytes() for name in listing(out)]
    for photo in (plain, edited):
        assert not keeps_original(photo)
        keep_original(photo)
        assert keeps_original(photo)
    assert [outcome.kept_original for outcome in run(strength=1).outcomes] == [True, True]
    assert [(out / name).read_bytes() for name in listing(out)] == [plain.read_bytes(), edited.read_bytes()]
    for photo in (plain, edited):
        keep_original(photo, False)
    run()
    assert [(out / name).read_bytes() for name in listing(out)] == results
    assert not sidecar_path(plain).exists() and read_sidecar(edited).edit == Edit(strength=0.5)
