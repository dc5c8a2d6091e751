"""A photo's file, and what is stored of its edit."""

from dataclasses import dataclass, field
from pathlib import Path

from softshadow_gui.state.recovery import SAMPLE_SUFFIX, Autosave, Orphan, is_unnamed, orphans, stamp
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.errors import EditError
from softshadow_plugin.core.files import read_photo
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.core.sidecar import read_sidecar, sidecar_path


def shown_name(path: Path) -> str:
    if is_unnamed(path):
        return "Sample" if path.suffix == SAMPLE_SUFFIX else "Pasted picture"
    return path.name


@dataclass(eq=False)
class PhotoFile:
    path: Path
    stamp: str
    sidecar_stamp: str
    photo: Photo
    autosave: Autosave
    saved: Edit = field(default_factory=Edit)
    """What opening the photo again would give."""
    has_edit: bool = False
    """Whether `saved` is the user's."""
    keeps_original: bool = False
    outdated: Edit | None = None
    """A saved edit that was made before the photo changed."""
    unreadable: str | None = None
    """Why the saved edit cannot be used."""
    recovered: Orphan | None = None

    @classmethod
    def read(cls, path: Path) -> "PhotoFile":
        file = cls(path, stamp(path), stamp(sidecar_path(path)), read_photo(path), Autosave(path))
        try:
            sidecar = read_sidecar(path, file.photo)
        except EditError as error:
            file.unreadable, sidecar = str(error), None
        if sidecar and sidecar.photo_changed:
            file.outdated = sidecar.edit
        elif sidecar:
            file.saved, file.keeps_original = sidecar.edit, sidecar.keep_original
            file.has_edit = sidecar.edit != Edit() or not sidecar.keep_original
        file.recovered = next((o for o in orphans() if isinstance(o, Orphan) and o.autosave.photo == path), None)
        if file.recovered:
            file.autosave = file.recovered.autosave
        return file

    @property
    def unnamed(self) -> bool:
        return is_unnamed(self.path)

    @property
    def stem(self) -> str:
        """What the names of its exports start with."""
        return shown_name(self.path) if self.unnamed else self.path.stem

    @property
    def changed(self) -> bool:
        """Whether another program has written the file since it was read."""
        return stamp(self.path) not in (self.stamp, "")

    @property
    def saved_elsewhere(self) -> bool:
        """Whether another window has saved an edit of this photo since it was read."""
        sidecar = sidecar_path(self.path)
        return stamp(sidecar) not in (self.sidecar_stamp, "") and sidecar.is_file()
