"""What earlier runs found, for an album that is opened again."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.photo import Photo
from softshadow_plugin.engine.album.journal import Journal
from softshadow_plugin.engine.album.model import Outcome
from softshadow_plugin.engine.album.original import Original
from softshadow_plugin.engine.album.scan import scan


def remembered(inputs: Sequence[Path], output: Path) -> dict[Path, Outcome]:
    """The last outcome of each photo whose result is there, and whose file and saved edit have not changed since."""
    journal, outcomes = Journal.of_folder(output), {}
    if not journal.all:
        return {}
    for source, _ in scan(inputs, output).photos:
        with suppress(OSError, PhotoError):
            original = Original(source, journal, _not_opened, {})
            record = next(filter(journal.has_file, journal.results_of(original.key)), None)
            if record is None or not original.same_file(record):
                continue
            if record.is_version_1 or record.recipe.sidecar == original.sidecar():
                outcomes[source] = record.outcome(source, journal.folder)
    return outcomes


def _not_opened(path: Path) -> AbstractContextManager[Photo]:
    raise PhotoError("it would have to be decoded", path)
