"""Encoding several photos in one call, which a GPU does in little more time than one."""

import threading
from concurrent.futures import Future

import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.engine.runtime.runner import Features, Graph, Inputs, ModelFile, Runner


class Batching:
    """Photos that arrive while a GPU is encoding go through it together next, so none waits for a batch to fill."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._waiting: list[tuple[Floats, Future[Features]]] = []
        self._busy = threading.Lock()

    @property
    def model(self) -> ModelFile:
        return self._runner.model

    @property
    def device(self) -> str:
        return self._runner.device

    def expect(self, photos: int) -> None:
        self._runner.expect(photos)

    def run(self, graph: Graph, features: Features, inputs: Inputs) -> list[Floats]:
        if graph != "encode" or self.device == "cpu":
            return self._runner.run(graph, features, inputs)
        encoded: Future[Features] = Future()
        self._waiting.append((inputs["photo"], encoded))
        with self._busy:
            if not encoded.done():
                self._encode_together([self._waiting.pop(0) for _ in range(len(self._waiting))])
        return encoded.result()

    def _encode_together(self, batch: list[tuple[Floats, Future[Features]]]) -> None:
        try:
            groups = self._runner.run("encode", [], {"photo": np.concatenate([photo for photo, _ in batch])})
        except BaseException as error:  # the other threads are waiting for these too
            for _, encoded in batch:
                encoded.set_exception(error)
            return
        for index, (_, encoded) in enumerate(batch):
            encoded.set_result([group[index : index + 1] for group in groups])
