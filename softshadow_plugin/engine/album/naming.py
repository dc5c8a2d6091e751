"""A place in the output for each photo, such that no two meet on any disk."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files.formats import WRITABLE, format_named, result_format
from softshadow_plugin.core.layered import LAYERED
from softshadow_plugin.engine.album.journal import Contents, Journal, Record
from softshadow_plugin.engine.album.model import Options
from softshadow_plugin.engine.export import mask_path

FORMATS = WRITABLE | LAYERED
_LONGEST_NAME = 255
_MASK = "".join(mask_path(Path("a")).suffixes)


@dataclass(frozen=True, slots=True)
class Task:
    source: Path
    result: Path
    format: str | None
    """None for the format that the source turns out to have."""
    copy: Path
    """Where the photo goes if it is left as it is. It differs from `result` for a format that is not written."""
    mask: Path | None


def known_format(name: str) -> str | None:
    name = name.lower().removeprefix(".")
    return name if name in LAYERED else format_named(name)


def single_task(source: Path, output: Path, options: Options) -> Task:
    format = options.format or known_format(output.suffix)
    if output.suffix and not format:
        raise PhotoError(f'{output}: "{output.suffix}" is not a format that can be written; use {", ".join(FORMATS)}')
    return Task(source, output, format, output, mask_path(output) if options.save_mask else None)


def album_tasks(photos: Sequence[tuple[Path, Path]], options: Options, journal: Journal) -> list[Task]:
    names = _Names(photos, journal, options.overwrite)
    extensions = [_extension(place, options.format) for _, place in photos]
    wishes = Counter(_key(place.with_suffix(ext)) for (_, place), ext in zip(photos, extensions, strict=True))
    # Photos that keep their names choose first.
    own = {
        source: names.take(source, place, place.suffix)
        for (source, place), extension in zip(photos, extensions, strict=True)
        if extension == place.suffix or not options.format
    }
    results = []
    for (source, place), extension in zip(photos, extensions, strict=True):
        shared = wishes[_key(place.with_suffix(extension))] > 1
        results.append(own[source] if extension == place.suffix else names.take(source, place, extension, shared))
    stems = Counter(_key(result.with_suffix("")) for result in results)
    tasks = []
    for (source, _), result in zip(photos, results, strict=True):
        mask = None
        if options.save_mask:
            mask = journal.folder / names.take(source, result, _MASK, stems[_key(result.with_suffix(""))] > 1)
        copy = journal.folder / own.get(source, result)
        tasks.append(Task(source, journal.folder / result, options.format, copy, mask))
    return tasks


def _extension(place: Path, format: str | None) -> str:
    extensions = FORMATS[format or result_format(place)].extensions
    return place.suffix if place.suffix.lower() in extensions else extensions[0]


def _key(place: Path) -> str:
    """Equal for names that Windows or macOS take to be one."""
    return unicodedata.normalize("NFC", place.as_posix().casefold())


class _Names:
    def __init__(self, photos: Sequence[tuple[Path, Path]], journal: Journal, overwrite: bool) -> None:
        self._journal, self._overwrite = journal, overwrite
        self._taken = {
            _key(parent) for folder in {place.parent for _, place in photos} for parent in (folder, *folder.parents)
        }
        self._owners = {_key(Path(record.output)): record for record in journal.latest() if record.source}
        self._sources = {source: journal.source_name(source) for source, _ in photos} if self._owners else {}
        self._in_run = set(self._sources.values())

    def take(self, source: Path, place: Path, extension: str, shared: bool = False) -> Path:
        """The name that an earlier run gave, else the first that is free. A `shared` stem goes to no new photo."""
        for index, name in enumerate(_candidates(place, extension)):
            if _key(name) in self._taken:
                continue
            owner = self._owners.get(_key(name))
            if owner and self._is_from(owner, source):
                break
            if not (shared and index == 0) and not (owner and self._holds_on(owner)):
                break
        self._taken.add(_key(name))
        return name

    def _is_from(self, record: Record, source: Path) -> bool:
        if record.source == self._sources[source]:
            return True
        # The photos may have been moved, but another card can also hold a photo of the same name.
        with suppress(OSError):
            moved = record.source not in self._in_run and source.is_file()
            return moved and record.original is not None and record.original.sha256 == Contents.of(source).sha256
        return False

    def _holds_on(self, record: Record) -> bool:
        """Whether another photo's result keeps its name."""
        if record.source in self._in_run:
            return True
        return not self._overwrite and os.path.lexists(self._journal.folder / record.output)


def _candidates(place: Path, extension: str) -> Iterator[Path]:
    """`a.png`, then `a.jpg.png`, then `a (2).png` and so on."""

    def named(start: str, end: str) -> Path:
        while len(os.fsencode(start + end)) > _LONGEST_NAME:
            start = start[:-1]
        return place.with_name(start + end)

    yield named(place.stem, extension)
    if extension != place.suffix:
        yield named(place.stem, place.suffix + extension)
    for number in count(2):
        yield named(place.stem, f" ({number}){extension}")
