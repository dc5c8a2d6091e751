"""How many cores a piece of work may spread over. More threads than cores only spin and wait for each other."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import cv2

_sharers: list[int] = []


def count() -> int:
    """OpenCV's count, which heeds a container's limit."""
    return cv2.getNumThreads()


def share() -> int:
    """For the calling thread."""
    sharers = _sharers.copy()
    return max(count() // len(sharers), 1) if threading.get_ident() in sharers else count()


@contextmanager
def sharing() -> Iterator[None]:
    """The threads that are in such a block divide the cores among them."""
    _sharers.append(thread := threading.get_ident())
    try:
        yield
    finally:
        _sharers.remove(thread)
