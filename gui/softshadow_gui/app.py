"""The two ways to start the app."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from softshadow_gui.startup import application
from softshadow_gui.state.settings import SettingsFile
from softshadow_plugin.engine.runtime.process import NetworkProcess

if TYPE_CHECKING:
    from softshadow_plugin.core.edit import Edit
    from softshadow_plugin.core.photo import Photo
    from softshadow_plugin.engine.render.relight import Relight


def main(path: Path | None = None, **for_this_run: str) -> int:
    """Run the app on a photo, a folder or nothing, until its window is closed."""
    settings = SettingsFile(**for_this_run)
    # Started first, so that the networks load on one core while Qt loads on another.
    with closing(NetworkProcess(settings.now.model, settings.now.device)) as process, application():
        from softshadow_gui.widgets.main_window import MainWindow

        window = MainWindow(settings, process)
        if path:
            window.open(path)
        window.run()
    return 0


def refine(photo: "Photo", edit: "Edit", title: str) -> "tuple[Edit, Relight] | None":
    """Let the user correct a host's picture. Returns what they applied, or None if they cancelled."""
    settings = SettingsFile()
    with closing(NetworkProcess(settings.now.model, settings.now.device)) as process, application():
        from softshadow_gui.widgets.refine_window import RefineWindow

        window = RefineWindow(settings, process, photo, edit, title)
        window.run()
        return (window.applied.edit, window.applied.relight) if window.applied else None
