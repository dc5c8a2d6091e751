"""Settings and autosaves: between windows, and between releases. `version_1` holds files that release wrote."""

import json
import stat
import sys
from dataclasses import asdict
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scenes import SHADOWS
from softshadow_gui.state.recovery import new_file, recovery_folder
from softshadow_gui.state.settings import Settings, SettingsFile
from softshadow_plugin.core.edit import Box, Click, Edit, Kind, Stroke

VERSION_1 = Path(__file__).with_name("version_1")
changes = st.tuples(
    st.integers(0, 2), st.sampled_from(["theme", "model", "geometry", "recent"]), st.sampled_from("abc")
)


def test_version_1_settings_open_whole_and_survive_a_change(app_folder):
    (app_folder / "settings.json").write_bytes((VERSION_1 / "settings.json").read_bytes())
    written = json.loads((VERSION_1 / "settings.json").read_bytes())
    assert written.pop("version") == 1 and SettingsFile().now == Settings(**written)
    SettingsFile().remember_export({"srgb": True})
    assert asdict(SettingsFile().now) == written | {"export": {"srgb": True}, "albums": {}}


def test_a_version_1_autosave_is_recovered_whole(launch, photo):
    written = json.loads((VERSION_1 / "autosave.json").read_bytes())
    new_file(".json").write_text(json.dumps(written | {"photo": str(photo)}))
    user = launch()
    user.banner("orphan").buttons["Recover"].click()
    strokes = (
        Stroke(((0.2, 0.3, 1), (0.3, 0.3, 0.5)), 0.02, 0.25, 0.75),
        Stroke(((0.3, 0.5, 1),), 0.03, kind=Kind.ERASE),
    )
    clicks, boxes = (Click(0.27, 0.4), Click(0.75, 0.62, keep=True)), (Box(0.05, 0.1, 0.95, 0.9),)
    sliders = {"strength": 0.9, "softness": 0.2, "warmth": 0.3, "tint": -0.1}
    assert user.settle().edit.without_result() == Edit(clicks, boxes, strokes=strokes, **sliders)
    assert user.dark(SHADOWS[1]) and user.window.isWindowModified()


@given(st.lists(changes, max_size=8))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
def test_no_window_undoes_what_another_has_set(app_folder, steps):
    (app_folder / "settings.json").unlink(missing_ok=True)
    windows, expected = [SettingsFile() for _ in range(3)], asdict(Settings())
    for number, name, value in steps:
        if name == "recent":
            windows[number].remember(Path(value))
            expected[name] = list(dict.fromkeys([value, *expected[name]]))
        elif value != getattr(windows[number].now, name):
            windows[number].change(**{name: value})
            expected[name] = value
    assert asdict(SettingsFile().now) == expected


def test_a_setting_survives_the_closing_of_another_window(launch):
    first, second = launch(), launch()
    first.window.settings.change(theme="light")
    assert second.window.close() and SettingsFile().now.theme == "light" and SettingsFile().now.geometry


def test_settings_from_the_command_line_last_for_one_run():
    once = SettingsFile(model="mine.safetensors")
    once.change(theme="dark", model="mine.safetensors")  # the dialog gives back every choice
    assert once.now.model == "mine.safetensors"
    assert (SettingsFile().now.model, SettingsFile().now.theme) == ("default", "dark")


def test_newer_settings_are_left_alone_and_damaged_ones_ignored(app_folder):
    already_open = SettingsFile()
    (file := app_folder / "settings.json").write_text('{"version": 99}')
    for each in (already_open, SettingsFile()):
        each.change(theme="light")
        assert "newer" in each.refusal and json.loads(file.read_text()) == {"version": 99}
    file.write_text('{"version": 1, "recent": 7, "theme": "dark"}')
    assert (SettingsFile().now.recent, SettingsFile().now.theme) == ([], "dark")


@pytest.mark.skipif(sys.platform == "win32", reason="about POSIX permissions")
def test_settings_and_a_private_photos_autosave_are_private(user, photo, app_folder):
    photo.chmod(0o600)
    user.click(SHADOWS[0])
    user.until(lambda: list(recovery_folder().glob("*.json")))
    for file in (app_folder / "settings.json", *recovery_folder().glob("*.json")):
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
