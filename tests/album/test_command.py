import json
import os
import subprocess
import sys

import pytest
from PIL import Image

from album import stand_in as script
from album.stand_in import DOUBTFUL, LIT, level, listing, put


def test_failures_and_doubts_are_listed_at_the_end(photos, out, command):
    put(photos / "a.jpg")
    put(photos / "b.jpg", DOUBTFUL)
    (photos / "c\x1b[2J.jpg").touch()
    code, stdout, stderr = command(photos, "-o", out, "--json")
    assert code == 1 and " left\n" in stderr
    assert stderr.splitlines()[-3:] == [
        f"softshadow: {photos / 'b.jpg'}: doubtful, so left as it is",
        f"softshadow: {photos / 'c'}\\x1b[2J.jpg: the file is empty",
        "softshadow: 3 photos: 1 with shadows removed, 1 doubtful, 1 failed",
    ]
    result = json.loads(stdout)
    assert [photo["status"] for photo in result["photos"]] == ["removed", "doubtful", "failed"]
    assert result["version"] == 1 and result["photos"][0]["output"] == str(out / "a.jpg")


def test_a_dry_run_lists_the_work(photos, out, command):
    code, stdout, _ = command(put(photos / "a.jpg"), "-o", f"{out}/", "--dry-run", "--format", "PNG")
    assert (code, stdout) == (0, f"{photos / 'a.jpg'} -> {out / 'a.png'}\n") and not out.exists()


def test_one_photo_to_one_file_leaves_nothing_else(photos, out, command):
    code, _, stderr = command(put(photos / "a.jpg", DOUBTFUL), "-o", out / "b.webp")
    assert code == 0 and "unsure" in stderr and level(out / "b.webp") > DOUBTFUL + 20
    assert [path.name for path in out.iterdir()] == ["b.webp"] and Image.open(out / "b.webp").format == "WEBP"
    code, _, stderr = command(put(photos / "c.jpg", LIT), "-o", out / "c.jpeg", "--report", "--save-mask")
    assert code == 0 and "no shadow" in stderr and (out / "c.jpeg").read_bytes() == (photos / "c.jpg").read_bytes()
    assert listing(out) == ["b.webp", "c.jpeg", "c.mask.png", "c.report.html"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["in", "-o", "out", "--format", "gif"], "not a format"),
        (["in/a.jpg", "-o", "b.gif"], "not a format"),
        (["in", "-o", "out", "--strength", "3"], "strength"),
        (["in", "-o", "out", "--mask", "gone.png"], "gone.png: no such file"),
        (["in", "-o", "in/a.jpg"], "needs a folder"),
        (["in", "-o", "new.jpg"], "needs a folder"),
        (["in/a.jpg", "-o", "o.jpg", "--format", "psd"], "o.jpg: the name ends in .jpg"),
        (["in/*.png", "-o", "o.png"], "no such file"),
        (["empty", "-o", "out"], "no photos"),
    ],
)
def test_a_bad_request_gets_one_line(tmp_path, photos, command, monkeypatch, arguments, cause):
    put(photos / "a.jpg")
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path)
    code, _, stderr = command(*arguments)
    assert code == 1 and cause in stderr and stderr.count("\n") == 1
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.jpg", "empty", "in"]


@pytest.mark.parametrize("name", ["Cleaned", "Trip 2024.05"])
def test_an_output_without_an_extension_is_a_folder(tmp_path, photos, command, name):
    assert command(put(photos / "a.jpg"), "-o", tmp_path / name)[0] == 0
    assert listing(tmp_path / name) == ["a.jpg"]


def test_patterns_that_the_shell_left_are_expanded(tmp_path, out, command):
    for name in ("a.jpg", "b.jpg", "c.png"):
        put(tmp_path / "[trip]" / name)
    assert command(tmp_path / "[trip]/*.jpg", "-o", out)[0] == 0 and listing(out) == ["a.jpg", "b.jpg"]


def test_a_file_in_the_way_gets_advice(photos, out, command):
    put(out / "a.jpg")
    for output in (out, out / "a.jpg"):
        code, _, stderr = command(put(photos / "a.jpg"), "-o", output)
        assert code == 1 and f"{out / 'a.jpg'}: already exists; give --overwrite" in stderr


def test_a_failed_write_names_the_output(photos, out, command):
    _, _, stderr = command(put(photos / "a.png", size=(17_000, 8)), "-o", out / "a.webp")
    assert stderr.startswith(f"softshadow: {out / 'a.webp'}: WebP holds at most") and not list(out.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="a closed pipe is another error elsewhere")
@pytest.mark.parametrize("more", [[], ["--json"]])
def test_a_reader_that_has_had_enough_gets_no_traceback(photos, out, more):
    put(photos / "a.jpg")
    reader, writer = os.pipe()
    os.close(reader)
    line = [sys.executable, script.__file__, "remove", photos, "-o", out, "--dry-run", *more]
    done = subprocess.run(line, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 141 and done.stderr in ("", "softshadow: 1 photo: 1 to do\n")
