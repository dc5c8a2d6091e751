"""Checks of everything that SoftShadow depends on. They change nothing and download nothing."""

import ctypes
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from softshadow_installer import confinement, desktop, flatpak, gimp, krita, places
from softshadow_models.bases import BASES
from softshadow_plugin.core.errors import SoftShadowError
from softshadow_plugin.engine.runtime import devices, store
from softshadow_plugin.engine.service import default_folder
from softshadow_plugin.hosts.exchange import Spool, held

QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11.so.6": "libx11-6",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
}
"""With Debian's package for each. Qt itself blames xcb-cursor, whichever is missing."""
VISUAL_CPP_LIBRARIES = ("msvcp140.dll", "msvcp140_1.dll")
VISUAL_CPP_PAGE = "https://learn.microsoft.com/cpp/windows/latest-supported-vc-redist"
_SYSTEM_PYTHON = "/usr/bin/python3"


class Finding(NamedTuple):
    subject: str
    text: str
    fault: bool = False

    def __str__(self) -> str:
        return f"{'FAULT' if self.fault else 'ok':5}  {self.subject}: {self.text}"


def report() -> list[str]:
    return [str(finding) for finding in findings()]


def findings() -> Iterator[Finding]:
    checks = {"Model": _model, "Device": _device, "Qt": _qt, "GIMP": _gimp, "Krita": _krita, "Desktop": _desktop}
    for subject, check in checks.items():
        try:
            for text, fault in check():
                yield Finding(subject, text, fault)
        except (SoftShadowError, OSError) as error:
            yield Finding(subject, str(error), fault=True)


Checked = Iterator[tuple[str, bool]]


def _model() -> Checked:
    bases = [BASES[name] for name in store.model_file("default").info.bases]
    cache = store.cache_folder().absolute()
    if not os.access(next(folder for folder in (cache, *cache.parents) if folder.exists()), os.W_OK) or cache.is_file():
        yield f"cannot write in {cache}; mend that, or set {store.CACHE_VARIABLE} to another folder", True
    if folder := os.environ.get(store.BASE_VARIABLE):
        for base in bases:
            store.base_weights(base)
        yield f"ready, in {folder}", False
        return
    downloaded = {base: path for base in bases if (path := cache / store.cached_name(base)).is_file()}
    corrupt = [path for base, path in downloaded.items() if store.sha256(path) != base.sha256]
    for path in corrupt:
        yield f"{path} is corrupt; delete it, and it is downloaded again when it is needed", True
    if lacking := sum(base.size for base in bases if base not in downloaded):
        yield f"not downloaded yet; the first use fetches {lacking / 1e6:.0f} MB, so it needs the internet", False
    elif not corrupt:
        yield f"ready, in {cache}", False


def _device() -> Checked:
    if places.system() == "windows" and not all(map(_loads, VISUAL_CPP_LIBRARIES)):
        yield f"the Microsoft Visual C++ runtime is missing; install it from {VISUAL_CPP_PAGE}", True
    elif cause := _failure(sys.executable, "import softshadow_plugin.engine.runtime.onnx_backend"):
        yield f"ONNX Runtime does not load ({cause}); {_reinstalling('onnxruntime')}", True
    else:
        yield f"the CPU, with {os.cpu_count()} threads", False
    if not (gpu := devices.present_gpu()):
        return
    if obstacle := devices.obstacle(gpu):
        yield f"the GPU ({gpu}) could speed up long albums, but is unused: {obstacle}", False
    elif cause := _failure(sys.executable, f"import torch; torch.ones(1, device={gpu!r}).sum().item()"):
        yield f"torch cannot use {gpu} ({cause}), so the CPU is used; install a torch build made for it", True
    else:
        yield f"the GPU ({gpu}), for albums that are long enough to repay starting it", False


def _reinstalling(package: str) -> str:
    """On Windows, the usual cause is a Visual C++ runtime that is older than the wheel."""
    if places.system() == "windows":
        return f"install the latest Microsoft Visual C++ runtime from {VISUAL_CPP_PAGE}"
    return f"run: pip install --force-reinstall {package}"


def _qt() -> Checked:
    missing = [name for name in QT_LIBRARIES if not _loads(name)] if places.system() == "linux" else []
    if missing:
        packages = " ".join(QT_LIBRARIES[name] for name in missing)
        yield f"the app lacks {', '.join(missing)}; on Debian or Ubuntu run: sudo apt install {packages}", True
    elif cause := _failure(sys.executable, "import PyQt6.QtWidgets"):
        yield f"PyQt6 does not load ({cause}); {_reinstalling('PyQt6')}", True
    else:
        yield "PyQt6 and its libraries load", False


def _gimp() -> Checked:
    profiles = places.gimp_profiles()
    yield from _out_of_reach("gimp")
    if gimp.only_gimp_2():
        yield "only GIMP 2 was found; it cannot run the plug-in, but opens results saved as PSD", False
    elif not profiles:
        yield "no profile of GIMP 3 was found; once it has been started, run: softshadow install gimp", False
    for profile in profiles:
        yield _plug_in("gimp", gimp.folder_in(profile), gimp.is_current(profile))
    if any(gimp.folder_in(profile).exists() for profile in profiles):
        bindings = "import gi; gi.require_version('Gimp', '3.0')"
        yield from _host_needs("gimp", bindings, "python3-gi gir1.2-gimp-3.0", places.GIMP_FLATPAK)


def _krita() -> Checked:
    profiles = [profile for profile in places.krita_profiles() if profile.settings.exists()]
    yield from _out_of_reach("krita")
    if not profiles:
        yield "no profile was found; to use Krita, run: softshadow install krita", False
    for profile in profiles:
        if krita.is_current(profile) and not krita.is_enabled(profile):
            yield f"the plug-in is switched off in {profile.settings}; run: softshadow install krita", True
        else:
            yield _plug_in("krita", krita.folder_in(profile), krita.is_current(profile))
    if any(krita.folder_in(profile).exists() for profile in profiles):
        bindings = "from importlib.util import find_spec; assert find_spec('PyQt5') or find_spec('PyQt6')"
        yield from _host_needs("krita", bindings, "python3-pyqt5", places.KRITA_FLATPAK)


def _out_of_reach(host: str) -> Checked:
    if places.has_snap(host):
        yield confinement.SNAP, False
    if places.is_store_python():
        yield confinement.STORE_PYTHON, False


def _plug_in(host: str, folder: Path, current: bool) -> tuple[str, bool]:
    mend = f"run: softshadow install {host}"
    if current:
        return f"the plug-in is installed in {folder}", False
    if folder.exists():
        return f"the plug-in in {folder} is damaged, or is from another version or installation; {mend}", True
    return f"the plug-in is not installed in {folder.parent}; to add it, {mend}", False


def _host_needs(host: str, bindings: str, packages: str, application: str) -> Checked:
    """What lies outside the profile: a distribution's Python bindings, or a way for a Flatpak to reach the engine."""
    program = next(Path("/usr/bin").glob("gimp-3*" if host == "gimp" else host), None)
    if program and _failure(_SYSTEM_PYTHON, bindings):
        yield f"{program} lacks its Python bindings; on Debian or Ubuntu run: sudo apt install {packages}", True
    serving = held(Spool(default_folder()).engine_lock)
    if places.flatpak_home(application) and not (serving or flatpak.is_watching(host)):
        yield f"nothing starts SoftShadow for the Flatpak; run 'softshadow install {host}', or {flatpak.BY_HAND}", True


def _desktop() -> Checked:
    if desktop.entry().exists():
        yield f"the menu entry is {desktop.entry()}", False
    else:
        yield "there is no menu entry; to add one, run: softshadow install desktop", False


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _failure(python: str, code: str) -> str | None:
    """Why the code fails. It runs apart, since a broken library can crash the process that loads it."""
    try:
        ran = subprocess.run([python, "-E", "-c", code], cwd=Path(python).anchor, capture_output=True, errors="replace")
    except OSError as error:
        return str(error)
    return (ran.stderr.strip().rpartition("\n")[2] or "it crashed") if ran.returncode else None
