"""Which GPU a machine has, found without loading torch."""

import ctypes
import platform
import sys

DEVICES = ("auto", "cpu", "cuda", "mps")


def likely_device() -> str:
    """The GPU that this machine seems to have. Asking torch would cost every CPU user seconds of importing."""
    if sys.platform == "darwin":
        return "mps" if platform.machine() == "arm64" else "cpu"
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return "cpu"
    return "cuda" if driver.cuInit(0) == 0 else "cpu"
