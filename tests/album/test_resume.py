"""Running again, and being stopped."""

import errno
import json
import os
import random
import signal
import subprocess
import sys
import time
import weakref
from pathlib import Path

import pytest

from album import stand_in as script
from album.stand_in import LIT, SHADOW, level, listing, put, retouch, tag
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.errors import Cancelled, ModelError, PhotoError
from softshadow_plugin.core.files import read_photo
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.sidecar import write_sidecar
from softshadow_plugin.engine.album import Status, original, recipe, remembered, run_album
from softshadow_plugin.engine.album.journal import JOURNAL_NAME


def redone(album):
    return [outcome.source.name for outcome in album.outcomes if not outcome.up_to_date]


def test_only_what_is_missing_or_changed_is_done_again(tmp_path, photos, out, run, stand_in):
    for name in "abcde":
        put(photos / f"{name}.png")
    run()
    assert redone(run()) == [] and stand_in.encoded == 5
    (out / "a.png").unlink()
    retouch(photos / "b.png")
    write_sidecar(photos / "c.png", Edit(strength=0.5))
    os.utime(photos / "d.png", (1, 1))
    assert redone(run()) == ["a.png", "b.png", "c.png"]
    assert redone(run([photos.rename(tmp_path / "moved")])) == []
    assert len(redone(run([tmp_path / "moved"], strength=0.3))) == 5 and len(listing(out)) == 5


@pytest.mark.parametrize("windows", [False, True])
def test_a_change_that_keeps_size_and_time_is_noticed(photos, run, monkeypatch, windows):
    if windows:
        monkeypatch.setattr(original, "HAS_CHANGE_TIME", False)
        monkeypatch.setattr(original, "_stamp", lambda path: f"{path.stat().st_size} never changes")
    before = put(photos / "a.tif").stat()
    run()
    assert redone(run()) == []
    (photos / "a.tif").write_bytes((photos / "a.tif").read_bytes()[:-1] + b"\0")
    os.utime(photos / "a.tif", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert redone(run()) == ["a.tif"]


def test_a_new_engine_makes_results_again_but_leaves_a_retouched_one(photos, out, run, monkeypatch):
    put(photos / "a.png")
    put(photos / "b.png")
    run()
    retouch(out / "b.png")
    monkeypatch.setattr(recipe, "ENGINE_VERSION", recipe.ENGINE_VERSION + 1)
    album = run()
    assert redone(album) == ["a.png"] and "left as it is" in album.outcomes[1].notes[0]


def test_states_are_remembered_without_decoding(photos, out, run, monkeypatch):
    for name, shade in (("a", SHADOW), ("b", LIT), ("c", script.DOUBTFUL), ("tagged", SHADOW), ("edited", SHADOW)):
        put(photos / f"{name}.png", shade)
    assert remembered([photos], out) == {} and not out.exists()
    run()
    tag(photos / "tagged.png")
    write_sidecar(photos / "edited.png", Edit(strength=0.5))
    monkeypatch.setattr(original, "read_photo", None)
    states = {source.stem: (each.status, each.output.name) for source, each in remembered([photos], out).items()}
    assert states == {"a": ("removed", "a.png"), "b": ("unchanged", "b.png"), "c": ("doubtful", "c.png")}


def test_the_journal_does_not_grow_with_each_run(photos, out, run):
    put(photos / "a.png")
    for strength in (0.2, 0.4, 0.6, 0.8):
        run(strength=strength)
    assert len((out / JOURNAL_NAME).read_text().split("\n")[1:]) <= 2


def test_files_that_we_did_not_write_are_kept(photos, out, run):
    put(photos / "a.png")
    put(photos / "b.png")
    theirs = put(out / "a.png", 1).read_bytes()
    assert run().outcomes[0].in_the_way
    retouched = put(out / "b.png", 2).read_bytes()
    assert "left as it is" in run().outcomes[1].notes[0]
    assert "has been changed" in run(strength=0.5).outcomes[1].error
    assert [(out / name).read_bytes() for name in listing(out)] == [theirs, retouched]
    assert run(overwrite=True).counts == {Status.REMOVED: 2} and level(out / "b.png") > SHADOW


def test_a_file_that_appears_during_the_work_is_kept(photos, out, run, stand_in):
    put(photos / "a.png")
    encode = stand_in.encode
    stand_in.encode = lambda photo: put(out / "a.png", 1) and encode(photo)
    assert "already exists" in run().outcomes[0].error and level(out / "a.png") < 10


def test_a_dry_run_writes_nothing_and_needs_no_networks(photos, out, run, stand_in):
    put(photos / "a.jpg")
    (outcome,) = run(dry_run=True, report=True).outcomes
    assert (outcome.status, outcome.output) == (Status.PLANNED, out / "a.jpg")
    assert not out.exists() and stand_in.encoded == 0


def test_a_bad_photo_fails_alone_but_a_bad_model_ends_the_run(photos, out, run):
    for name in "abc":
        put(photos / f"{name}.jpg")
    (photos / "b.jpg").write_bytes((photos / "b.jpg").read_bytes()[:700])

    def offline():
        raise ModelError("offline")

    with pytest.raises(ModelError, match="offline"):
        run_album([photos], out, offline)
    assert run().counts == {Status.REMOVED: 2, Status.FAILED: 1} and listing(out) == ["a.jpg", "c.jpg"]


def test_a_full_disk_stops_the_run(photos, out, run, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    for number in range(30):
        put(photos / f"{number}.jpg")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        album = run()
    assert "disk is full" in album.outcomes[0].error and len(album.outcomes) < album.total and listing(out) == []
    assert run().counts == {Status.REMOVED: 30}


def test_progress_and_cancelling(photos, out, run, stand_in):
    for number in range(30):
        put(photos / f"{number}.jpg")
    job, seen = Job(), []

    def on_progress(progress):
        seen.append(progress)
        if progress.done == 3:
            with pytest.raises(PhotoError, match="another SoftShadow"):
                run()
            job.cancel()

    with pytest.raises(Cancelled):
        run_album([photos], out, lambda: stand_in, on_progress=on_progress, job=job)
    assert [(progress.done, progress.total) for progress in seen[:3]] == [(0, 30), (1, 30), (2, 30)]
    written = len(listing(out))
    assert seen[2].seconds_left > 0 and 3 <= written < 30 and len(redone(run())) == 30 - written


def test_a_torn_journal_is_read_and_a_newer_one_refused(photos, out, run):
    put(photos / "a.jpg")
    run()
    journal = out / JOURNAL_NAME
    journal.write_text(journal.read_text() + '\n{"version": 1, "outp')
    put(photos / "b.jpg")
    stale = put(out / ".softshadow-0123.partial", format="PNG")
    assert redone(run()) == ["b.jpg"] and redone(run()) == [] and not stale.exists()
    journal.write_text(json.dumps({"version": 99}))
    with pytest.raises(PhotoError, match="newer SoftShadow"):
        run()


def test_large_photos_are_worked_on_alone(photos, run, stand_in, monkeypatch):
    def encode(photo):
        inside.append(photo)
        time.sleep(0.03)
        most.append(len(inside))
        return script.StandIn().encode(inside.pop())

    inside, most, stand_in.encode = [], [], encode
    monkeypatch.setattr(original, "PIXEL_BUDGET", 64 * 64 * 3)
    for number in range(4):
        put(photos / f"{number}.jpg")
    run()
    assert most == [1] * 4


def test_a_result_goes_to_disk_before_it_has_a_name_and_after_its_pixels_are_freed(photos, out, run, monkeypatch):
    def read(path):
        pixels.append(weakref.ref((photo := read_photo(path)).pixels))
        return photo

    def fsync(descriptor):
        synced[os.fstat(descriptor).st_ino] = listing(out), [each() is None for each in pixels]

    pixels, synced = [], {}
    put(photos / "a.tif")
    monkeypatch.setattr(original, "read_photo", read)
    monkeypatch.setattr(os, "fsync", fsync)
    assert run().counts == {Status.REMOVED: 1}
    assert synced[(out / "a.tif").stat().st_ino] == ([], [True])


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
def test_kills_lose_and_corrupt_nothing(tmp_path, photos, out, run):
    for number in range(40):
        put(photos / f"{number}.png", SHADOW - number, size=(400, 300))
    run(output=tmp_path / "whole")
    command, rng = [sys.executable, Path(script.__file__), "remove", photos, "-o", out], random.Random(0)
    for stop in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM):
        before = len(listing(out))
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            while len(listing(out)) == before and process.poll() is None:
                time.sleep(0.01)
            time.sleep(rng.uniform(0, 0.03))
            process.send_signal(stop)
            assert "Traceback" not in process.stderr.read()
        assert all((out / name).read_bytes() == (tmp_path / "whole" / name).read_bytes() for name in listing(out))
    left = 40 - len(listing(out))
    album = run()
    assert album.counts == {Status.REMOVED: 40} and len(redone(album)) == left > 0
    assert not list(out.glob("*.partial"))
