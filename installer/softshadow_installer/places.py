"""Where each host keeps its profiles on this system."""

import os
import re
import sys
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

GIMP_FLATPAK, KRITA_FLATPAK = "org.gimp.GIMP", "org.kde.krita"
SNAPS = Path("/snap")


class KritaProfile(NamedTuple):
    resources: Path
    settings: Path


def system() -> str:
    """windows, macos or linux; the last stands for any freedesktop system."""
    return {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")


def config_home() -> Path:
    return _home("XDG_CONFIG_HOME", ".config")


def data_home() -> Path:
    return _home("XDG_DATA_HOME", ".local/share")


def _home(xdg_variable: str, xdg_default: str) -> Path:
    if system() == "windows":
        return _folder("APPDATA", "AppData/Roaming")
    return Path.home() / "Library/Application Support" if system() == "macos" else _folder(xdg_variable, xdg_default)


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def flatpak_home(application: str) -> Path | None:
    """The Flatpak's own folder, if it is installed or has ever run."""
    home = Path.home() / ".var/app" / application
    marks = home, data_home() / "flatpak/app" / application, Path("/var/lib/flatpak/app", application)
    return home if system() == "linux" and any(mark.is_dir() for mark in marks) else None


def has_snap(name: str) -> bool:
    return system() == "linux" and (SNAPS / name).is_dir()


def is_store_python() -> bool:
    return system() == "windows" and "WindowsApps" in PureWindowsPath(sys.base_prefix).parts


def gimp_roots() -> list[Path]:
    """The folders that hold one profile for each version."""
    flatpak = flatpak_home(GIMP_FLATPAK)
    return [config_home() / "GIMP", *([flatpak / "config/GIMP"] if flatpak else [])]


def gimp_profiles() -> list[Path]:
    """GIMP 3's that exist, and the one that the user's environment names."""
    profiles = [path for root in gimp_roots() for path in sorted(root.glob("3.*")) if _is_version(path)]
    if chosen := os.environ.get("GIMP3_DIRECTORY"):
        profiles.insert(0, Path.home() / chosen)
    return list(dict.fromkeys(profiles))


def _is_version(path: Path) -> bool:
    return path.is_dir() and re.fullmatch(r"3\.\d+", path.name) is not None


def krita_profiles() -> list[KritaProfile]:
    """The native one, whether or not it exists, and those of a Flatpak or of the Microsoft Store's Krita."""
    settings = {
        "windows": _folder("LOCALAPPDATA", "AppData/Local"),
        "macos": Path.home() / "Library/Preferences",
        "linux": config_home(),
    }[system()]
    profiles = [KritaProfile(data_home() / "krita", settings / "kritarc")]
    if flatpak := flatpak_home(KRITA_FLATPAK):
        profiles.append(KritaProfile(flatpak / "data/krita", flatpak / "config/kritarc"))
    if system() == "windows":
        for package in sorted(settings.glob("Packages/49800Krita*")):
            private = package / "LocalCache"
            profiles.append(KritaProfile(private / "Roaming/krita", private / "Local/kritarc"))
    return profiles
