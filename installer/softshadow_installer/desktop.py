"""The app's entry in the desktop's menu."""

import os
import platform
import plistlib
import re
import shlex
import subprocess
from pathlib import Path

import softshadow_plugin
from softshadow_installer import InstallError, places, shims
from softshadow_installer.launching import own_command

ICON = Path(softshadow_plugin.__file__).with_name("icon.svg")
_MIME_TYPES = ("jpeg", "png", "tiff", "webp", "avif", "heif", "bmp")
# The values travel in variables, so that no path is read as PowerShell.
_MAKE_SHORTCUT = (
    "$link = (New-Object -ComObject WScript.Shell).CreateShortcut($env:SOFTSHADOW_LINK);"
    "$link.TargetPath = $env:SOFTSHADOW_PROGRAM; $link.Arguments = $env:SOFTSHADOW_ARGUMENTS; $link.Save()"
)


def entry() -> Path:
    return {
        "linux": places.data_home() / "applications/softshadow.desktop",
        "macos": Path.home() / "Applications/SoftShadow.app",
        "windows": places.data_home() / "Microsoft/Windows/Start Menu/Programs/SoftShadow.lnk",
    }[places.system()]


def install() -> list[str]:
    {"linux": _write_desktop_file, "macos": _write_bundle, "windows": _write_shortcut}[places.system()](entry())
    return [f"Installed {entry()}"]


def uninstall() -> list[str]:
    return shims.remove(entry(), _icon())


def _icon() -> Path:
    return places.data_home() / "icons/hicolor/scalable/apps/softshadow.svg"


def _write_desktop_file(path: Path) -> None:
    shims.put(_icon(), ICON.read_bytes())
    fields = {
        "Type": "Application",
        "Name": "SoftShadow",
        "GenericName": "Shadow Remover",
        "Comment": "Remove shadows from photos",
        "Exec": " ".join(map(_exec_argument, own_command())) + " %f",
        "Icon": "softshadow",
        "Terminal": "false",
        "Categories": "Graphics;Photography;",
        "MimeType": "".join(f"image/{name};" for name in _MIME_TYPES),
    }
    shims.put(path, os.fsencode("[Desktop Entry]\n" + "".join(f"{key}={value}\n" for key, value in fields.items())))


def _exec_argument(text: str) -> str:
    """Quoted as an argument, and then escaped as a value."""
    if re.fullmatch(r"[\w./-]+", text):
        return text
    quoted = '"' + re.sub(r'(["`$\\])', r"\\\1", text) + '"'
    return quoted.replace("\\", "\\\\").replace("\n", "\\n").replace("%", "%%")


def _write_bundle(path: Path) -> None:
    program = path / "Contents/MacOS/SoftShadow"
    shims.put(program, os.fsencode(f"#!/bin/sh\nexec {shlex.join(own_command())}\n"))
    program.chmod(0o755)
    about = {
        "CFBundleName": "SoftShadow",
        "CFBundleExecutable": program.name,
        "CFBundlePackageType": "APPL",
        "CFBundleIdentifier": "local.softshadow",
        # A script names no processor, so macOS would start it, and Python with it, under Rosetta.
        "LSArchitecturePriority": [platform.machine()],
    }
    shims.put(path / "Contents/Info.plist", plistlib.dumps(about))


def _write_shortcut(path: Path) -> None:
    python, *arguments = own_command()
    path.parent.mkdir(parents=True, exist_ok=True)
    values = {
        "SOFTSHADOW_LINK": str(path),
        "SOFTSHADOW_PROGRAM": str(Path(python).with_name("pythonw.exe")),
        "SOFTSHADOW_ARGUMENTS": subprocess.list2cmdline(arguments),
    }
    command = ["powershell", "-NoProfile", "-NonInteractive", "-Command", _MAKE_SHORTCUT]
    made = subprocess.run(command, env=os.environ | values, capture_output=True, errors="replace")
    if made.returncode:
        raise InstallError(f"cannot make {path}: {made.stderr.strip().partition(chr(10))[0]}")
