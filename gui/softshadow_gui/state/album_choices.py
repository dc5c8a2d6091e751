"""What Process All was last asked to do with an album, which the settings keep."""

import hashlib
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from softshadow_gui.state.settings import SettingsFile, from_json
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.engine.album import Options


@dataclass(frozen=True)
class RunChoices:
    output: str
    format: str = ""
    """Empty for each photo's own."""
    shadows: str = "spoiling"
    strength: int = 100
    """Percent. Like `shadows` and `whiten`, it is for photos that have no saved edit."""
    whiten: bool = False
    include_doubtful: bool = False
    strip_metadata: bool = False
    save_mask: bool = False
    report: bool = False

    @classmethod
    def remembered(cls, settings: SettingsFile, inputs: list[Path]) -> Self:
        first, fields = inputs[0], settings.latest().albums.get(_key(inputs))
        output = first.parent / (f"{first.name} without shadows" if len(inputs) == 1 else "Without shadows")
        return from_json(cls(str(output)), fields if isinstance(fields, dict) else {})

    def remember(self, settings: SettingsFile, inputs: list[Path]) -> None:
        settings.remember_album(_key(inputs), asdict(self))

    @property
    def edit(self) -> Edit:
        """What such a run does to a photo that has no saved edit."""
        return Edit(strength=self.strength / 100, whiten=self.whiten, scope=self.shadows)

    def options(self, model: str, overwrite: bool) -> Options:
        return Options(
            format=self.format or None,
            shadows="all" if self.shadows == "all" else None,
            strength=None if self.strength == 100 else self.strength / 100,
            whiten=self.whiten,
            saved_edits_win=True,
            model=model,
            include_doubtful=self.include_doubtful,
            strip_metadata=self.strip_metadata,
            save_mask=self.save_mask,
            overwrite=overwrite,
            report=self.report,
        )


def _key(inputs: list[Path]) -> str:
    """Short, however many photos were dropped, and the same in any order."""
    return hashlib.sha256(b"\0".join(sorted(map(os.fsencode, inputs)))).hexdigest()[:16]
