"""The committed checkpoints of the two papers' systems, through the ways in."""

import numpy as np
import pytest
from PIL import Image

import scenes
from softshadow_plugin import remove_shadows
from softshadow_plugin.cli.main import main
from softshadow_plugin.core.maps import squashed
from softshadow_plugin.engine.runtime import store
from softshadow_plugin.engine.runtime.networks import Networks
from softshadow_plugin.engine.runtime.torch_backend import TorchBackend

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


@pytest.mark.parametrize("slots", [4, 6])
def test_the_export_matches_torch(paper_checkpoint, slots):
    networks = Networks(paper_checkpoint, "cpu")
    points, labels = np.full((slots, 2), 0.3, np.float32), np.array([-1] * 4 + [1, 0][: slots - 4], np.int64)

    def run():
        features = networks.encode(squashed(PHOTO, networks.info.working_size))
        mask = networks.decode(features, points, labels)
        return np.dstack([mask, networks.remove(features, squashed(PHOTO, networks.info.remover_size), mask)])

    exported = run()
    networks._runner._runner._backend = TorchBackend(paper_checkpoint, lambda: store.bases_of(networks.info), "cpu")
    assert exported[..., 1:].max() > 0.1
    assert np.abs(exported - run()).max() < 4e-3
