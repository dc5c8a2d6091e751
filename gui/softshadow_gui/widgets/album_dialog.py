"""Asks where an album's results go, and offers what `softshadow remove` does for a folder."""

from PyQt6.QtWidgets import QDialog, QWidget

from softshadow_gui.state.album import Album
from softshadow_gui.state.album_choices import RunChoices
from softshadow_gui.widgets.fields import Choice, FolderField, confirming, form, number, tick
from softshadow_gui.widgets.parts import column, label
from softshadow_plugin.engine.album.naming import FORMATS

SHADOWS = {"spoiling": "Those that spoil a photo", "all": "Every cast shadow"}
SWITCHES = {
    "whiten": "&Whiten paper or a plain backdrop",
    "include_doubtful": "Change &doubtful photos too, instead of leaving them for me to check",
    "strip_metadata": "Leave out the &metadata, such as the place and date",
    "save_mask": "Write each photo's shadow mas&k too",
    "report": "Write a re&port page with before and after",
}


class AlbumDialog(QDialog):
    def __init__(self, parent: QWidget, album: Album) -> None:
        super().__init__(parent)
        self.setWindowTitle("Process All Photos")
        last = album.choices
        self.folder = FolderField(album.output, album.inputs[0].parent, "Folder for the Results")
        formats = {"": "Same as each photo"} | {name: kind.label for name, kind in FORMATS.items()}
        self.format, self.shadows = Choice(formats, last.format), Choice(SHADOWS, last.shadows)
        self.strength = number((1, 200), last.strength, "%")
        self.switches = {name: tick(text, getattr(last, name)) for name, text in SWITCHES.items()}
        self.overwrite = tick("&Replace files in the way, but no original and no other photo's result", False)
        buttons, start = confirming(self, "Process")
        self.folder.text.textChanged.connect(lambda text: start.setEnabled(bool(text.strip())))
        rows = {"Results &go in": self.folder, "&Format": self.format, "&Shadows": self.shadows}
        ticks = column(*self.switches.values(), self.overwrite)
        note = label("Photos that you corrected keep their own settings. The originals are never changed.", "quiet")
        self.setLayout(column(form(rows | {"S&trength": self.strength}), ticks, note, buttons, margin=18, gap=12))
        self.setMinimumWidth(580)

    @property
    def choices(self) -> RunChoices:
        switches = {name: box.isChecked() for name, box in self.switches.items()}
        return RunChoices(
            str(self.folder.path), self.format.value, self.shadows.value, self.strength.value(), **switches
        )
