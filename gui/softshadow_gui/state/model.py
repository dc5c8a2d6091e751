"""The model's life in the app: loading, ready, or stopped with a reason."""

from PyQt6.QtCore import QObject, pyqtSignal

from softshadow_gui.state.lane import Lane
from softshadow_gui.state.settings import SettingsFile
from softshadow_plugin.engine.runtime.networks import Networks
from softshadow_plugin.engine.runtime.process import NetworkProcess


class Model(QObject):
    progressed = pyqtSignal(str, object, object)
    """The step, and its bytes done and in all, which may exceed Qt's integers."""
    ready = pyqtSignal()
    changed = pyqtSignal()
    """`networks` has come or gone."""
    stopped = pyqtSignal(str)
    warned = pyqtSignal(str)

    def __init__(self, settings: SettingsFile, process: NetworkProcess) -> None:
        super().__init__()
        self._settings, self.process = settings, process
        self.networks: Networks | None = None
        self._lane = Lane(self.stop)
        self._wait()

    @property
    def loading(self) -> bool:
        return self._lane.busy

    def restart(self) -> None:
        """Load the model that the settings name. A download resumes where it stopped."""
        self._end()
        self.process = NetworkProcess(self._settings.now.model, self._settings.now.device)
        self._wait()
        self.changed.emit()

    def stop(self, reason: str) -> None:
        self._end()
        self.stopped.emit(reason)
        self.changed.emit()

    def stop_if_dead(self, reason: str) -> bool:
        """For work that has failed. Returns whether the model's end explains that."""
        if self.networks and not self.process.alive:
            self.stop(f"{reason}. Your corrections are kept.")
        return self.networks is None

    def pass_on_warnings(self) -> None:
        while not self.process.warnings.empty():
            self.warned.emit(self.process.warnings.get())

    def close(self) -> None:
        self._end()
        self._lane.close()

    def _end(self) -> None:
        self.networks = None
        self._lane.cancel()
        self.process.close()

    def _wait(self) -> None:
        self._lane.run(self.process.wait, self._loaded, progress=self.progressed.emit)

    def _loaded(self, _: None) -> None:
        self.networks = Networks(self.process)
        self.pass_on_warnings()
        self.ready.emit()
        self.changed.emit()
