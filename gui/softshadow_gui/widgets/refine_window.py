"""The editor as GIMP and Krita open it."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QKeyEvent, QKeySequence

from softshadow_gui.state.document import Document, Outcome
from softshadow_gui.state.settings import SettingsFile
from softshadow_gui.widgets.editor_window import EditorWindow
from softshadow_gui.widgets.parts import action, action_button, there
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.engine.runtime.process import NetworkProcess


class RefineWindow(EditorWindow):
    def __init__(self, settings: SettingsFile, process: NetworkProcess, photo: Photo, edit: Edit, title: str) -> None:
        super().__init__(settings, process)
        self.applied: Outcome | None = None
        self.apply = action(self, "&Apply", self._apply, "Ctrl+Return", "Ctrl+Enter")
        self.cancel = action(self, "&Cancel", self.close, QKeySequence.StandardKey.Close)
        self.add_menu("&File", [self.apply, self.cancel])
        self.add_editor_menus()
        self.add_menu("&Help", [self.shortcuts])
        self.add_top_bar([], [action_button(self.cancel), action_button(self.apply, "primary")])
        self.setWindowTitle(f"{title} \N{EN DASH} SoftShadow")
        self.set_document(Document(photo, edit, self.model))
        self.canvas.setFocus()
        self.model.changed.connect(self._refresh)
        self._refresh()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """Esc cancels, as in a host's own dialogs, but not once there is work to lose."""
        if there(event).key() == Qt.Key.Key_Escape and not there(self.document).history.undo_name:
            self.close()

    def _refresh(self) -> None:
        self.apply.setEnabled(self.model.networks is not None)

    def _apply(self) -> None:
        document = there(self.document)
        document.lane.run(document.snapshot(), self._finish)

    def _finish(self, outcome: Outcome) -> None:
        self.applied = outcome
        self.close()
