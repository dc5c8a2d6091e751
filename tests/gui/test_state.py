import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms
from PyQt6.QtCore import QPoint, QPointF, Qt
from PyQt6.QtGui import QColorSpace, QNativeGestureEvent, QPointingDevice, QWheelEvent
from PyQt6.QtWidgets import QApplication

from softshadow_gui.state.damage import within
from softshadow_gui.state.display import display_space, to_image
from softshadow_gui.state.history import MOST_STEPS, History
from softshadow_gui.state.viewport import Viewport
from softshadow_plugin.core.arrays import from_floats, to_floats
from softshadow_plugin.core.colour import ColourSpace
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.errors import SoftShadowError

sizes = st.tuples(st.integers(1, 20_000), st.integers(1, 20_000))
viewports = st.builds(
    Viewport, sizes, st.tuples(st.integers(240, 3000), st.integers(160, 2000)), st.sampled_from([1, 1.5, 2])
)
moves = st.lists(st.tuples(st.floats(0.01, 30), st.floats(-5000, 5000), st.floats(-5000, 5000)), max_size=5)


def profile(name):
    return QColorSpace(QColorSpace.NamedColorSpace[name]).iccProfile().data()


def rgb(image):
    return np.frombuffer(image.bits().asstring(image.sizeInBytes()), np.uint8).reshape(image.height(), -1, 4)[
        ..., 2::-1
    ]


@given(viewports, moves)
def test_the_photo_is_never_lost_from_view(viewport, moves):
    for zoom, x, y in moves:
        viewport = viewport.zoomed(zoom).panned(QPointF(x, y))
    left, top, right, bottom = viewport.visible
    assert 0 <= left < right <= viewport.photo[0] and 0 <= top < bottom <= viewport.photo[1]
    assert viewport.share(viewport.point(0.3, 0.7)) == pytest.approx((0.3, 0.7))


@given(st.floats(0.5, 16), st.floats(100, 900), st.floats(100, 600), st.sampled_from([1, 2]))
def test_zooming_in_holds_the_place_under_the_pointer(zoom, x, y, density):
    before, pointer = Viewport((6000, 4000), (1000, 700), density), QPointF(x, y)
    assert (before.zoomed(zoom, pointer).point(*before.share(pointer)) - pointer).manhattanLength() <= 1


def test_wheel_pinch_and_two_fingers(user):
    at, canvas, nothing = QPointF(300, 300), user.canvas, (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)

    def scroll(pixels, angle):
        QApplication.sendEvent(
            canvas, QWheelEvent(at, at, pixels, angle, *nothing, Qt.ScrollPhase.NoScrollPhase, False)
        )

    fitting, pinch = canvas.viewport.zoom, Qt.NativeGestureType.ZoomNativeGesture
    scroll(QPoint(), QPoint(0, 240))
    event = QNativeGestureEvent(pinch, QPointingDevice.primaryPointingDevice(), 2, at, at, at, 0.5, QPointF())
    QApplication.sendEvent(canvas, event)
    assert canvas.viewport.zoom == pytest.approx(fitting * 1.25**2 * 1.5)
    corner = canvas.viewport.rect.topLeft()
    scroll(QPoint(-30, -10), QPoint(-60, -20))
    assert canvas.viewport.rect.topLeft() - corner == QPointF(-30, -10)


@given(st.lists(st.sampled_from(["undo", "redo"]) | st.floats(0, 1), max_size=30))
def test_history_is_a_list_with_a_cursor(steps):
    history, edits, at = History(Edit()), [Edit()], 0
    for step in steps:
        if isinstance(step, str):
            getattr(history, step)()
            at = max(at - 1, 0) if step == "undo" else min(at + 1, len(edits) - 1)
        else:
            history.add("Strength", edit := Edit(strength=step))
            if edit != edits[at]:
                edits, at = [*edits[: at + 1], edit], at + 1
        assert history.edit == edits[at]


windows = st.tuples(*[st.integers(-50, 50)] * 2, *[st.integers(1, 90)] * 2).map(
    lambda w: (*w[:2], w[0] + w[2], w[1] + w[3])
)


@given(windows, windows, st.integers(1, 7))
def test_what_is_drawn_again_holds_the_change_and_lines_up_with_the_picture(changed, seen, step):
    def pixels(window):
        return {(x, y) for x in range(window[0], window[2]) for y in range(window[1], window[3])} if window else set()

    part = within(changed, seen, step)
    assert pixels(changed) & pixels(seen) <= pixels(part) <= pixels(seen)
    assert not part or (part[0] - seen[0]) % step == (part[1] - seen[1]) % step == 0


def test_history_is_bounded():
    history = History(Edit())
    for step in range(2 * MOST_STEPS):
        history.add("Tint", Edit(tint=step / 2000))
    while history.undo_name:
        history.undo()
    assert history.edit.tint == (MOST_STEPS - 1) / 2000


@pytest.mark.parametrize("depth", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("space", [None, "DisplayP3", "AdobeRgb", "SRgbLinear"])
def test_the_screen_shows_the_colours_that_littlecms_gives(depth, space):
    levels = np.random.default_rng(0).integers(77, 180, (9, 13, 3), np.uint8)
    source = ImageCms.ImageCmsProfile(io.BytesIO(profile(space or "SRgb")))
    exact = ImageCms.Flags.NOOPTIMIZE
    expected = ImageCms.profileToProfile(Image.fromarray(levels), source, ImageCms.createProfile("sRGB"), flags=exact)
    shown = to_image(from_floats(to_floats(levels), depth), None, ColourSpace(space and profile(space)))
    assert np.abs(rgb(shown).astype(int) - np.asarray(expected)).max() < 2


def test_grey_alpha_and_a_display_profile(tmp_path):
    image = to_image(np.full((2, 3, 1), 200, np.uint8), np.full((2, 3), 128, np.uint8), ColourSpace(channels=1))
    assert image.pixelColor(1, 1).getRgb() == pytest.approx((200, 200, 200, 128), abs=1)
    (screen := tmp_path / "screen.icc").write_bytes(profile("DisplayP3"))
    red = to_image(np.uint8([[[255, 0, 0]]]), None, ColourSpace(), display_space(str(screen)))
    assert rgb(red)[0, 0].tolist() == pytest.approx([234, 51, 35], abs=1)
    screen.write_text("no profile")
    with pytest.raises(SoftShadowError, match=r"screen\.icc"):
        display_space(str(screen))
