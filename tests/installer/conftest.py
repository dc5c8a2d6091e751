import os
import sys

import pytest

from softshadow_installer import flatpak, places


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty home, with a space and a percent sign in its name."""
    if sys.platform != "linux":
        pytest.skip("the other systems' folders are simulated from Linux")
    home = tmp_path / "my 100% home"
    home.mkdir()
    for name in list(os.environ):
        if name.startswith(("XDG_", "SOFTSHADOW_", "GIMP3_")) or name.endswith("APPDATA"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setattr(places, "SNAPS", tmp_path / "snap")
    return home


@pytest.fixture(autouse=True)
def systemctl(monkeypatch):
    """What was asked of systemd, which agrees to everything."""
    asked = []
    monkeypatch.setattr(flatpak, "_systemctl", lambda *arguments: asked.append(arguments) or True)
    return asked
