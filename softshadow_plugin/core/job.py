"""How long work reports its progress and is told to stop."""

import threading
from collections.abc import Callable

from softshadow_plugin.core.errors import Cancelled

OnProgress = Callable[[str, int, int], None]
"""Gets what is being done, the bytes done and the bytes in all. The total is 0 when the step has no measure."""


class Job:
    """Shared by the thread that works and the one that may cancel it."""

    def __init__(self, on_progress: OnProgress | None = None) -> None:
        self._on_progress = on_progress
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        """Raise `Cancelled` if `cancel` has been called."""
        if self._cancelled.is_set():
            raise Cancelled("cancelled")

    def report(self, step: str, done: int = 0, total: int = 0) -> None:
        self.check()
        if self._on_progress:
            self._on_progress(step, done, total)
