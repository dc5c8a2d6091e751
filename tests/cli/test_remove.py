import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import scenes
from scenes import SHADOWS, around
from softshadow_plugin import remove_shadows
from softshadow_plugin.cli.main import main
from softshadow_plugin.core.edit import Click, Edit
from softshadow_plugin.core.sidecar import write_sidecar

PHOTO = scenes.pair()[0]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, networks):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PHOTO).save("photo.png", compress_level=1)
    return tmp_path


def softshadow(line):
    try:
        return main(line.split())
    except SystemExit as stop:
        return stop.code


def read(name):
    return np.asarray(Image.open(name))


def test_the_command_gives_what_the_python_call_gives():
    assert softshadow("remove photo.png -o out.png --keep 170,190 --box -5,0,600,480 --strength 0.7 --save-mask") == 0
    expected = remove_shadows(PHOTO, keep=[(170, 190)], boxes=[(0, 0, 600, 480)], strength=0.7)
    assert np.array_equal(read("out.png"), expected.image)
    assert np.array_equal(read("out.mask.png"), np.rint(expected.mask * 255))
    assert not np.array_equal(expected.image, PHOTO)


def test_prompts_follow_the_upright_photo():
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(np.rot90(PHOTO)).save("turned.png", exif=exif)
    assert softshadow("remove turned.png -o out.png --keep 480,300") == 0
    assert np.array_equal(read("out.png"), remove_shadows(PHOTO, keep=[(480, 300)]).image)


def test_a_saved_edit_is_honoured():
    write_sidecar(Path("photo.png"), Edit(clicks=(Click(*SHADOWS[0], keep=True),)))
    assert softshadow("remove photo.png -o out.png") == 0
    assert np.array_equal(around(read("out.png"), SHADOWS[0]), around(PHOTO, SHADOWS[0]))
    assert around(read("out.png"), SHADOWS[1]).mean() > 1.4 * around(PHOTO, SHADOWS[1]).mean()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("missing.jpg", ["missing.jpg", "no such file"]),
        ("empty.jpg", ["empty.jpg", "is empty"]),
        ("cut.jpg", ["cut.jpg", "cut off"]),
        ("cut.png", ["cut.png", "cut off"]),
        ("text.jpg", ["text.jpg", "not a"]),
        ("photo.png --click 640,10", ["photo.png", "outside the photo"]),
        ("photo.png --keep -1,10", ["photo.png", "outside the photo"]),
        ("photo.png --click 1", ["--click", "x,y"]),
        ("photo.png --mask small.png", ["the mask is 9x7", "640x480"]),
        ("photo.png --strength 2.5", ["strength"]),
        ("photo.png --model text.jpg", ["text.jpg", "not a softshadow checkpoint"]),
    ],
)
def test_bad_input_gives_one_line_and_no_output(arguments, words, capfd, folder):
    Image.fromarray(PHOTO).save("whole.jpg")
    Image.new("L", (9, 7)).save("small.png")
    Path("empty.jpg").touch()
    Path("text.jpg").write_text("shopping list")
    for whole, cut in (("whole.jpg", "cut.jpg"), ("photo.png", "cut.png")):
        Path(cut).write_bytes(Path(whole).read_bytes()[:9000])
    before = set(folder.iterdir())
    assert softshadow(f"remove {arguments} -o out.jpg") != 0
    printed = capfd.readouterr()
    assert (printed.out, len(printed.err.splitlines())) == ("", 1)
    assert all(word in printed.err.lower() for word in words), printed.err
    assert set(folder.iterdir()) == before


@pytest.mark.parametrize("output", ["photo.png", "link.png", "hard.png"])
def test_an_original_is_never_replaced(output, capsys):
    Path("link.png").symlink_to("photo.png")
    Path("hard.png").hardlink_to("photo.png")
    assert softshadow(f"remove photo.png -o {output} --overwrite") == 1
    assert "original" in capsys.readouterr().err
    assert np.array_equal(read(output), PHOTO)


def test_another_file_is_replaced_only_on_request():
    Path("out.png").write_text("mine")
    assert softshadow("remove photo.png -o out.png") == 1
    assert Path("out.png").read_text() == "mine"
    assert softshadow("remove photo.png -o out.png --overwrite") == 0
    assert read("out.png").shape == PHOTO.shape


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "softshadow_plugin.cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "remove" in done.stdout
    assert "argparse" in imported
    assert not imported & {"numpy", "torch", "PIL", "PyQt6", "cv2", "pyvips"}


@pytest.mark.parametrize(
    ("line", "opened", "settings"),
    [
        ("", None, {}),
        ("photo.png", Path("photo.png"), {}),
        (".", Path(), {}),
        ("photo.png --model mine", Path("photo.png"), {"model": "mine"}),
        ("--device=cpu photo.png", Path("photo.png"), {"device": "cpu"}),
    ],
)
def test_with_no_command_the_app_opens(line, opened, settings, monkeypatch):
    calls = []
    monkeypatch.setattr("softshadow_gui.app.main", lambda path, **given: calls.append((path, given)) or 0)
    assert (softshadow(line), calls) == (0, [(opened, settings)])


def test_a_mistyped_command_does_not_open_the_app(capsys):
    assert softshadow("remvoe") == 2
    assert "remvoe: no such photo, folder or command" in capsys.readouterr().err
