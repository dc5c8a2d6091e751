"""Settings for a process that does nothing but relight photos. The Python call leaves its caller's process alone."""

import atexit
import gc
import os


def tune_process() -> None:
    """Before NumPy is imported."""
    from softshadow_plugin.core.reuse import keep_heap

    keep_heap()
    # The idle threads of NumPy's and OpenCV's BLAS would spin for tens of milliseconds, on cores that have work.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # So would OpenCV's own, after every call.
    for thread in ("MAIN", "WORKER"):
        os.environ.setdefault(f"OPENCV_THREAD_POOL_ACTIVE_WAIT_{thread}", "0")
    # This spares a last search for garbage through every library.
    atexit.register(gc.freeze)
