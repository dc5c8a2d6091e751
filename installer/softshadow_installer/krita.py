"""The plug-in for Krita."""

from pathlib import Path

from softshadow_installer import confinement, flatpak, kconfig, places, shims
from softshadow_installer.places import KritaProfile
from softshadow_plugin.hosts.exchange import TEMPLATE_NAME

_SWITCH = "python", "enable_softshadow"
_ENTRY_TEXT = f"from .{shims.PACKAGE}.krita.plugin import main\n\nmain()\n"
_DESCRIPTION = b"""[Desktop Entry]
Type=Service
ServiceTypes=Krita/PythonPlugin
X-KDE-Library=softshadow
X-Python-2-Compatible=false
Name=SoftShadow
Comment=Adds Remove Shadow to the Filter menu
"""


def folder_in(profile: KritaProfile) -> Path:
    """Krita loads plug-ins from its resource folder, which its settings can move."""
    moved = kconfig.value(_settings(profile), "", "ResourceDirectory")
    return (Path(moved) if moved else profile.resources) / "pykrita/softshadow"


def contents() -> dict[str, bytes]:
    return shims.contents("krita", "__init__.py", _ENTRY_TEXT)


def install() -> list[str]:
    profiles = places.krita_profiles()
    has_other = any(profile.settings.exists() for profile in profiles) or places.flatpak_home(places.KRITA_FLATPAK)
    lines = confinement.snap_notes("krita", bool(has_other))
    for profile in profiles:
        folder = folder_in(profile)
        shims.write(folder, contents())
        _write_template(folder / shims.PACKAGE / TEMPLATE_NAME)
        shims.put(folder.with_suffix(".desktop"), _DESCRIPTION)
        _switch(profile, "true")
        lines.append(f"Installed in {folder}")
    if places.flatpak_home(places.KRITA_FLATPAK):
        lines += flatpak.install("krita")
    return [*lines, "Restart Krita, then look in the Filter menu."]


def uninstall() -> list[str]:
    lines = []
    for profile in places.krita_profiles():
        lines += shims.remove(folder_in(profile), folder_in(profile).with_suffix(".desktop"))
        _switch(profile, None)
    return lines + flatpak.uninstall("krita")


def is_current(profile: KritaProfile) -> bool:
    folder = folder_in(profile)
    extras = folder / shims.PACKAGE / TEMPLATE_NAME, folder.with_suffix(".desktop")
    return shims.matches(folder, contents()) and all(path.is_file() for path in extras)


def is_enabled(profile: KritaProfile) -> bool:
    return kconfig.value(_settings(profile), *_SWITCH) == "true"


def _settings(profile: KritaProfile) -> str:
    return profile.settings.read_bytes().decode(errors="surrogateescape") if profile.settings.exists() else ""


def _switch(profile: KritaProfile, value: str | None) -> None:
    before = _settings(profile)
    after = kconfig.with_value(before, *_SWITCH, value)
    if after != before:
        shims.put(profile.settings, after.encode(errors="surrogateescape"))


def _write_template(path: Path) -> None:
    import numpy as np

    from softshadow_plugin.core.layered import write_layered
    from softshadow_plugin.core.photo import Photo

    black = np.zeros((1, 1, 3), np.uint8)
    write_layered(Photo(black), black, 1, path, "psd")
