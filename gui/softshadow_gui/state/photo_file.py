"""A photo's file, and what is stored of its edit."""

from dataclasses import dataclass
from pathlib import Path

from softshadow_gui.state.recovery import Autosave, Orphan, is_pasted, orphans, stamp
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.errors import EditError
from softshadow_plugin.core.files import read_photo
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.core.sidecar import read_sidecar

PASTED = "Pasted picture"


def shown_name(path: Path) -> str:
    return PASTED if is_pasted(path) else path.name


@dataclass(eq=False)
class PhotoFile:
    path: Path
    photo: Photo
    stamp: str
    autosave: Autosave
    saved: Edit
    """What opening the photo again would give."""
    outdated: Edit | None = None
    """A saved edit that was made before the photo changed."""
    unreadable: str | None = None
    """Why the saved edit cannot be used."""
    recovered: Orphan | None = None

    @classmethod
    def read(cls, path: Path) -> "PhotoFile":
        before = stamp(path)
        file = cls(path, read_photo(path), before, Autosave(path), Edit())
        try:
            sidecar = read_sidecar(path)
        except EditError as error:
            file.unreadable, sidecar = str(error), None
        if sidecar and sidecar.photo_changed:
            file.outdated = sidecar.edit
        elif sidecar:
            file.saved = sidecar.edit
        file.recovered = next((o for o in orphans() if isinstance(o, Orphan) and o.autosave.photo == path), None)
        if file.recovered:
            file.autosave = file.recovered.autosave
        return file

    @property
    def pasted(self) -> bool:
        return is_pasted(self.path)

    @property
    def changed(self) -> bool:
        """Whether another program has written the file since it was read."""
        return stamp(self.path) not in (self.stamp, "")
