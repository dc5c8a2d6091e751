import json

import pytest
from PIL import Image

from album.stand_in import DOUBTFUL, LIT, level, listing, put
from softshadow_plugin.cli import remove
from softshadow_plugin.cli.main import main


@pytest.fixture
def command(monkeypatch, capsys, stand_in):
    monkeypatch.setattr(remove, "load_networks", lambda args: stand_in)
    return lambda *arguments: (main(["remove", *map(str, arguments)]), *capsys.readouterr())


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
        (["in", "-o", "out", "--strength", "2"], "strength"),
        (["in", "-o", "out", "--mask", "gone.png"], "gone.png: no such file"),
        (["in", "-o", "in/a.jpg"], "needs a folder"),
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
