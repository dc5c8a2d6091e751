"""Adding SoftShadow to other programs, and finding out what is wrong."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version

from softshadow_gui.state.lane import Lane
from softshadow_gui.widgets import dialogs
from softshadow_gui.widgets.editor_window import EditorWindow
from softshadow_gui.widgets.parts import action, fill_menu, there

TARGETS = {"gimp": "GIMP", "krita": "Krita", "desktop": "the Applications Menu"}


def add_help_menu(window: EditorWindow) -> Lane:
    """Returns the lane that its commands run on."""
    lane = Lane(window.banners.complain)

    def run(title: str, work: Callable[[], list[str]]) -> None:
        def failed(reason: str) -> None:
            window.status.say()
            window.banners.complain(reason)

        def done(lines: list[str]) -> None:
            window.status.say()
            dialogs.show_lines(window, title, lines)

        window.status.say(f"{title}…")
        lane.run(lambda _: work(), done, failed)

    check = action(window, "&Check This Computer", partial(run, "Checking this computer", _report))
    about = action(window, "&About SoftShadow", lambda: dialogs.show_lines(window, "About SoftShadow", _about()))
    menu = window.add_menu("&Help", [window.shortcuts, check])
    groups = [
        [
            action(window, f"{verb} {name}", partial(run, f"{doing} {name}", partial(_set_up, target, adding)))
            for target, name in TARGETS.items()
        ]
        for verb, doing, adding in (("Add to", "Adding to", True), ("Remove from", "Removing from", False))
    ]
    fill_menu(there(menu.addMenu("&GIMP, Krita and the Desktop")), *groups)
    fill_menu(menu, [about])
    return lane


def _set_up(target: str, adding: bool) -> list[str]:
    from softshadow_installer import install, uninstall

    return (install if adding else uninstall)(target)


def _report() -> list[str]:
    from softshadow_installer.doctor import report

    return report()


def _about() -> list[str]:
    return [
        f"SoftShadow {version('softshadow')}",
        "Removes shadows from photos, on this computer and at full size.",
        "Free software under the GNU General Public License, version 3, with no warranty.",
    ]
