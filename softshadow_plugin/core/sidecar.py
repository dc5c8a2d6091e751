"""An edit saved beside its photo, as `photo.jpg.softshadow.json`."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

from softshadow_plugin.core.atomic import atomic_write
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.errors import EditError

FORMAT_VERSION = 1
SUFFIX = ".softshadow.json"


@dataclass(frozen=True)
class Sidecar:
    edit: Edit
    photo_changed: bool
    """The photo's file is no longer the one that the edit was made on."""


def sidecar_path(photo: Path) -> Path:
    return photo.with_name(photo.name + SUFFIX)


def fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_sidecar(photo: Path) -> Sidecar | None:
    """The photo's saved edit, if it has one."""
    path = sidecar_path(photo)
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises when the suffix makes the name too long
        return None
    try:
        data = json.loads(path.read_bytes())
        if data["version"] > FORMAT_VERSION:
            raise EditError("the edit was made by a newer SoftShadow; upgrade to open it")
        return Sidecar(Edit.from_dict(data["edit"]), data["photo_sha256"] != fingerprint(photo))
    except (EditError, OSError) as error:
        raise EditError(f"{path}: {error}") from error
    except (KeyError, TypeError, ValueError) as error:
        raise EditError(f"{path}: the saved edit is damaged ({error})") from error


def write_sidecar(photo: Path, edit: Edit) -> None:
    path = sidecar_path(photo)
    try:
        data = {"version": FORMAT_VERSION, "photo_sha256": fingerprint(photo), "edit": edit.to_dict()}
        with atomic_write(path) as partial:
            partial.write_text(json.dumps(data), encoding="utf-8")
    except OSError as error:
        raise EditError(f"{path}: cannot save the edit: {error.strerror}") from error
