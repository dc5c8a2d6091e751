"""Work off the UI thread."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from PyQt6.QtCore import QObject, Qt, pyqtSignal

from softshadow_plugin.core.errors import Cancelled, SoftShadowError
from softshadow_plugin.core.job import Job, OnProgress

T = TypeVar("T")
log = logging.getLogger("softshadow")


def sentence(error: BaseException) -> str:
    """An error as the user reads it."""
    if isinstance(error, SoftShadowError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs and try again."
    log.error("unexpected error", exc_info=error)
    return f"Something went wrong ({error!r}). Your corrections are kept."


@dataclass(eq=False)
class _Task:
    job: Job
    started: bool = False
    dropped: bool = False

    def drop(self) -> None:
        self.dropped = True
        self.job.cancel()


class Lane(QObject):
    """One thread that does tasks in order. Their callbacks run on the UI thread, unless they were cancelled."""

    busy_changed = pyqtSignal()
    _posted = pyqtSignal(object)

    def __init__(self, failed: Callable[[str], object]) -> None:
        super().__init__()
        self._failed = failed
        self._thread = ThreadPoolExecutor(1, "softshadow")
        self._tasks: list[_Task] = []
        self._closed = False
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return any(not task.dropped for task in self._tasks)

    def run(
        self,
        work: Callable[[Job], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[str], object] | None = None,
        progress: OnProgress | None = None,
    ) -> None:
        def report(*state: Any) -> None:
            if progress:
                self.post(lambda: task.dropped or progress(*state))

        def perform() -> None:
            task.started = True
            then = None
            try:
                task.job.check()
                result = work(task.job)
                then = done and partial(done, result)
            except Cancelled:
                pass
            except Exception as error:
                if not task.dropped:
                    then = partial(failed or self._failed, sentence(error))
            self.post(partial(self._finish, task, then))

        if not self._closed:
            task = _Task(Job(report))
            self._tasks.append(task)
            self._thread.submit(perform)
            self.busy_changed.emit()

    def post(self, call: Callable[[], object]) -> None:
        """From any thread: call this on the UI thread."""
        self._posted.emit(call)

    def cancel(self, running: bool = True) -> None:
        """Drop what waits, and what has started too unless `running` is false."""
        for task in self._tasks:
            if running or not task.started:
                task.drop()
        self.busy_changed.emit()

    def close(self, finish: bool = False) -> None:
        """With `finish`, wait for every task to be done. Either way, no more callbacks run."""
        self._closed = True
        if not finish:
            for task in self._tasks:
                task.drop()
        self._thread.shutdown(wait=finish)
        self._tasks.clear()

    def _call(self, call: Callable[[], object]) -> None:
        if not self._closed:
            call()

    def _finish(self, task: _Task, then: Callable[[], object] | None) -> None:
        self._tasks.remove(task)
        if then and not task.dropped:
            then()
        self.busy_changed.emit()
