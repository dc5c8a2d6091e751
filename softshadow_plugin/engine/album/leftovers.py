"""After a run that strips metadata, what earlier runs left in the folder must not give it away."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files import read_photo
from softshadow_plugin.core.files.metadata.exif import Exif
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.album.journal import JOURNAL_NAME, Journal, matching
from softshadow_plugin.engine.album.record import Kind, Record

_EXIF_TEXT = 2


def has_metadata(path: Path) -> bool:
    """Whether stripping would take anything away. What cannot be read, such as a layered file, is taken to have it."""
    try:
        photo = read_photo(path)
    except PhotoError:
        return True
    held, tags = photo.metadata, Exif.parse(photo.metadata.exif)
    in_exif = tags.gps or tags.camera or any(value.kind == _EXIF_TEXT for value in tags.main.values())
    trailers = photo.source and photo.source.notes
    return bool(in_exif or held.xmp or held.iptc or held.photoshop or held.text or trailers)


def exposed(output: Path, journal: Journal, job: Job) -> Iterator[Path]:
    """Our files in the folder that have metadata, also under new names or from other albums. Tidies the journals."""
    journals, files = [journal], []
    for folder, _, names in os.walk(output):
        files += [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
        if JOURNAL_NAME in names and Path(folder) != journal.folder:
            journals.append(Journal(Path(folder)))
    for each in journals:
        try:
            if each is journal:
                yield from _exposed_in(each, files, job)
            else:
                with each.locked():
                    yield from _exposed_in(each, files, job)
        except PhotoError:
            yield each.path


def _exposed_in(journal: Journal, files: list[Path], job: Job) -> Iterator[Path]:
    by_size: defaultdict[int, list[Record]] = defaultdict(list)
    for record in filter(_may_tell, journal.all):
        by_size[record.contents.size].append(record)
    renamed = False
    for path in files:
        job.check()
        with suppress(OSError):
            named = journal.about(path) if path.absolute().is_relative_to(journal.folder.absolute()) else None
            found = named or matching(path, by_size[path.stat().st_size])
            if found and _may_tell(found) and has_metadata(path):
                renamed |= named is None
                yield path
    # The names of deleted results can tell a place too. A renamed one must be known again next time, though.
    journal.compact(forget_missing=not renamed)


def _may_tell(record: Record) -> bool:
    """A report of version 1 can hold paths."""
    return record.kind != Kind.MASK and not record.recipe.stripped
