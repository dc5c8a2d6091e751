"""An open photo, its edit, and the result that follows the edit."""

from collections.abc import Callable
from dataclasses import dataclass

from PyQt6.QtCore import QObject, pyqtSignal

from softshadow_gui.state.history import History
from softshadow_gui.state.lane import Lane
from softshadow_gui.state.model import Model
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.engine.render.relight import Relight
from softshadow_plugin.engine.session import Session


@dataclass(frozen=True, eq=False)
class Outcome:
    edit: Edit
    relight: Relight


class Document(QObject):
    """The edit changes at once. The outcome follows from another thread, skipping edits that were overtaken."""

    committed = pyqtSignal()
    """The history has changed."""
    relit = pyqtSignal()
    failed = pyqtSignal(str)

    def __init__(self, photo: Photo, edit: Edit, model: Model) -> None:
        super().__init__()
        self.photo, self.edit, self.history = photo, edit, History(edit)
        self.outcome: Outcome | None = None
        self.lane = Lane(self._fail)
        self._model = model
        self._session: Session | None = None
        self._asked: Edit | None = None
        model.ready.connect(self.retry)
        self.retry()

    @property
    def dragging(self) -> bool:
        return self.edit != self.history.edit

    def try_out(self, edit: Edit) -> None:
        """Show an edit that is not yet a step, as during a drag."""
        self.edit = edit
        # Work that has started is left to finish, or nothing would show until the drag ended.
        self._ask(interrupt=False)

    def commit(self, name: str, edit: Edit, merge: bool = False) -> None:
        self.history.add(name, edit, merge)
        self.revert()

    def undo(self) -> None:
        self.history.undo()
        self.revert()

    def redo(self) -> None:
        self.history.redo()
        self.revert()

    def revert(self) -> None:
        """Go back to the history's edit."""
        self.edit = self.history.edit
        self._ask(interrupt=True)
        self.committed.emit()

    def retry(self) -> None:
        self._asked = None
        self._ask(interrupt=True)

    def snapshot(self) -> Callable[[Job], Outcome]:
        """Work for any thread that gives the outcome of the edit as it is now, even after the photo is closed."""
        photo, edit, outcome, networks = self.photo, self.edit, self.outcome, self._model.networks
        if outcome and outcome.edit == edit and not self.lane.busy:
            return lambda _: outcome
        assert networks is not None
        return lambda job: Outcome(edit, Session(photo, networks, job).relight(edit, job))

    def close(self) -> None:
        self._model.ready.disconnect(self.retry)
        self.lane.close()

    def _ask(self, interrupt: bool) -> None:
        edit, networks = self.edit, self._model.networks
        if networks is None or edit == self._asked:
            return

        def work(job: Job) -> Outcome:
            session = self._session
            if session is None or session.networks is not networks:
                session = self._session = Session(self.photo, networks)
            relight = session.relight(edit, job)
            _ = relight.unchanged  # it is cached, and too slow to be first read on the UI thread
            return Outcome(edit, relight)

        self._asked = edit
        self.lane.cancel(running=interrupt)
        self.lane.run(work, self._arrive)

    def _arrive(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self._model.pass_on_warnings()
        self.relit.emit()

    def _fail(self, reason: str) -> None:
        self._asked = None
        if not self._model.stop_if_dead(reason):
            self.failed.emit(reason)
