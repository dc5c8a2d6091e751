"""Finding the photos among the inputs."""

import os
import re
import stat
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files import read_photo
from softshadow_plugin.core.files.formats import PHOTO_EXTENSIONS
from softshadow_plugin.core.identity import Identity
from softshadow_plugin.core.sidecar import SUFFIX
from softshadow_plugin.engine.album.journal import JOURNAL_NAME, Journal, real
from softshadow_plugin.engine.album.model import Outcome, Status
from softshadow_plugin.engine.album.record import Kind

# Bins and thumbnail stores of Windows, macOS archives and network disks, which are hidden only at home.
_SYSTEM_FOLDERS = {"$recycle.bin", "system volume information", "__macosx", "@eadir", "#recycle", "lost+found"}


@dataclass
class Scan:
    photos: list[tuple[Path, Path]] = field(default_factory=list)
    """Each photo, and its place in the mirrored tree."""
    folders: list[Path] = field(default_factory=list)
    """Every folder that was looked through."""
    failures: list[Outcome] = field(default_factory=list)
    skipped: int = 0
    earlier_results: int = 0
    hidden: int = 0

    def require_photos(self, inputs: Sequence[Path]) -> None:
        if self.photos:
            return
        if self.failures and self.failures[0].failure:
            raise self.failures[0].failure
        raise PhotoError("no photos found" + (", only earlier results" if self.earlier_results else ""), inputs[0])


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sorting key that puts `IMG_2` before `img_10`, as file managers do."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def scan(inputs: Sequence[Path], output: Path) -> Scan:
    """One folder is mirrored into `output` itself; of several inputs, each goes there under its own name."""
    found, entered = Scan(), set[Path]()
    for given in dict.fromkeys(inputs):
        if os.path.isdir(given):  # noqa: PTH112 - Path.is_dir raises for a name that is too long
            if os.path.exists(output) and given.samefile(output):  # noqa: PTH110
                raise PhotoError("this folder holds the originals, which are never replaced; choose another", output)
            _walk(given, Path(real(given).name if len(inputs) > 1 else ""), real(output), entered, found)
        elif len(inputs) > 1 and given.suffix.lower() not in PHOTO_EXTENSIONS and os.path.lexists(given):
            found.skipped += 1
        else:
            found.photos.append((given, Path(given.name)))
    return found


def _walk(top: Path, place: Path, output: Path, entered: set[Path], found: Scan) -> None:
    # Links wait until the real folders are done, so that a folder is mirrored under its own name.
    waiting, real_top = deque([(top, place)]), real(top)
    # A folder that the user names is taken whole, even if it is the output of an earlier album.
    journals: list[Journal] = []
    while waiting:
        folder, place = waiting.popleft()
        here = real(folder)
        if here in entered or (folder != top and real_top.is_relative_to(here)):
            continue
        entered.add(here)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: natural_order(entry.name))
            if folder != top and any(entry.name == JOURNAL_NAME for entry in entries):
                journals.append(Journal(here).load())
            elif here == output or (folder != top and folder.is_symlink()):
                journals += filter(None, [Journal.around(here)])
        except (OSError, PhotoError) as error:
            failure = error if isinstance(error, PhotoError) else PhotoError(f"{error.strerror}".lower(), folder)
            found.failures.append(Outcome(folder, Status.FAILED, failure=failure))
            continue
        found.folders.append(folder)
        around = [journal for journal in journals if here.is_relative_to(journal.folder)]
        below: list[tuple[Path, Path]] = []
        for entry in entries:
            if _is_hidden(entry):
                # macOS keeps a file's attributes in a twin named `._NAME`, which is no photo.
                is_photo = Path(entry.name).suffix.lower() in PHOTO_EXTENSIONS and not entry.name.startswith("._")
                found.hidden += is_photo or os.path.isdir(entry)  # noqa: PTH112
                continue
            pair = folder / entry.name, place / entry.name
            if os.path.isdir(entry):  # noqa: PTH112
                (waiting if entry.is_symlink() else below).append(pair)
            elif any(_is_earlier_result(here / entry.name, journal) for journal in around):
                found.earlier_results += 1
            elif pair[0].suffix.lower() in PHOTO_EXTENSIONS:
                found.photos.append(pair)
            elif not entry.name.endswith(SUFFIX):
                found.skipped += 1
        waiting.extendleft(reversed(below))


def _is_earlier_result(path: Path, journal: Journal) -> bool:
    """Whether we wrote it. One that was tagged or retouched since counts, but not a photo that took its name."""
    record = journal.about(path)
    if record is None or record.output != journal.name(path):
        return False
    if record.kind != Kind.RESULT or record.identity is None or journal.written(path):
        return True
    with suppress(PhotoError):
        identity = Identity.of(read_photo(path))
        if identity.pixels == record.identity.pixels:
            return record.status != Status.REMOVED and not record.only_whitened
        return record.identity.could_have_become(identity)
    return False


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(".") or entry.name.lower() in _SYSTEM_FOLDERS:
        return True
    attributes = getattr(entry.stat(follow_symlinks=False), "st_file_attributes", 0) if os.name == "nt" else 0
    return bool(attributes & stat.FILE_ATTRIBUTE_HIDDEN)
