"""A place in the output for each photo, such that no two meet on any disk."""

import os
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path

from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files.formats import WRITABLE, check_extension, format_named, result_format
from softshadow_plugin.core.layered import LAYERED
from softshadow_plugin.engine.album.journal import Journal, name_key
from softshadow_plugin.engine.album.model import Options
from softshadow_plugin.engine.album.original import Original
from softshadow_plugin.engine.album.record import MASK_SUFFIX, Kind
from softshadow_plugin.engine.export import mask_path

FORMATS = WRITABLE | LAYERED
_LONGEST_NAME = 255
_LONGEST_GAP = 8
"""How many numbers in a row may be off the record before the search for a photo's earlier name ends."""


@dataclass(frozen=True, slots=True)
class Task:
    source: Path
    place: Path
    """Where the photo would be in a mirror of the input."""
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
    named = known_format(output.suffix)
    if not named:
        raise PhotoError(f'"{output.suffix}" is not a format that can be written; use {", ".join(FORMATS)}', output)
    check_extension(output, options.format or named)
    return Task(source, output, output, named, output, mask_path(output) if options.save_mask else None)


def album_tasks(photos: Sequence[tuple[Path, Path]], output: Path, options: Options) -> list[Task]:
    """The names that the photos would get in an empty folder."""
    places = [output / place for _, place in photos]
    taken = _folder_keys(places)

    def take(place: Path, extension: str, shared: bool = False) -> Path:
        """A `shared` stem goes to no photo."""
        names = (name for index, name in enumerate(_candidates(place, extension)) if index or not shared)
        name = next(name for name in names if name_key(name) not in taken)
        taken.add(name_key(name))
        return name

    wishes = [(place, _extension(place, options.format)) for place in places]
    rivals = Counter(name_key(place.with_suffix(extension)) for place, extension in wishes)
    # Photos that keep their names choose first.
    own = [take(place, place.suffix) if ext == place.suffix or not options.format else None for place, ext in wishes]
    results = [
        name if name and ext == place.suffix else take(place, ext, rivals[name_key(place.with_suffix(ext))] > 1)
        for (place, ext), name in zip(wishes, own, strict=True)
    ]
    stems = Counter(name_key(result.with_suffix("")) for result in results)
    tasks = []
    for (source, _), place, result, copy in zip(photos, places, results, own, strict=True):
        mask = take(result, MASK_SUFFIX, stems[name_key(result.with_suffix(""))] > 1) if options.save_mask else None
        tasks.append(Task(source, place, result, options.format, copy or result, mask))
    return tasks


class Names:
    """Fits those names to what earlier runs left. Telling photos apart can take their pixels, so threads do it."""

    def __init__(self, tasks: Sequence[Task], journal: Journal) -> None:
        self._journal, self._lock = journal, threading.Lock()
        self._taken = _folder_keys(task.place for task in tasks)
        self._wished = {name_key(path) for task in tasks for path in (task.result, task.copy, task.mask) if path}

    def settle(self, task: Task, original: Original) -> Task:
        result = self._take(original, task.result, task.place, task.result.suffix)
        copy = result if task.copy == task.result else self._take(original, task.copy, task.place, task.copy.suffix)
        wished_mask = task.mask if result == task.result else None
        mask = task.mask and self._take(original, wished_mask, result, MASK_SUFFIX, Kind.MASK)
        return replace(task, result=result, copy=copy, mask=mask)

    def _take(
        self, original: Original, wish: Path | None, place: Path, extension: str, kind: Kind = Kind.RESULT
    ) -> Path:
        """The name that an earlier run gave, else the wish unless another photo's output has it, else a free one."""
        for name in self._on_record(chain([wish] if wish else [], _candidates(place, extension))):
            record = self._journal.about(name)
            if record and record.kind == kind and original.made(record):
                # Where the disk tells the spellings apart, the file has the one on record.
                name = name.with_name(Path(record.output).name)
                if (self._journal.has_file(record) or name_key(name) not in self._wished) and self._claim(name):
                    return name
        if wish and not self._is_held(wish) and self._claim(wish):
            return wish
        free = (name for name in _candidates(place, extension) if name_key(name) not in self._wished)
        return next(name for name in free if not (os.path.lexists(name) or self._is_held(name)) and self._claim(name))

    def _on_record(self, names: Iterator[Path]) -> Iterator[Path]:
        gap = 0
        while gap < _LONGEST_GAP and self._journal.all:
            name = next(names)
            gap = 0 if self._journal.records(name) else gap + 1
            if not gap:
                yield name

    def _is_held(self, name: Path) -> bool:
        return any(map(self._journal.has_file, self._journal.records(name)))

    def _claim(self, name: Path) -> bool:
        with self._lock:
            free = name_key(name) not in self._taken
            self._taken.add(name_key(name))
            return free


def _folder_keys(places: Iterable[Path]) -> set[str]:
    return {name_key(parent) for folder in {place.parent for place in places} for parent in (folder, *folder.parents)}


def _extension(place: Path, format: str | None) -> str:
    extensions = FORMATS[format or result_format(place)].extensions
    return place.suffix if place.suffix.lower() in extensions else extensions[0]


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
