"""The networks, in a process of their own.

There, loading them cannot hold the window's interpreter lock, a crash in a GPU driver loses no work, and torch never
meets Qt, after which it fails to load on Windows. The two ends exchange pickles over the child's private pipes.
"""

import logging
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, TYPE_CHECKING, Any, cast

from softshadow_plugin.core.errors import ModelError, SoftShadowError
from softshadow_plugin.core.job import Job

if TYPE_CHECKING:  # the app starts the child before it imports NumPy
    from softshadow_plugin.core.arrays import Floats
    from softshadow_plugin.engine.runtime.runner import Features, Graph, Inputs, ModelFile, Runner

SAME = "the features of the last call"
"""Stands in for megabytes that the child already has."""


class NetworkProcess:
    """Once `wait` has returned, any thread may use it as a `Runner`."""

    model: "ModelFile"
    device: str

    def __init__(self, model: str, device: str) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, model, device],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._requests, self._replies = cast(IO[bytes], self._child.stdin), cast(IO[bytes], self._child.stdout)
        self._turn = threading.Lock()
        self._features: object = None
        self.pid = self._child.pid
        self.warnings: queue.SimpleQueue[str] = queue.SimpleQueue()

    def wait(self, job: Job) -> None:
        """Until the networks have loaded, passing on the progress of a download."""
        with self._turn:
            self.model = self._reply(job)

    def expect(self, photos: int) -> None:
        with self._turn:
            self._ask("expect", photos)

    def run(self, graph: "Graph", features: "Features", inputs: "Inputs") -> "list[Floats]":
        with self._turn:
            sent = SAME if features is self._features else features
            self._features = None
            outputs = self._ask("run", graph, sent, inputs)
            self._features = outputs if graph == "encode" else features
            return outputs

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def close(self) -> None:
        """Returns at once. The child stops whatever it is doing, and leaves."""
        threading.Thread(target=self._reap, daemon=True).start()

    def _reap(self) -> None:
        with suppress(OSError):
            self._requests.close()
        self._child.wait()
        with self._turn:
            self._replies.close()

    def _ask(self, *request: object) -> Any:
        with suppress(OSError, ValueError):  # a child that has gone is noticed when its reply is read
            _send(self._requests, request)
        return self._reply(Job())

    def _reply(self, job: Job) -> Any:
        while True:
            try:
                kind, value = pickle.load(self._replies)
            except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
                self._child.kill()
                self._child.wait()
                raise ModelError("the model stopped unexpectedly, perhaps for lack of memory") from error
            if kind == "answer":
                self.device, answer = value
                return answer
            if kind == "error":
                raise ModelError(value)
            if kind == "warning":
                self.warnings.put(value)
            else:
                job.report(*value)


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


class _Child(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what a library prints must not land among the replies
        self._requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._job = Job(self._report)
        self._reported = 0.0
        self._features: Features = []

    def serve(self, model: str, device: str) -> None:
        logging.getLogger("softshadow").addHandler(self)
        try:
            from softshadow_plugin.engine.runtime.local import LocalRunner

            # On Windows, NumPy's import hangs while another thread is reading standard input.
            threading.Thread(target=self._listen, daemon=True).start()
            runner = LocalRunner(model, device, self._job)
        except Exception as error:
            self._fail(error)
            return
        self._tell("answer", (runner.device, runner.model))
        methods: dict[str, Callable[..., object]] = {"run": partial(self._run, runner), "expect": runner.expect}
        while request := self._requests.get():
            name, *arguments = request
            try:
                answer = methods[name](*arguments)
                self._tell("answer", (runner.device, answer))
            except Exception as error:
                self._fail(error)

    def _run(self, runner: "Runner", graph: "Graph", sent: "Features | str", inputs: "Inputs") -> "list[Floats]":
        features = self._features if isinstance(sent, str) else sent
        outputs = runner.run(graph, features, inputs)
        self._features = outputs if graph == "encode" else features
        return outputs

    def emit(self, record: logging.LogRecord) -> None:
        self._tell("warning", record.getMessage())

    def _listen(self) -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._requests.put(pickle.load(sys.stdin.buffer))
        self._job.cancel()
        self._requests.put(None)
        time.sleep(1)  # for a half-made file to be cleared away; a stalled download is not waited for
        os._exit(0)

    def _report(self, step: str, done: int, total: int) -> None:
        if time.monotonic() - self._reported > 0.05:
            self._reported = time.monotonic()
            self._tell("progress", (step, done, total))

    def _fail(self, error: Exception) -> None:
        self._tell("error", str(error) if isinstance(error, SoftShadowError) else f"the model failed ({error!r})")

    def _tell(self, kind: str, value: object) -> None:
        with suppress(OSError):
            _send(self._replies, (kind, value))


if __name__ == "__main__":
    try:
        _Child().serve(*sys.argv[1:])
    finally:
        os._exit(0)  # an orderly exit would wait for the lock on standard input
