"""Running an album: finding the photos, sharing them among threads, and telling how it goes."""

import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import cv2

from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.errors import Cancelled, PhotoError
from softshadow_plugin.core.files import read_mask
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.album.journal import Journal
from softshadow_plugin.engine.album.model import Album, Options, Outcome, Progress, Status
from softshadow_plugin.engine.album.naming import FORMATS, Task, album_tasks, known_format, single_task
from softshadow_plugin.engine.album.outputs import Outputs
from softshadow_plugin.engine.album.report import REPORT_NAME, Report
from softshadow_plugin.engine.album.scan import Scan, scan
from softshadow_plugin.engine.album.worker import Worker
from softshadow_plugin.engine.runtime import store
from softshadow_plugin.engine.runtime.batching import BatchedNetworks
from softshadow_plugin.engine.runtime.networks import Networks

MOST_THREADS = 8


def run_album(
    inputs: Sequence[Path],
    output: Path,
    networks: Callable[[], Networks],
    options: Options | None = None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    job: Job | None = None,
    *,
    single: bool = False,
) -> Album:
    """Remove the shadows from files and folders, into the folder `output`; or, if `single`, from one file to another.

    `networks` is called at most once, when the first photo needs it. It and `on_progress` are called in this thread.
    A photo that fails is an outcome. A fault of the whole run raises `SoftShadowError`, and `job.cancel()` raises
    `Cancelled`; what was written until then stays, and running again continues from there.
    """
    options, job = _checked(options or Options()), job or Job()
    found = Scan([(inputs[0], output)]) if single else scan(inputs, output)
    if not found.photos:
        raise PhotoError(found.failures[0].error if found.failures else f"{inputs[0]}: no photos found")
    mask = read_mask(options.mask) if options.mask else None
    journal = Journal(output.parent if single else output, kept=not single)
    stop = _Stop(job)
    with ExitStack() as stack:
        if not options.dry_run:
            stack.enter_context(journal.locked())
        journal.load()
        tasks = [single_task(inputs[0], output, options)] if single else album_tasks(found.photos, options, journal)
        originals = [task.source for task in tasks] + ([options.mask] if options.mask else [])
        outputs = Outputs(journal, originals, options.overwrite, stop)
        report = None
        if not options.dry_run:
            journal.sweep({journal.folder, *(task.result.parent for task in tasks)})
            if options.report:
                path = output.with_name(f"{output.stem}.report.html") if single else output / REPORT_NAME
                outputs.check(path)
                report = stack.enter_context(closing(Report(path, len(tasks))))
        meter = _Meter(len(tasks) + len(found.failures), on_progress)
        loader = _Loader(networks, meter.restart)
        worker = Worker(options, mask, outputs, loader.get, report, stop)
        for failure in found.failures:
            meter.add(failure)
        with closing(_outcomes(tasks, worker, loader, stop)) as finished:
            outcomes = {outcome.source: meter.add(outcome) for outcome in finished}
        in_order = [outcomes[task.source] for task in tasks if task.source in outcomes]
        album = Album((*in_order, *found.failures), meter.total, found.skipped)
        if report and not worker.disk_full and not (single and album.counts[Status.FAILED]):
            with Outputs(journal, originals, options.overwrite, job).claiming(report.path):
                report.write(album)
            album = replace(album, report=report.path)
    return album


def _checked(options: Options) -> Options:
    """Refuse at once what would fail every photo."""
    store.find_checkpoint(options.model)
    if options.strength is not None:
        Edit(strength=options.strength)
    format = options.format and known_format(options.format)
    if options.format and not format:
        raise PhotoError(f'"{options.format}" is not a format that can be written; use {", ".join(FORMATS)}')
    return replace(options, format=format)


class _Stop(Job):
    """Stops the threads when the caller cancels or the run breaks off, without cancelling the caller's job."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self._outer = job

    def check(self) -> None:
        self._outer.check()
        super().check()


class _Loader:
    """Threads ask for the networks, and the caller's thread loads them, where Ctrl-C can reach a download."""

    def __init__(self, load: Callable[[], Networks], on_loaded: Callable[[], None]) -> None:
        self._load, self._on_loaded = load, on_loaded
        self.wanted: Future[None] = Future()
        self.loaded: Future[Networks] = Future()

    def get(self) -> Networks:
        with suppress(InvalidStateError):
            self.wanted.set_result(None)
        return self.loaded.result()

    def serve(self) -> None:
        if self.wanted.done() and not self.loaded.done():
            networks = self._load()
            self._on_loaded()
            self.loaded.set_result(networks if networks.device == "cpu" else BatchedNetworks(networks))

    def close(self) -> None:
        if not self.loaded.done():
            self.loaded.set_exception(Cancelled("cancelled"))


def _outcomes(tasks: Sequence[Task], worker: Worker, loader: _Loader, stop: Job) -> Generator[Outcome, None, None]:
    """Each thread takes a photo from file to file, so decoding, the networks and encoding overlap."""
    threads, waiting = min(max(cv2.getNumThreads(), 2), MOST_THREADS), iter(tasks)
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


class _Meter:
    def __init__(self, total: int, on_progress: Callable[[Progress], None]) -> None:
        self.total, self._on_progress = total, on_progress
        self._done = self._worked = 0
        self.restart()
        on_progress(Progress(0, total))

    def restart(self) -> None:
        """Forget the time so far, such as that of fetching the model."""
        self._start = time.monotonic()

    def add(self, outcome: Outcome) -> Outcome:
        self._done += 1
        # Photos that were up to date or unreadable took no time, and say nothing of the rest.
        self._worked += not outcome.up_to_date and outcome.status != Status.FAILED
        pace = (time.monotonic() - self._start) / self._worked if self._worked else None
        self._on_progress(Progress(self._done, self.total, pace and pace * (self.total - self._done), outcome))
        return outcome
