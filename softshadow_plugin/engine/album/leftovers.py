"""After a run that strips metadata, what earlier runs left in the folder must not give it away."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files import read_photo
from softshadow_plugin.core.files.formats import PHOTO_EXTENSIONS
from softshadow_plugin.core.files.metadata.exif import Exif
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.layered import layered_format
from softshadow_plugin.core.photo import Metadata
from softshadow_plugin.engine.album.journal import JOURNAL_NAME, Journal, matching, real
from softshadow_plugin.engine.album.record import Kind, Record
from softshadow_plugin.engine.album.scan import Scan

_EXIF_TEXT = 2
_GPS_VERSION = 0


def has_metadata(path: Path) -> bool:
    """Whether stripping would take anything away. What cannot be read is taken to have it."""
    try:
        held, trailers = _held(path)
    except PhotoError:
        return True
    tags = Exif.parse(held.exif)
    in_exif = tags.gps or tags.camera or any(value.kind == _EXIF_TEXT for value in tags.main.values())
    return bool(in_exif or held.xmp or held.iptc or held.photoshop or held.text or trailers)


def _has_coordinates(path: Path) -> bool:
    with suppress(PhotoError):
        held, _ = _held(path)
        return bool(Exif.parse(held.exif).gps.keys() - {_GPS_VERSION}) or b"GPSLatitude" in (held.xmp or b"")
    return False


def _held(path: Path) -> tuple[Metadata, bool]:
    """The file's metadata, and whether it holds more than its picture."""
    match layered_format(path):
        case "ora":
            return Metadata(), False
        case "psd":
            return _in_psd(path), False
    photo = read_photo(path)
    return photo.metadata, bool(photo.source and photo.source.notes)


def _in_psd(path: Path) -> Metadata:
    from psd_tools.constants import Resource
    from psd_tools.psd.color_mode_data import ColorModeData
    from psd_tools.psd.header import FileHeader
    from psd_tools.psd.image_resources import ImageResources

    try:
        with path.open("rb") as file:
            FileHeader.read(file)
            ColorModeData.read(file)
            resources = ImageResources.read(file)
    except (OSError, ValueError) as error:
        raise PhotoError("it cannot be read", path) from error
    return Metadata(*map(resources.get_data, (Resource.EXIF_DATA_1, Resource.XMP_METADATA, Resource.IPTC_NAA)))


def exposed(output: Path, journal: Journal, found: Scan, job: Job) -> Iterator[Path]:
    """Our files in the folder that have metadata, also renamed, exported or of other albums. Tidies the journals."""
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
    yield from _exposed_off_record(
        (path for path in files if not any(_is_on(each, path) for each in journals)), found, job
    )


def _is_on(journal: Journal, path: Path) -> bool:
    return path.absolute().is_relative_to(journal.folder.absolute()) and bool(journal.records(path))


def _exposed_off_record(files: Iterable[Path], found: Scan, job: Job) -> Iterator[Path]:
    """A result that was written by itself is in no journal, but it has its photo's time.

    Nothing tells that of some other photo from a stranger's file, so in a folder's mirror any place is named.
    """
    sources, times = {real(source) for source, _ in found.photos}, set()
    for source in sources:
        with suppress(OSError):
            times.add(source.stat().st_mtime_ns)
    for path in files:
        job.check()
        if (path.suffix.lower() in PHOTO_EXTENSIONS or layered_format(path)) and real(path) not in sources:
            with suppress(OSError):
                if has_metadata(path) if path.stat().st_mtime_ns in times else found.folders and _has_coordinates(path):
                    yield path


def _exposed_in(journal: Journal, files: list[Path], job: Job) -> Iterator[Path]:
    by_size: defaultdict[int, list[Record]] = defaultdict(list)
    for record in filter(_may_tell, journal.all):
        by_size[record.contents.size].append(record)
    renamed = False
    for path in files:
        job.check()
        with suppress(OSError):
            named = journal.about(path) if _is_on(journal, path) else None
            found = named or matching(path, by_size[path.stat().st_size])
            if found and _may_tell(found) and has_metadata(path):
                renamed |= named is None
                yield path
    # The names of deleted results can tell a place too. A renamed one must be known again next time, though.
    journal.compact(forget_missing=not renamed)


def _may_tell(record: Record) -> bool:
    """A report of version 1 can hold paths."""
    return record.kind != Kind.MASK and not record.recipe.stripped
