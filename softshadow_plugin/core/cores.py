"""How many cores a piece of work may spread over. More threads than cores only spin and wait for each other."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import cv2

A = TypeVar("A")
B = TypeVar("B")

_sharers: list[int] = []


def count() -> int:
    """OpenCV's count, which heeds a container's limit."""
    return cv2.getNumThreads()


def share() -> int:
    """For the calling thread."""
    sharers = _sharers.copy()
    return max(count() // len(sharers), 1) if threading.get_ident() in sharers else count()


def mapped(work: Callable[[A], B], items: Iterable[A]) -> list[B]:
    """In order, on the calling thread's share."""
    if (threads := share()) == 1:
        return list(map(work, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))


def both(first: Callable[[], A], second: Callable[[], B]) -> tuple[A, B]:
    """Their results, worked out side by side."""
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(second)
        return first(), other.result()


@contextmanager
def sharing() -> Iterator[None]:
    """The threads that are in such a block divide the cores among them."""
    _sharers.append(thread := threading.get_ident())
    try:
        yield
    finally:
        _sharers.remove(thread)
