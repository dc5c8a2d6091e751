"""The committed checkpoints of the two papers' systems, through the ways in."""

import sys

import numpy as np
import pytest
from PIL import Image

import scenes
from softshadow_plugin import remove_shadows
from softshadow_plugin.cli.main import main
from softshadow_plugin.core.errors import ModelError
from softshadow_plugin.engine.runtime.networks import Networks

PHOTO, FREE = scenes.pair(1500, 1000)


def error(picture):
    return np.abs(picture.astype(float) - FREE).mean()


def test_the_command_lifts_the_shadows_at_full_size(paper_checkpoint, tmp_path):
    assert paper_checkpoint.stat().st_size < 20e6
    photo, out = (str(tmp_path / name) for name in ("photo.png", "out.png"))
    Image.fromarray(PHOTO).save(photo, compress_level=1)
    assert main(["remove", photo, "-o", out, "--model", str(paper_checkpoint)]) == 0
    result = np.asarray(Image.open(out))
    assert (result >= PHOTO).all()
    assert error(result) < 0.8 * error(PHOTO)


def test_the_layer_gives_the_result_and_a_keep_click_protects_a_shadow(paper_checkpoint):
    kept, removed = scenes.SHADOWS
    result = remove_shadows(PHOTO, keep=[(1500 * kept[0], 1000 * kept[1])], model=paper_checkpoint)
    assert np.abs(np.minimum(PHOTO / (1 - result.layer / 255), 255) - result.image).max() <= 2
    assert np.array_equal(scenes.around(result.image, kept), scenes.around(PHOTO, kept))
    assert scenes.around(result.image, removed).mean() > 1.15 * scenes.around(PHOTO, removed).mean()


def test_a_plain_install_names_the_extra(paper_checkpoint, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ModelError, match=r'needs the .papers. extra; run: .* -m pip install "softshadow\[papers\]"$'):
        Networks.load(paper_checkpoint)
