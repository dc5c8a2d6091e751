"""An edit saved beside its photo, as `photo.jpg.softshadow.json`."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from softshadow_plugin.core.atomic import atomic_write
from softshadow_plugin.core.digest import file_digest, from_sha256
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.errors import EditError, PhotoError
from softshadow_plugin.core.files import read_photo
from softshadow_plugin.core.files.codecs import jpeg_segments
from softshadow_plugin.core.files.stored import Refusal
from softshadow_plugin.core.identity import pixel_digest
from softshadow_plugin.core.photo import Photo

FORMAT_VERSION = 2
SUFFIX = ".softshadow.json"


@dataclass(frozen=True)
class Sidecar:
    edit: Edit
    photo_changed: bool
    """The photo's pixels are no longer those that the edit was made on."""
    keep_original: bool = False
    """The user wants this photo left as it is, whatever the edit says."""
    file: str = ""
    """A digest of the photo's file when the edit was saved."""


def sidecar_path(photo: Path) -> Path:
    return photo.with_name(photo.name + SUFFIX)


def has_sidecar(photo: Path) -> bool:
    return os.path.isfile(sidecar_path(photo))  # noqa: PTH113 - Path.is_file raises when the name gets too long


def read_sidecar(path: Path, photo: Photo | None = None) -> Sidecar | None:
    """The saved edit of the photo at `path`, if it has one. The decoded `photo` can spare decoding it again."""
    if not has_sidecar(path):
        return None
    with _reading(path):
        fields = _fields(path)
        edit = Edit() if fields["edit"] is None else Edit.from_dict(fields["edit"])
        return Sidecar(edit, not _is_for(fields, path, photo), bool(fields["keep_original"]), fields["file"])


def write_sidecar(path: Path, edit: Edit, photo: Photo | None = None) -> None:
    with _saving(path):
        _write(path, _new_fields(path, photo) | {"edit": edit.to_dict()})


def keep_original(path: Path, keep: bool = True) -> None:
    """Say whether albums are to leave this photo as it is. A saved edit stays."""
    with _reading(path):
        fields = _fields(path) if has_sidecar(path) else None
    with _saving(path):
        if fields and fields["edit"] is not None:
            _write(path, fields | {"keep_original": keep})
        elif keep:
            _write(path, _new_fields(path, None) | {"keep_original": True})
        elif fields:
            sidecar_path(path).unlink()


def keeps_original(path: Path) -> bool:
    """What `keep_original` last said. It does not read the photo."""
    with _reading(path):
        return has_sidecar(path) and bool(_fields(path)["keep_original"])


def _fields(path: Path) -> dict[str, Any]:
    data = json.loads(sidecar_path(path).read_bytes())
    if data["version"] > FORMAT_VERSION:
        raise EditError("the edit was made by a newer SoftShadow; upgrade to open it")
    if data["version"] == 1:
        data |= {"file": from_sha256(data["photo_sha256"]), "pixels": None, "keep_original": False}
    return {name: data[name] for name in ("file", "pixels", "keep_original", "edit")}


def _new_fields(path: Path, photo: Photo | None) -> dict[str, Any]:
    pixels = pixel_digest(photo) if photo else _pixels(path)
    return {"file": file_digest(path), "pixels": pixels, "keep_original": False, "edit": None}


def _write(path: Path, fields: dict[str, Any]) -> None:
    with atomic_write(sidecar_path(path), path, dated=False) as partial:
        partial.write_text(json.dumps({"version": FORMAT_VERSION, **fields}), encoding="utf-8")


def _is_for(fields: dict[str, Any], path: Path, photo: Photo | None) -> bool:
    # The same file counts by itself, since another release of a decoder may round differently.
    if _has_digest(path, fields["file"]):
        return True
    pixels = fields["pixels"]
    # Version 1 knew only the file. A first rating only adds XMP to that, and ExifTool keeps it under this name.
    if pixels is None and _digest_without_xmp(path) == fields["file"]:
        return True
    if pixels is None and _has_digest(backup := path.with_name(f"{path.name}_original"), fields["file"]):
        pixels = _pixels(backup)
    return pixels is not None and bool(pixels == (pixel_digest(photo) if photo else _pixels(path)))


def _digest_without_xmp(path: Path) -> str | None:
    """That of version 1, for a JPEG."""
    with suppress(OSError, Refusal):
        if (data := path.read_bytes()).startswith(jpeg_segments.START):
            for packet in jpeg_segments.bodies(jpeg_segments.read_header(data)[0], jpeg_segments.XMP):
                data = data.replace(jpeg_segments.segment(jpeg_segments.XMP, packet), b"", 1)
            return from_sha256(hashlib.sha256(data).hexdigest())
    return None


def _has_digest(path: Path, digest: str) -> bool:
    return os.path.isfile(path) and file_digest(path, like=digest) == digest  # noqa: PTH113


def _pixels(path: Path) -> str | None:
    with suppress(PhotoError):
        return pixel_digest(read_photo(path))
    return None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except EditError as error:
        raise EditError(error.cause, sidecar_path(path)) from error
    except OSError as error:
        raise EditError(f"cannot read the edit: {error.strerror}", sidecar_path(path)) from error
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise EditError(f"the saved edit is damaged ({error})", sidecar_path(path)) from error


@contextmanager
def _saving(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EditError(f"cannot save the edit: {error.strerror}", sidecar_path(path)) from error
