"""Takes gimp.jpg and krita.jpg in the real hosts, with the shipped model. It needs `.ci/install-hosts`."""

import sys
import tempfile
import time
from pathlib import Path
from shutil import copy

from PIL import ImageGrab

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))

from real_hosts import Gimp, Krita  # noqa: E402

PROFILES = HERE.parents[1] / ".pytest_cache/d"
"""Shared with the tests, since a new profile takes a minute."""
SIZE = 1366, 768
GIMP_DIVIDER, GIMP_WIDER_DOCK = (1132, 396), (1040, 396)
PAINT_SECONDS = 3


def arrange_gimp(host: Gimp) -> None:
    for window in host.windows("GIMP$"):
        host.xdotool("windowmove", window, 0, 0, "windowsize", window, *SIZE, "sleep", PAINT_SECONDS)
    host.xdotool("mousemove", *GIMP_DIVIDER, "sleep", 0.3, "mousedown", 1, "sleep", 0.3)
    host.xdotool("mousemove", *GIMP_WIDER_DOCK, "sleep", 0.3, "mouseup", 1)


def arrange_krita(host: Krita) -> None:
    host.ask("[docker.hide() for docker in krita.dockers() if docker.objectName() not in ('KisLayerBox', 'ToolBox')]")
    host.answer()
    host.ask(f"krita.activeWindow().qwindow().setGeometry(0, 0, *{SIZE})")
    host.answer()


for kind, arrange in ((Gimp, arrange_gimp), (Krita, arrange_krita)):
    home = PROFILES / f"hosts-{kind.name}"
    home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work, kind(home, Path(work)).started() as host:
        host.load(copy(HERE / "sample.jpg", work))
        assert host.trigger("remove") is None
        arrange(host)
        host.xdotool("mousemove", *SIZE)
        time.sleep(PAINT_SECONDS)
        ImageGrab.grab((0, 0, *SIZE), xdisplay=host.environment["DISPLAY"]).save(HERE / f"{kind.name}.jpg", quality=85)
