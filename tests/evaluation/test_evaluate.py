import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage.color import rgb2lab
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

import scenes
from softshadow_plugin import remove_shadows
from softshadow_plugin.cli.main import main
from softshadow_training.evaluation import detection, metrics
from softshadow_training.evaluation.evaluate import evaluate as evaluate_set
from softshadow_training.evaluation.sets import read_set

PHOTO, FREE = scenes.pair()
MASK = scenes.shadow_mask(640, 480)


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys, networks):
    """Write the pictures, score their set and give the means."""
    monkeypatch.chdir(tmp_path)

    def run(pictures, *options):
        for name, pixels in pictures.items():
            (path := Path("set", name)).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(path)
        code = main(["evaluate", "set", *options])
        printed = capsys.readouterr()
        return printed.err if code else json.loads(printed.out)["means"] if "--json" in options else printed.out

    return run


def test_the_measures_agree_with_scikit_image():
    a, b = PHOTO / np.float32(255), FREE / np.float32(255)
    ours = metrics.scores(a, b, MASK)
    options = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 1, "channel_axis": 2}
    assert ours["psnr/whole"] == pytest.approx(peak_signal_noise_ratio(b, a, data_range=1), abs=1e-3)
    assert ours["ssim/whole"] == pytest.approx(structural_similarity(a, b, full=True, **options)[1].mean(), abs=1e-3)
    assert ours["lab/whole"] == pytest.approx(np.abs(rgb2lab(a) - rgb2lab(b)).sum(2).mean(), rel=0.02)
    assert ours["psnr/shadow"] < ours["psnr/penumbra"] < ours["psnr/lit"]


def test_a_pair_gives_its_mask_even_when_the_exposure_drifts():
    found = metrics.true_mask(metrics.small(PHOTO), metrics.small(FREE) * 1.1)
    assert np.abs(found - metrics.small(MASK)[..., 0]).mean() < 0.02


def test_it_scores_what_users_get_and_draws_a_sheet(evaluate):
    means = evaluate({"shadow/a.png": PHOTO, "free/a.bmp": FREE}, "--json")
    assert means["full/psnr/whole"] == pytest.approx(
        peak_signal_noise_ratio(FREE, remove_shadows(PHOTO).image), abs=1e-3
    )
    assert means["256/psnr/whole"] > means["256/psnr/untouched"] + 10
    assert means["256/worse"] == 0
    assert Image.open("set-sheet.jpg").width > 900
    assert "Made worse: 50.0%" in evaluate({"shadow/b.png": PHOTO, "free/b.png": PHOTO})


def test_levelling_forgives_a_brighter_truth(evaluate):
    pictures = {"shadow/a.png": PHOTO, "free/a.png": (FREE * 1.15).clip(0, 255).astype(np.uint8)}
    assert evaluate(pictures, "--json", "--levelled")["256/psnr/whole"] > evaluate({}, "--json")["256/psnr/whole"] + 6


def test_a_plain_folder_is_scored_on_being_left_alone(evaluate):
    assert evaluate({"clean.png": FREE, "shaded.png": PHOTO}, "--json")["left_alone"] == 0.5


def test_simulated_clicks_correct_the_mask(evaluate):
    one = np.uint8(scenes.shadow_mask(640, 480, centres=scenes.SHADOWS[:1]) > 0.5) * 255
    means = evaluate({"shadow/a.png": PHOTO, "mask/a.png": one}, "--json")
    assert means["ber/3"] < means["ber/0"] / 2
    assert detection.balanced_error(np.zeros_like(one, bool), one > 0) == 0.5


def test_one_picture_in_a_few_is_scored(evaluate):
    assert evaluate({f"{name}.png": FREE[:96, :128] for name in "abc"}, "--every", "2").startswith("2 pictures")


def test_it_needs_no_training_package():
    modules = ", ".join(f"softshadow_training.evaluation.{name}" for name in ("evaluate", "sheet", "table"))
    check = f"import sys, {modules}; print(*{{'torch', 'skimage', 'mitsuba'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == ""


def test_real_shadows_are_removed(shared, networks):
    means = evaluate_set(read_set(shared / "srd-unseen", every=33), networks).means
    assert means["256/psnr/whole"] > means["256/psnr/untouched"] + 5
    assert means["256/lab/shadow"] < 12
    assert means["256/worse"] == 0


def test_faults_in_a_set_are_named(evaluate):
    assert "a.png: no picture of the same name" in evaluate({"shadow/a.png": PHOTO, "free/b.png": FREE})
    assert "640x100 pixels but its photo is 640x480" in evaluate({"free/a.png": FREE[:100]})
    assert "not a contact sheet" in evaluate({"free/a.png": FREE}, "--sheet", "set/free/a.png")
