import io
import os
import shutil

import numpy as np
import pytest
from PIL import Image

from album.stand_in import DOUBTFUL, LIT, SHADOW, put
from softshadow_plugin.core.errors import PhotoError

MARKUP = "<img src=x onerror=alert(1)> \"&amp;' #{x}.jpg" if os.name == "posix" else "&amp;' #{x}.jpg"


@pytest.fixture
def page():
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        yield browser.new_page(offline=True)


@pytest.mark.parametrize("resumed", [False, True])
def test_the_report_in_a_browser(photos, run, page, resumed):
    for name, shade in ((MARKUP, SHADOW), ("lit.jpg", LIT), ("z.jpg", DOUBTFUL)):
        put(photos / name, shade, size=(400, 300))
    (photos / "bad&lt;.jpg").touch()
    if resumed:
        run()
    events = []
    for event in ("request", "dialog", "console", "pageerror"):
        page.on(event, lambda happened: events.append(happened))
    page.goto(address := run(report=True).report.as_uri())
    assert page.locator("bdi").all_text_contents() == ["z.jpg", "bad&lt;.jpg", MARKUP, "lit.jpg"]
    assert page.locator(".pair").count() == 2 and page.locator("img").count() == 5
    pair = page.locator("#removed .pair")

    def shadow_level(share):
        box = pair.bounding_box()
        pair.click(position={"x": share * box["width"], "y": box["height"] / 2})
        shot = np.asarray(Image.open(io.BytesIO(pair.screenshot())).convert("L"))
        return shot[shot.shape[0] // 3, shot.shape[1] // 4]

    assert shadow_level(0.95) < SHADOW + 15 and shadow_level(0.05) > SHADOW + 40
    small = pair.bounding_box()["height"]
    page.locator("#removed").get_by_text("Enlarge").click()
    assert pair.bounding_box()["height"] > 0.9 * page.viewport_size["height"] > small
    page.locator(".large").get_by_text("Next").click()
    assert page.locator(".large bdi").text_content() == "lit.jpg"
    page.keyboard.press("Escape")
    assert page.locator(".large").count() == 0
    assert [event.url for event in events] == [address]
    page.locator("#removed").get_by_text("Result").click()
    assert page.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 400


def test_only_our_own_report_is_replaced(photos, run):
    put(photos / "a.jpg")
    report = run(report=True).report
    assert run(report=True).report == report
    report.write_text("mine")
    with pytest.raises(PhotoError, match="has been changed"):
        run(report=True)
    assert report.read_text() == "mine"
