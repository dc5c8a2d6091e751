"""Answering a call to refine, in the process that shows the app."""

import os
import threading
import time
from collections.abc import Callable

from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.service.answer import Work, answer
from softshadow_plugin.hosts.exchange import CallFiles, held, hold

_WATCH_SECONDS = 0.2


def answer_in_window(files: CallFiles, load_app: Callable[[], Work]) -> None:
    lock = hold(files.window_lock)
    if lock is None:
        return

    def prepare(job: Job) -> Work:
        job.report("Refine in SoftShadow's window, then press Apply")
        return load_app()

    threading.Thread(target=_exit_with_host, args=(files,), daemon=True).start()
    with lock:
        answer(files, prepare)


def _exit_with_host(files: CallFiles) -> None:
    """Once the host has cancelled or closed, Apply would have nowhere to send the layer."""
    while held(files.host_lock):
        time.sleep(_WATCH_SECONDS)
    os._exit(0)
