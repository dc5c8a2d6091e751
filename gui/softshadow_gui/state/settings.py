"""What the app remembers between runs. Several windows share the file, so each writes only what it has changed."""

import json
import logging
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

from softshadow_plugin.core.atomic import atomic_write

T = TypeVar("T")
FORMAT_VERSION = 2
"""Version 1 lacks `export` and `albums`, which then start empty."""
FOLDER_VARIABLE = "SOFTSHADOW_APP_DIR"
MOST_RECENT = 8
MOST_ALBUMS = 100
LOCK_SECONDS = 2
log = logging.getLogger("softshadow")


def app_folder() -> Path:
    """Holds the settings and the autosaves."""
    return Path(os.environ.get(FOLDER_VARIABLE) or platformdirs.user_data_path("softshadow", appauthor=False) / "app")


def from_json(defaults: T, data: Mapping[str, Any]) -> T:
    """A dataclass with those values of `data` that are of their default's type."""
    kinds = {each.name: type(getattr(defaults, each.name)) for each in fields(defaults)}  # type: ignore[arg-type]
    return replace(defaults, **{name: data[name] for name in kinds if type(data.get(name)) is kinds[name]})  # type: ignore[type-var]


@dataclass(frozen=True)
class Settings:
    model: str = "default"
    device: str = "auto"
    theme: str = "system"
    display_profile: str = ""
    """An ICC file, or nothing for sRGB."""
    recent: list[str] = field(default_factory=list)
    geometry: str = ""
    export: dict[str, Any] = field(default_factory=dict)
    """The fields of the last export's `ExportChoices`."""
    albums: dict[str, Any] = field(default_factory=dict)
    """By an album's key, the fields of its last `RunChoices`. The latest album is the last."""


class SettingsFile:
    def __init__(self, **for_this_run: Any) -> None:
        self.path = app_folder() / "settings.json"
        self.refusal: str | None = None
        """Why the file is neither used nor replaced."""
        self.now = replace(self._read(), **for_this_run)

    def change(self, **values: Any) -> None:
        """A value that this window already has is not written, since another window may have changed it."""
        if changes := {name: value for name, value in values.items() if value != getattr(self.now, name)}:
            self._update(lambda settings: replace(settings, **changes))

    def remember(self, opened: Path) -> None:
        def first(settings: Settings) -> Settings:
            others = [path for path in settings.recent if path != str(opened)]
            return replace(settings, recent=[str(opened), *others][:MOST_RECENT])

        self._update(first)

    def remember_export(self, choices: dict[str, Any]) -> None:
        self._update(lambda settings: replace(settings, export=choices))

    def remember_album(self, key: str, choices: dict[str, Any]) -> None:
        def last(settings: Settings) -> Settings:
            others = [item for item in settings.albums.items() if item[0] != key]
            return replace(settings, albums=dict([*others, (key, choices)][-MOST_ALBUMS:]))

        self._update(last)

    def forget_paths(self) -> None:
        self._update(lambda settings: replace(settings, recent=[], albums={}))

    def latest(self) -> Settings:
        """With what other windows have saved since this one started."""
        saved = self._read()
        return self.now if self.refusal or not self.path.exists() else saved

    def _read(self) -> Settings:
        try:
            data = json.loads(self.path.read_bytes())
            if data["version"] > FORMAT_VERSION:
                self.refusal = f"{self.path} is from a newer SoftShadow, so these settings last only until you quit."
                return Settings()
            return from_json(Settings(), data)
        except (OSError, KeyError, TypeError, ValueError):
            return Settings()  # a first run, or a damaged file that holds nothing worth an interruption

    def _update(self, change: Callable[[Settings], Settings]) -> None:
        from filelock import FileLock  # too slow to import before the window shows

        self.now = change(self.now)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock"), LOCK_SECONDS):
                saved = change(self._read())
                if self.refusal:
                    return
                with atomic_write(self.path) as partial:
                    partial.chmod(0o600)  # it names the user's photos
                    partial.write_text(json.dumps({"version": FORMAT_VERSION, **asdict(saved)}), encoding="utf-8")
        except OSError as error:
            log.warning("%s: cannot save the settings: %s", self.path, error.strerror or error)
