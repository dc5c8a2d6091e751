"""Finding the photos among the inputs."""

import os
import stat
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files.formats import PHOTO_EXTENSIONS
from softshadow_plugin.core.sidecar import SUFFIX
from softshadow_plugin.engine.album.journal import JOURNAL_NAME
from softshadow_plugin.engine.album.model import Outcome, Status

# Bins and thumbnail stores of Windows, macOS archives and network disks, which are hidden only at home.
_SYSTEM_FOLDERS = {"$recycle.bin", "system volume information", "__macosx", "@eadir", "#recycle", "lost+found"}


@dataclass
class Scan:
    photos: list[tuple[Path, Path]] = field(default_factory=list)
    """Each photo, and its place in the mirrored tree."""
    failures: list[Outcome] = field(default_factory=list)
    skipped: int = 0


def real(path: Path) -> Path:
    """Unlike `Path.resolve`, this does not raise on a link loop."""
    return Path(os.path.realpath(path))


def scan(inputs: Sequence[Path], output: Path) -> Scan:
    """One folder is mirrored into `output` itself; of several inputs, each goes there under its own name."""
    found, entered = Scan(), {real(output)}
    for given in dict.fromkeys(inputs):
        if os.path.isdir(given):  # noqa: PTH112 - Path.is_dir raises for a name that is too long
            if os.path.exists(output) and given.samefile(output):  # noqa: PTH110
                raise PhotoError(f"{output}: this folder holds the originals, which are never replaced; choose another")
            _walk(given, Path(real(given).name if len(inputs) > 1 else ""), real(output), entered, found)
        elif len(inputs) > 1 and given.suffix.lower() not in PHOTO_EXTENSIONS and os.path.lexists(given):
            found.skipped += 1
        else:
            found.photos.append((given, Path(given.name)))
    return found


def _walk(top: Path, place: Path, output: Path, entered: set[Path], found: Scan) -> None:
    # Links wait until the real folders are done, so that a folder is mirrored under its own name.
    waiting, real_top = deque([(top, place)]), real(top)
    results_inside = not real_top.is_relative_to(output)
    while waiting:
        folder, place = waiting.popleft()
        here = real(folder)
        leads_up = folder != top and real_top.is_relative_to(here)
        if here in entered or leads_up or (results_inside and here.is_relative_to(output)):
            continue
        entered.add(here)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            found.failures.append(Outcome(folder, Status.FAILED, error=f"{folder}: {f'{error.strerror}'.lower()}"))
            continue
        if folder != top and any(entry.name == JOURNAL_NAME for entry in entries):
            continue
        below: list[tuple[Path, Path]] = []
        for entry in entries:
            if _is_hidden(entry):
                continue
            pair = folder / entry.name, place / entry.name
            if os.path.isdir(entry):  # noqa: PTH112
                (waiting if entry.is_symlink() else below).append(pair)
            elif pair[0].suffix.lower() in PHOTO_EXTENSIONS:
                found.photos.append(pair)
            elif not entry.name.endswith(SUFFIX):
                found.skipped += 1
        waiting.extendleft(reversed(below))


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(".") or entry.name.lower() in _SYSTEM_FOLDERS:
        return True
    attributes = getattr(entry.stat(follow_symlinks=False), "st_file_attributes", 0) if os.name == "nt" else 0
    return bool(attributes & stat.FILE_ATTRIBUTE_HIDDEN)
