"""Encoding several photos in one call, which a GPU does in little more time than one."""

import threading
from concurrent.futures import Future

import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_plugin.engine.runtime.networks import Networks


class BatchedNetworks(Networks):
    """Photos that arrive while the encoder is busy go through it together next, so none waits for a batch to fill."""

    def __init__(self, networks: Networks) -> None:
        vars(self).update(vars(networks))
        self._waiting: list[tuple[Floats, Future[list[Floats]]]] = []
        self._busy = threading.Lock()

    def encode(self, photo: Floats) -> list[Floats]:
        features: Future[list[Floats]] = Future()
        self._waiting.append((photo, features))
        with self._busy:
            if not features.done():
                self._encode_together([self._waiting.pop(0) for _ in range(len(self._waiting))])
        return features.result()

    def _encode_together(self, batch: list[tuple[Floats, "Future[list[Floats]]"]]) -> None:
        photos = np.stack([photo.transpose(2, 0, 1) for photo, _ in batch]).copy()
        try:
            # The CPU, which a failing GPU gives way to at any time, takes one photo a call.
            groups = self._run(
                lambda backend: (
                    backend.encode(photos)
                    if self.device != "cpu"
                    else [
                        np.concatenate(parts)
                        for parts in zip(*(backend.encode(one[None]) for one in photos), strict=True)
                    ]
                )
            )
        except Exception as error:
            for _, features in batch:
                features.set_exception(error)
            return
        for index, (_, features) in enumerate(batch):
            features.set_result([group[index : index + 1] for group in groups])
