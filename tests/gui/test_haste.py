"""A user who never waits for the picture."""

import random

import numpy as np
import pytest
from PIL import Image

from softshadow_gui.state.tools import TOOLS
from softshadow_plugin.core.sidecar import read_sidecar
from softshadow_plugin.engine.session import Session


@pytest.mark.parametrize("seed", range(2))
def test_whatever_is_done_in_haste_the_screen_shows_what_is_saved(launch, shadowed, tmp_path, seed):
    shadowed.resize((1400, 1050), Image.Resampling.NEAREST).save(photo := tmp_path / "large.bmp")
    user, rng = launch().open(photo), random.Random(seed)
    sliders = user.window.panel.adjustments.sliders
    user.keys("Ctrl+1", "P")
    for _ in range(30):
        x, y, what = rng.uniform(0.3, 0.7), rng.uniform(0.3, 0.7), rng.random()
        if what < 0.6:
            user.keys(rng.choice([tool.key for tool in TOOLS.values() if tool.key and tool.gesture]))
            user.drag((x, y), (x + 0.02, y + 0.02), release=False)
            user.qtbot.wait(rng.choice([1, 30]))
            user.drag((x + 0.02, y + 0.02), (x + 0.06, y + 0.03))
        elif what < 0.8:
            bar = rng.choice(list(sliders.values())).bar
            bar.setSliderDown(True)
            bar.setValue(rng.randrange(20, 100))
            user.qtbot.wait(rng.choice([1, 30]))
            bar.setSliderDown(False)
        else:
            user.keys(rng.choice(["Ctrl+Z", "Ctrl+Z", "Ctrl+Shift+Z", "Ctrl+S", "W"]))
        user.qtbot.wait(rng.choice([1, 1, 60]))
    user.keys("H", "Ctrl+S")
    shown, corner = user.screen(), -user.canvas.viewport.rect.topLeft().toPoint()
    assert not user.window.isWindowModified() and not user.window.banners.shown
    saved = Session(user.window.document.photo, lambda: pytest.fail("a saved edit needs no networks"))
    expected = saved.relight(read_sidecar(photo).edit).render()[corner.y() :, corner.x() :]
    clear = slice(shown.shape[0] - 150)  # of any notice
    assert np.array_equal(shown[clear], expected[clear, : shown.shape[1]])
