"""Undo and redo."""

from collections import deque
from typing import NamedTuple

from softshadow_plugin.core.edit import Edit

MOST_STEPS = 500
"""A step shares its strokes and shadows with the step before, so this many stay small."""


class Step(NamedTuple):
    name: str
    edit: Edit


class History:
    def __init__(self, edit: Edit) -> None:
        self._done = deque([Step("", edit)], MOST_STEPS + 1)
        self._undone: list[Step] = []

    @property
    def edit(self) -> Edit:
        return self._done[-1].edit

    @property
    def previous(self) -> Edit | None:
        return self._done[-2].edit if len(self._done) > 1 else None

    @property
    def undo_name(self) -> str | None:
        return self._done[-1].name if len(self._done) > 1 else None

    @property
    def redo_name(self) -> str | None:
        return self._undone[-1].name if self._undone else None

    def add(self, name: str, edit: Edit, merge: bool = False) -> None:
        """With `merge`, a step of the same name just before becomes part of this one."""
        if merge and not self._undone and self.undo_name == name:
            self._done.pop()
        if edit != self.edit:
            self._done.append(Step(name, edit))
            self._undone.clear()

    def settle(self, asked: Edit, settled: Edit) -> None:
        """Put an edit with its result in place of the present step's, which had none. It is no step of its own."""
        if self.edit == asked:
            self._done[-1] = self._done[-1]._replace(edit=settled)

    def undo(self) -> None:
        if len(self._done) > 1:
            self._undone.append(self._done.pop())

    def redo(self) -> None:
        if self._undone:
            self._done.append(self._undone.pop())
