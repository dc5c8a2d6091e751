"""What the app remembers between runs."""

import json
import logging
import os
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import platformdirs

from softshadow_plugin.core.atomic import atomic_write

FORMAT_VERSION = 1
FOLDER_VARIABLE = "SOFTSHADOW_APP_DIR"
MOST_RECENT = 8
log = logging.getLogger("softshadow")


def app_folder() -> Path:
    """Holds the settings and the autosaves."""
    return Path(os.environ.get(FOLDER_VARIABLE) or platformdirs.user_data_path("softshadow", appauthor=False) / "app")


@dataclass(frozen=True)
class Settings:
    model: str = "default"
    device: str = "auto"
    theme: str = "system"
    display_profile: str = ""
    """An ICC file, or nothing for sRGB."""
    recent: list[str] = field(default_factory=list)
    geometry: str = ""


class SettingsFile:
    def __init__(self, **for_this_run: Any) -> None:
        self.path = app_folder() / "settings.json"
        self.refusal: str | None = None
        """Why the file is neither used nor replaced."""
        self._saved = self._read()
        self.now = replace(self._saved, **for_this_run)

    def _read(self) -> Settings:
        try:
            data = json.loads(self.path.read_bytes())
            if data["version"] > FORMAT_VERSION:
                self.refusal = f"{self.path} is from a newer SoftShadow, so these settings last only until you quit."
                return Settings()
            kinds = {name: type(value) for name, value in asdict(Settings()).items()}
            return Settings(**{name: data[name] for name in kinds if isinstance(data.get(name), kinds[name])})
        except (OSError, KeyError, TypeError, ValueError):
            return Settings()  # a first run, or a damaged file that holds nothing worth an interruption

    def change(self, **changes: Any) -> None:
        changes = {name: value for name, value in changes.items() if value != getattr(self.now, name)}
        self.now, self._saved = replace(self.now, **changes), replace(self._saved, **changes)
        if self.refusal:
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(self.path) as partial:
                partial.write_text(json.dumps({"version": FORMAT_VERSION, **asdict(self._saved)}), encoding="utf-8")
        except OSError as error:
            log.warning("%s: cannot save the settings: %s", self.path, error.strerror)

    def remember(self, opened: Path) -> None:
        others = [path for path in self.now.recent if path != str(opened)]
        self.change(recent=[str(opened), *others][:MOST_RECENT])
