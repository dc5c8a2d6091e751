import cv2
import numpy as np
import pytest
from PIL import Image

from softshadow_plugin.api import remove_shadows
from softshadow_plugin.core.maps import blurred, dilate, erode, resized
from softshadow_plugin.engine.repair.whiten import whiten
from textures import stained, stroke, surface

SHAPE = 640, 480
PHOTO = np.s_[60:200, 60:260]
TINT = np.s_[440:560, 240:440]


def whitened(picture):
    return picture * np.exp(resized(whiten(picture), picture.shape))


def assert_evenly_white(levels):
    low, high = np.percentile(levels.clip(0, 255), [3, 97])
    assert low > 230
    assert high - low <= 12


def page():
    """With print, a photo and a tinted box; and where its paper is bare."""
    ink = np.zeros(SHAPE, np.uint8)
    for y in range(230, 620, 18):
        cv2.putText(ink, "the quick brown fox jumps over the lazy dog again", (30, y), 0, 0.5, 255)
    truth, bare = surface((1, 1, 1), 0, shape=SHAPE) * 0 + 1, ink == 0
    truth[PHOTO], truth[TINT] = surface((0.6, 0.7, 0.8), 0.05, shape=SHAPE)[PHOTO], (0.82, 0.92, 1)
    bare[PHOTO] = bare[TINT] = False
    return stained(truth, ink / np.float32(255), (0.1, 0.1, 0.1)), bare


def photographed(truth):
    return stained(truth * surface((0.72, 0.66, 0.58), 0.004, shape=SHAPE), stroke([(0, 640)], 260, 0.7, SHAPE))


def test_a_page_comes_out_white_with_its_print_photo_and_tint():
    truth, bare = page()
    after = whitened(photographed(truth))
    assert_evenly_white(255 * after[bare])
    assert after[truth < 0.15].max() < 0.2
    for part in PHOTO, TINT:
        assert 255 * np.abs(after - truth)[part].mean() < 5


def test_a_page_on_a_table_is_whitened_and_the_table_is_not():
    truth, bare = page()
    corners = np.float32([[0, 0], [480, 0], [480, 640]]), np.float32([[90, 70], [420, 100], [380, 560]])
    place = cv2.getAffineTransform(*corners)
    on_table = cv2.warpAffine(truth, place, SHAPE[::-1], borderValue=(0.5, 0.35, 0.2))
    after = whitened(photographed(on_table))
    assert_evenly_white(255 * after[cv2.warpAffine(np.float32(bare), place, SHAPE[::-1]) > 0.999])
    assert after[:40].max() < 0.6


@pytest.mark.parametrize("radius", [50, 150])
@pytest.mark.parametrize("colour", [(0.1, 0.7, 0.65), (0.2, 0.2, 0.2), (0.85, 0.85, 0.85)])
def test_a_backdrop_comes_out_white_and_the_product_keeps_its_hue_and_detail(colour, radius):
    product = stroke([(240, 320)], radius, 0, SHAPE)
    before = surface((0.75, 0.72, 0.65), 0.004, shape=SHAPE)
    before[product > 0] = surface(colour, 0.03, shape=SHAPE)[product > 0]
    after = whitened(before)
    assert_evenly_white(255 * after[stroke([(240, 320)], radius + 6, 0, SHAPE) == 0])
    inside = stroke([(240, 320)], radius - 8, 0, SHAPE) > 0
    gain = (after / before)[inside]
    assert gain.std() < 0.02
    assert 1 <= gain.mean() < 1.4
    assert (after[inside] > 1).mean() < 0.05


def landscape():
    picture = surface((0.3, 0.4, 0.2), 0.2, shape=SHAPE)
    picture[:400] = surface((0.75, 0.77, 0.8), 0.002, shape=SHAPE)[:400]
    return picture


def white_shirt():
    shirt = np.maximum(stroke([(240, 200), (240, 480)], 110, 0, SHAPE), stroke([(60, 180), (420, 180)], 45, 0, SHAPE))
    return stained(surface((0.3, 0.15, 0.1), 0.01, shape=SHAPE), shirt, (2.6, 5.2, 7.8))


@pytest.mark.parametrize(
    "make",
    [landscape, white_shirt, lambda: surface((0.6, 0.6, 0.6), 0.1), lambda: surface((0.8, 0.2, 0.2), 0.003)],
    ids=["sky", "white shirt", "gravel", "red wall"],
)
def test_a_photo_with_no_such_surface_is_left_alone(make):
    assert not whiten(make()).any()


@pytest.mark.parametrize("number", range(1, 20, 2))
def test_real_pages_come_out_evenly_white_and_their_print_stays_dark(shared, number):
    """The page's shadow-free photo tells paper from print."""
    folder = shared / "documents-dev"
    truth = np.float32(Image.open(next(folder.glob(f"free/rect_{number}.*"))).convert("RGB")).min(2)
    truth /= blurred(dilate(truth, 40), 20)
    paper, ink = erode(np.uint8(truth > 0.88), 5) > 0, truth < 0.45
    after = remove_shadows(folder / f"shadow/rect_{number}.bmp", whiten=True).image.mean(2)
    assert_evenly_white(after[paper])
    assert np.median(after[ink]) < 128
