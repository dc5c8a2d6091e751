import json
import os
import platform
import plistlib
import shlex
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from softshadow_installer import TARGETS, desktop, flatpak, install, kconfig, places, uninstall
from softshadow_plugin.cli.main import main
from softshadow_plugin.core.errors import SoftShadowError

STORE_KRITA = "AppData/Local/Packages/49800Krita_n3kgb906j1zjg/LocalCache"
KRITARC = b"Unit=\xe4\n\n[python]\nenable_other=true\n\n[theme]\nTheme[de]=100% dark\n"


def files(home):
    return {path.relative_to(home).as_posix(): path.read_bytes() for path in home.rglob("*") if path.is_file()}


def make(home, *folders):
    for folder in folders:
        (home / folder).mkdir(parents=True)


@pytest.mark.parametrize("target", TARGETS)
def test_installing_twice_is_like_once_and_uninstalling_undoes_it(home, target, capsys):
    make(home, ".config/GIMP/3.0/plug-ins/other")
    (home / ".config/GIMP/3.0/plug-ins/other/other.py").write_text("theirs")
    (home / ".config/kritarc").write_bytes(KRITARC)
    before = files(home)
    assert main(["install", target]) == 0
    assert str(home) in capsys.readouterr().out
    once = files(home)
    install(target)
    assert files(home) == once != before
    assert main(["uninstall", target]) == 0
    assert files(home) == before
    assert uninstall(target) == [f"Nothing was installed for {target}."]


@pytest.mark.parametrize(
    ("system", "profiles"),
    [
        ("linux", [".config/GIMP/3.0", ".config/GIMP/3.2", ".var/app/org.gimp.GIMP/config/GIMP/3.0"]),
        ("windows", ["AppData/Roaming/GIMP/3.0"]),
        ("macos", ["Library/Application Support/GIMP/3.0"]),
    ],
)
def test_every_gimp_profile_gets_the_plug_in(home, monkeypatch, system, profiles):
    monkeypatch.setattr(places, "system", lambda: system)
    make(home, *profiles, ".config/GIMP/2.10", ".config/GIMP/3.0 backup")
    install("gimp")
    entries = set(home.rglob("softshadow.py"))
    assert entries == {home / profile / "plug-ins/softshadow/softshadow.py" for profile in profiles}
    assert all(os.access(entry, os.X_OK) for entry in entries)
    assert json.loads(next(home.rglob("engine.json")).read_text())["command"][0] == sys.executable


@pytest.mark.parametrize(
    ("system", "resources", "settings"),
    [
        ("linux", ".var/app/org.kde.krita/data/krita", ".var/app/org.kde.krita/config/kritarc"),
        ("windows", "AppData/Roaming/krita", "AppData/Local/kritarc"),
        ("windows", f"{STORE_KRITA}/Roaming/krita", f"{STORE_KRITA}/Local/kritarc"),
        ("macos", "Library/Application Support/krita", "Library/Preferences/kritarc"),
    ],
)
def test_every_krita_profile_gets_the_plug_in(home, monkeypatch, system, resources, settings):
    monkeypatch.setattr(places, "system", lambda: system)
    make(home, resources)
    install("krita")
    assert (home / resources / "pykrita/softshadow/__init__.py").is_file()
    assert (home / settings).read_text() == "[python]\nenable_softshadow=true\n"


def test_a_moved_resource_folder_and_a_linked_private_kritarc_are_respected(home):
    make(home, ".config")
    (home / "dotfile").write_text(f"ResourceDirectory={home}/art/\n")
    (home / "dotfile").chmod(0o640)
    (home / ".config/kritarc").symlink_to(home / "dotfile")
    install("krita")
    assert (home / "art/pykrita/softshadow.desktop").is_file()
    assert "enable_softshadow=true" in (home / "dotfile").read_text()
    assert (home / "dotfile").stat().st_mode & 0o777 == 0o640


def test_gimp_3_is_left_free_to_take_over_gimp_2s_settings(home):
    make(home, ".config/GIMP/2.10")
    with pytest.raises(SoftShadowError, match="needs GIMP 3"):
        install("gimp")
    assert not (home / ".config/GIMP/3.0").exists()


def test_a_flatpak_gets_a_watcher_or_else_advice(home, systemctl, monkeypatch):
    make(home, ".var/app/org.kde.krita")
    install("krita")
    watcher = home / ".config/systemd/user/softshadow-krita.path"
    assert ("enable", watcher.name) in systemctl
    folder = json.loads(next(home.rglob("engine.json")).read_text())["folder"]
    assert f"DirectoryNotEmpty={folder.replace('%', '%%')}/calls\n" in watcher.read_text()
    uninstall("krita")
    assert ("disable", "--now", watcher.name) in systemctl
    monkeypatch.setattr(flatpak, "_systemctl", lambda *_: False)
    assert "softshadow host --stay" in "".join(install("krita"))
    assert not list(watcher.parent.iterdir())


@pytest.mark.parametrize("host", ["gimp", "krita"])
def test_a_snap_alone_is_refused_and_beside_another_copy_is_noted(home, host):
    make(places.SNAPS, host)
    with pytest.raises(SoftShadowError, match="Snap cannot use"):
        install(host)
    assert not files(home)
    make(home, ".config/GIMP/3.0")
    (home / ".config/kritarc").touch()
    note, installed, _ = install(host)
    assert "Snap cannot use" in note and installed.startswith("Installed")


@pytest.mark.parametrize("target", TARGETS)
def test_the_stores_python_is_refused_since_no_other_program_would_see_its_files(home, monkeypatch, target):
    monkeypatch.setattr(places, "system", lambda: "windows")
    monkeypatch.setattr(sys, "base_prefix", r"C:\Program Files\WindowsApps\PythonSoftwareFoundation.Python.3.12_x64")
    with pytest.raises(SoftShadowError, match=r"python\.org"):
        install(target)
    assert not files(home)


def test_the_mac_bundle_asks_for_pythons_own_processor(monkeypatch):
    monkeypatch.setattr(places, "system", lambda: "macos")
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    install("desktop")
    assert plistlib.loads((desktop.entry() / "Contents/Info.plist").read_bytes())["LSArchitecturePriority"] == ["arm64"]


def test_a_folder_that_cannot_be_written_is_named(home):
    (home / ".local").write_text("in the way")
    with pytest.raises(SoftShadowError, match=r"cannot install for krita: .*\.local"):
        install("krita")


def test_the_menu_entries_start_an_interpreter_with_an_odd_path(home, monkeypatch):
    monkeypatch.setattr(sys, "executable", '/my "env" 100%/python')
    install("desktop")
    command = kconfig.value(desktop.entry().read_text(), "Desktop Entry", "Exec")
    assert shlex.split(command.replace("%%", "%"))[0] == sys.executable
    monkeypatch.setattr(places, "system", lambda: "macos")
    install("desktop")
    program = plistlib.loads((desktop.entry() / "Contents/Info.plist").read_bytes())["CFBundleExecutable"]
    assert shlex.split((desktop.entry() / "Contents/MacOS" / program).read_text())[2] == sys.executable


@given(
    st.lists(st.sampled_from(["[python]", "[other]", "[python][sub]", "", "# note", "a=1", "key=false", "key2=\x85"])),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["true", None]),
)
def test_setting_a_key_leaves_every_other_line(lines, end, value):
    def others(text):
        return [line for line in text.split(end) if line not in ("", "[python]") and not line.startswith("key=")]

    before = end.join(lines)
    after = kconfig.with_value(before, "python", "key", value)
    assert kconfig.value(after, "python", "key") == value
    assert kconfig.value(after, "other", "key") == kconfig.value(before, "other", "key")
    assert others(after.replace("\r\n", "\n").replace("\n", end)) == others(before)
