"""Which GPU a machine has and whether torch could use it, found without loading torch, which takes seconds."""

import ctypes
import platform
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path

from softshadow_plugin.engine.runtime import extras

DEVICES = ("auto", "cpu", "cuda", "mps")


def present_gpu() -> str | None:
    if sys.platform == "darwin":
        return "mps" if platform.machine() == "arm64" else None
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    return "cuda" if driver.cuInit(0) == 0 else None


def obstacle(gpu: str) -> str | None:
    """What this installation lacks to use a kind of GPU."""
    if not extras.is_installed("gpu"):
        return f"it {extras.lacking('gpu')}"
    if gpu == "cuda" and not _torch_has_cuda():
        return "this build of torch has no CUDA; install the one that https://pytorch.org/get-started names"
    return None


def usable_gpu() -> str | None:
    """Waking a driver takes time too, so it is asked last."""
    gpu = "mps" if sys.platform == "darwin" else "cuda"
    return gpu if not obstacle(gpu) and present_gpu() == gpu else None


def _torch_has_cuda() -> bool:
    """The build that pip gives Windows has none, and its version number does not say so."""
    torch = find_spec("torch")
    assert torch and torch.origin
    build = runpy.run_path(str(Path(torch.origin).with_name("version.py")))
    return bool(build.get("cuda") or build.get("hip"))
