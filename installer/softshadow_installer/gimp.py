"""The plug-in for GIMP 3."""

import os
from pathlib import Path

from softshadow_installer import InstallError, confinement, flatpak, places, shims

ENTRY = "softshadow.py"
_ENTRY_TEXT = f"""#!/usr/bin/env python3
import os
import sys
from importlib.util import find_spec

# When GIMP is started from a virtual environment, `python3` is that one's, which lacks GIMP's bindings.
if find_spec("gi") is None and sys.executable != "/usr/bin/python3":
    os.execv("/usr/bin/python3", ["/usr/bin/python3", *sys.argv])

from {shims.PACKAGE}.gimp.plugin import main

main()
"""


def folder_in(profile: Path) -> Path:
    return profile / "plug-ins/softshadow"


def contents() -> dict[str, bytes]:
    return shims.contents("gimp", ENTRY, _ENTRY_TEXT)


def only_gimp_2() -> bool:
    return not places.gimp_profiles() and any(any(root.glob("2.*")) for root in places.gimp_roots())


def install() -> list[str]:
    if only_gimp_2():
        # GIMP 3 takes over the settings of GIMP 2 only if it finds no profile of its own.
        raise InstallError(
            "found only GIMP 2's settings. The plug-in needs GIMP 3: start that once, then install again. "
            "GIMP 2.10 can open what 'softshadow remove PHOTO -o RESULT.psd' writes"
        )
    profiles = places.gimp_profiles()
    lines = confinement.snap_notes("gimp", has_other=bool(profiles or places.flatpak_home(places.GIMP_FLATPAK)))
    if not profiles:
        lines.append("GIMP 3 has not been started yet, so the plug-in goes where its first start will look.")
        profiles = [root / "3.0" for root in places.gimp_roots()]
    for folder in map(folder_in, profiles):
        shims.write(folder, contents())
        (folder / ENTRY).chmod(0o755)
        lines.append(f"Installed in {folder}")
    if places.flatpak_home(places.GIMP_FLATPAK):
        lines += flatpak.install("gimp")
    return [*lines, "Restart GIMP, then look in Filters > Light and Shadow."]


def uninstall() -> list[str]:
    return shims.remove(*map(folder_in, places.gimp_profiles())) + flatpak.uninstall("gimp")


def is_current(profile: Path) -> bool:
    return shims.matches(folder_in(profile), contents()) and os.access(folder_in(profile) / ENTRY, os.X_OK)
