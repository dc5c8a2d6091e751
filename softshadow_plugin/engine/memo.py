"""Keeping a stage's last answer."""

from collections.abc import Callable
from typing import Concatenate, Generic, ParamSpec, TypeVar

from softshadow_plugin.core.job import Job

P = ParamSpec("P")
T = TypeVar("T")


class Memo(Generic[P, T]):
    """A stage is a function of frozen arguments and of nothing else, so they are the whole key."""

    def __init__(self, stage: Callable[Concatenate[Job, P], T]) -> None:
        self._stage = stage
        self._last: tuple[object, T] | None = None

    @property
    def last(self) -> T | None:
        return self._last[1] if self._last else None

    def __call__(self, job: Job, *args: P.args, **kwargs: P.kwargs) -> T:
        job.check()
        if self._last is None or self._last[0] != (args, kwargs):
            self._last = (args, kwargs), self._stage(job, *args, **kwargs)
        return self._last[1]
