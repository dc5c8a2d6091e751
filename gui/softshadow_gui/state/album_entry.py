"""A photo of an album, and how it stands."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from softshadow_plugin.core.errors import EditError
from softshadow_plugin.core.layered import layered_format
from softshadow_plugin.core.sidecar import has_sidecar, keeps_original
from softshadow_plugin.engine.album import Outcome, Review, Status, remembered
from softshadow_plugin.engine.album.scan import scan


class State(Enum):
    WAITING = "Not processed"
    CORRECTED = "Corrected"
    REMOVED = "Done"
    UNCHANGED = "No shadow"
    KEPT = "Original kept"
    DOUBTFUL = "Doubtful"
    OTHER_SHADOWS = "Shadows left"
    OLD_EDIT = "Look again"
    FAILED = "Failed"


TO_CHECK = frozenset({State.DOUBTFUL, State.OTHER_SHADOWS, State.OLD_EDIT})
_REVIEWS = {Review.OTHER_SHADOWS: State.OTHER_SHADOWS, Review.OLD_EDIT: State.OLD_EDIT}


@dataclass(eq=False)
class Entry:
    path: Path
    state: State = State.WAITING
    result: Path | None = None
    """The picture to show for it, once that is not the photo itself."""
    error: str | None = None
    behind: bool = False
    """Whether its sidecar says something that the folder of results does not show yet."""

    def take(self, outcome: Outcome) -> None:
        flat = outcome.changed and outcome.output and not layered_format(outcome.output)
        self.state, self.result, self.behind = _state_of(outcome), outcome.output if flat else None, False
        self.error = f"{outcome.error}. In Process All, tick “Replace files”." if outcome.in_the_way else outcome.error

    def take_sidecar(self, keeps_original: bool, has_edit: bool) -> None:
        self.state = State.KEPT if keeps_original else State.CORRECTED if has_edit else State.WAITING
        self.result, self.error, self.behind = None if keeps_original else self.result, None, True


def list_photos(inputs: list[Path], output: Path) -> list[Entry]:
    """In natural order, each as the last run into `output` left it."""
    found = scan(inputs, output)
    found.require_photos(inputs)
    entries, outcomes = [Entry(path) for path, _ in found.photos], remembered(inputs, output)
    for entry in entries:
        if entry.path in outcomes:
            entry.take(outcomes[entry.path])
        elif has_sidecar(entry.path):
            entry.take_sidecar(_keeps_original(entry.path), has_edit=True)
    return entries


def _keeps_original(photo: Path) -> bool:
    try:
        return keeps_original(photo)
    except EditError:
        return False  # opening the photo says what is wrong


def _state_of(outcome: Outcome) -> State:
    if outcome.status is Status.FAILED:
        return State.FAILED
    if outcome.kept_original:
        return State.KEPT
    if outcome.review and (outcome.status is not Status.DOUBTFUL):
        return _REVIEWS[outcome.review]
    return State[outcome.status.name]
