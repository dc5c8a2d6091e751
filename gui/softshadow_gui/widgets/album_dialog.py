"""Asks where an album's results go."""

from pathlib import Path

from PyQt6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from softshadow_gui.state.album import Album
from softshadow_gui.widgets.dialogs import choose_folder
from softshadow_gui.widgets.parts import button, column, label, row, there
from softshadow_gui.widgets.settings_dialog import Choice
from softshadow_plugin.engine.album import Options
from softshadow_plugin.engine.album.naming import FORMATS


class AlbumDialog(QDialog):
    def __init__(self, parent: QWidget, album: Album) -> None:
        super().__init__(parent)
        self.setWindowTitle("Process All Photos")
        self._beside, last = album.inputs[0].parent, album.options or Options()
        self.folder = QLineEdit(str(album.output))
        self.folder.setAccessibleName("Folder for the results")
        formats = {"": "Same as each photo"} | {name: kind.label for name, kind in FORMATS.items()}
        self.format = Choice(formats, last.format or "")
        self.format.setAccessibleName("Format")
        self.doubtful = QCheckBox("Change &doubtful photos too, instead of leaving them for me to check")
        self.doubtful.setChecked(last.include_doubtful)
        self.overwrite = QCheckBox("&Replace files that are already in that folder")
        browse = button("&Choose…", lambda: choose_folder(self, "Folder for the Results", self._beside, self._chosen))
        browse.setAutoDefault(False)
        form = QFormLayout()
        form.setSpacing(10)
        form.addRow("Results go in", row(self.folder, browse))
        form.addRow("&Format", self.format)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        start = there(buttons.addButton("Process", QDialogButtonBox.ButtonRole.AcceptRole))
        start.setDefault(True)
        self.folder.textChanged.connect(lambda text: start.setEnabled(bool(text.strip())))
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        note = label("Your corrections are used, and the originals are never changed.", "quiet")
        self.setLayout(column(form, self.doubtful, self.overwrite, note, buttons, margin=18, gap=12))
        self.setMinimumWidth(580)

    @property
    def output(self) -> Path:
        return self._beside / Path(self.folder.text()).expanduser()

    @property
    def options(self) -> Options:
        doubtful, overwrite = self.doubtful.isChecked(), self.overwrite.isChecked()
        return Options(format=self.format.value or None, include_doubtful=doubtful, overwrite=overwrite)

    def _chosen(self, folder: Path) -> None:
        self.folder.setText(str(folder))
