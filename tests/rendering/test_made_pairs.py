import csv

import numpy as np
import pytest
from PIL import Image

import scenes
from softshadow_training.data.pictures import read_small
from softshadow_training.data.stacks import mix_pairs
from softshadow_training.errors import TrainingError

PYRAMID = "v 0 0 1\nv 1 0 0\nv 0 1 0\nv -1 -1 0\nvt 0 0\nvt 1 0\nvt 0 1\n" + "".join(
    f"f {a}/1 {b}/2 {c}/3\n" for a, b, c in ("123", "134", "142", "243")
)
FREE = scenes.pair()[1]


def pairs(folder):
    with (folder / "scenes.csv").open() as table:
        names = [row["name"] for row in csv.DictReader(table)]
    return [[read_small(folder / side / name, 1000) for side in ("shadow", "free")] for name in names]


@pytest.fixture
def library(tmp_path):
    pytest.importorskip("softshadow_training.rendering.tracing", exc_type=ImportError)
    from softshadow_training.rendering.materials import Library

    (tmp_path / "thing.obj").write_text(PYRAMID)
    Image.fromarray(FREE).save(texture := tmp_path / "texture.png")
    return Library([tmp_path / "thing.obj"], [texture], [texture])


def test_every_kind_of_scene_differs_from_its_truth_by_shadows_alone(library):
    from softshadow_training.rendering import looks, tracing
    from softshadow_training.rendering.scenes import ROTA

    for seed, kind in enumerate(dict.fromkeys(ROTA)):
        rng = np.random.default_rng(seed)
        scene = kind(rng, library.scans)
        traced = tracing.trace(scene, 240, 180)
        lost = np.array([np.subtract(*looks.dress(rng, library, scene, traced, look, 120)[::-1]) for look in range(3)])
        assert lost.min() > -1e-5
        assert (lost > 0.03).mean() > 0.002
        assert (np.abs(lost) < 0.5 / 255).mean() > 0.2


def test_a_stopped_render_is_taken_up_with_the_same_pairs(library, tmp_path):
    from softshadow_training.rendering.__main__ import render_pairs

    out = tmp_path / "out"
    render_pairs(out, 2, library, long=64)
    kept, lost = out / "shadow/0000-0.jpg", out / "shadow/0001-2.jpg"
    written, content = kept.stat().st_mtime_ns, lost.read_bytes()
    lost.unlink()
    render_pairs(out, 2, library, long=64)
    assert (kept.stat().st_mtime_ns, lost.read_bytes(), len(pairs(out))) == (written, content, 6)


def test_a_stack_gives_its_scene_without_shadows_though_the_exposure_drifts(tmp_path):
    (stack := tmp_path / "stacks/page").mkdir(parents=True)
    rng = np.random.default_rng(0)
    page = FREE[::2, ::2] * rng.uniform(0.6, 0.9, (240, 320, 1))
    for index in range(5):
        frame = page * rng.uniform(0.8, 1.1, 3)
        frame[:, 64 * index : 64 * index + 80] *= 0.5
        Image.fromarray(frame.astype(np.uint8)).save(stack / f"{index}.png")
    Image.fromarray(np.roll(frame, 3, 0).astype(np.uint8)).save(stack / "moved.png")
    assert mix_pairs(stack.parent, tmp_path / "out", each=9) == 5
    for photo, truth in pairs(tmp_path / "out"):
        columns = truth.mean((0, 2)) / page.mean((0, 2))
        assert np.ptp(columns) < 0.06 * columns.mean()
        kept = photo.mean((0, 2)) / truth.mean((0, 2))
        assert np.quantile(kept, [0.1, 0.5]) == pytest.approx([0.5, 1], abs=0.03)


def test_a_stack_of_too_few_photos_is_refused(tmp_path):
    Image.fromarray(FREE).save(tmp_path / "only.png")
    with pytest.raises(TrainingError, match="at least 3 photos"):
        mix_pairs(tmp_path, tmp_path / "out", each=1)
