"""Sharing an album's photos among threads, and telling how it goes."""

import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice
from typing import Any

from softshadow_plugin.core import cores
from softshadow_plugin.core.errors import Cancelled
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.album.model import Outcome, Progress, Status
from softshadow_plugin.engine.album.naming import Task
from softshadow_plugin.engine.album.worker import Worker
from softshadow_plugin.engine.runtime.networks import Networks

MOST_THREADS = 8


class Stop(Job):
    """Stops the threads when the caller cancels or the run breaks off, without cancelling the caller's job."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self._outer = job

    def check(self) -> None:
        self._outer.check()
        super().check()


class Loader:
    """Threads ask for the networks, and the caller's thread loads them, where Ctrl-C can reach a download."""

    def __init__(self, load: Callable[[], Networks], meter: "Meter") -> None:
        self._load, self._meter = load, meter
        self.wanted: Future[None] = Future()
        self.loaded: Future[Networks] = Future()

    def get(self) -> Networks:
        with suppress(InvalidStateError):
            self.wanted.set_result(None)
        return self.loaded.result()

    def serve(self) -> None:
        if self.wanted.done() and not self.loaded.done():
            networks = self._load()
            networks.expect(self._meter.left)
            self._meter.restart()
            self.loaded.set_result(networks)

    def close(self) -> None:
        if not self.loaded.done():
            self.loaded.set_exception(Cancelled("cancelled"))


def work_through(tasks: Sequence[Task], worker: Worker, loader: Loader, stop: Job) -> Generator[Outcome, None, None]:
    """Each thread takes a photo from file to file, so decoding, the networks and encoding overlap."""
    threads, waiting = min(max(cores.count(), 2), MOST_THREADS), iter(tasks)
    running: set[Future[Outcome]] = set()
    with ThreadPoolExecutor(threads) as pool:
        try:
            while True:
                if not worker.disk_full:
                    running |= {pool.submit(worker.run, task) for task in islice(waiting, threads - len(running))}
                if not running:
                    return
                awaited: list[Future[Any]] = [*running, *([] if loader.loaded.done() else [loader.wanted])]
                # Windows delivers Ctrl-C only between waits.
                wait(awaited, timeout=0.5, return_when=FIRST_COMPLETED)
                loader.serve()
                for future in [future for future in running if future.done()]:
                    running.remove(future)
                    yield future.result()
        finally:
            stop.cancel()
            loader.close()


class Meter:
    def __init__(self, total: int, on_progress: Callable[[Progress], None]) -> None:
        self.total, self._on_progress = total, on_progress
        self._done = self._worked = 0
        self.restart()
        on_progress(Progress(0, total))

    @property
    def left(self) -> int:
        return self.total - self._done

    def restart(self) -> None:
        """Forget the time so far, such as that of fetching the model."""
        self._start = time.monotonic()

    def add(self, outcome: Outcome) -> Outcome:
        self._done += 1
        # Photos that were up to date or unreadable took no time, and say nothing of the rest.
        self._worked += not outcome.up_to_date and outcome.status != Status.FAILED
        pace = (time.monotonic() - self._start) / self._worked if self._worked else None
        self._on_progress(Progress(self._done, self.total, pace and pace * self.left, outcome))
        return outcome
