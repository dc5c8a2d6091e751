"""One line of the journal: a file that we wrote, and what it was made from."""

import os
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Self

from softshadow_plugin.core.digest import file_digest, from_sha256, text_digest
from softshadow_plugin.core.identity import Identity
from softshadow_plugin.engine.album.model import Outcome, Review, Status

FORMAT_VERSION = 2
MASK_SUFFIX = ".mask.png"


class Kind(StrEnum):
    RESULT = "result"
    MASK = "mask"
    REPORT = "report"
    SET_ASIDE = "set_aside"
    """A copy of a file that was replaced, and perhaps cannot be made again."""


@dataclass(frozen=True, slots=True)
class Contents:
    """A file's digest, and a stamp that spares reading the file again while it stays the same."""

    digest: str
    stamp: str

    @classmethod
    def of(cls, output: Path) -> Self:
        return cls(file_digest(output), output_stamp(output))

    @property
    def size(self) -> int:
        return int(self.stamp.partition(" ")[0])


def output_stamp(path: Path) -> str:
    """It outlasts a rename. All results of one photo have one time, so the file's number tells them apart."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ino}"


@dataclass(frozen=True, slots=True)
class Recipe:
    """All but the photo that decides a result."""

    engine: str = ""
    """A digest of the engine's version and the model. Empty in a record of version 1."""
    request: str = ""
    """A digest of the options about shadows. In a record of version 1, that version's digest of the whole recipe."""
    sidecar: str = ""
    """A digest of the saved edit, if there was one."""
    correction: dict[str, Any] | None = None
    """The edit of a photo that was corrected by itself. It takes the place of the request and the sidecar."""
    stripped: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Record:
    output: str
    """Relative to the journal's folder."""
    contents: Contents
    kind: Kind = Kind.REPORT
    recipe: Recipe = Recipe()
    source: str = ""
    """A digest of the photo's path, so that a folder that is shared does not tell it."""
    original: Contents | None = None
    identity: Identity | None = None
    """None in a record of version 1."""
    format: str = ""
    status: Status = Status.UNCHANGED
    confidence: float | None = None
    notes: tuple[str, ...] = ()
    review: Review | None = None
    kept_original: bool = False
    only_whitened: bool = False

    @property
    def is_version_1(self) -> bool:
        return not self.recipe.engine

    def outcome(self, source: Path, folder: Path) -> Outcome:
        return Outcome(
            source,
            self.status,
            folder / self.output,
            self.confidence,
            self.notes,
            up_to_date=True,
            review=self.review,
            edited=bool(self.recipe.sidecar or self.recipe.correction) and not self.kept_original,
            kept_original=self.kept_original,
            only_whitened=self.only_whitened,
        )

    def to_dict(self) -> dict[str, Any]:
        return {"version": FORMAT_VERSION, **asdict(self)}

    @classmethod
    def from_dict(cls, line: dict[str, Any]) -> Self:
        fields = _from_version_1(line) if line["version"] == 1 else {k: v for k, v in line.items() if k != "version"}
        nested = {"contents": Contents, "original": Contents, "recipe": Recipe, "identity": Identity}
        fields |= {name: kind(**fields[name]) for name, kind in nested.items() if fields.get(name)}
        plain = {"kind": Kind, "status": Status, "review": Review, "notes": tuple}
        fields |= {name: kind(fields[name]) for name, kind in plain.items() if fields.get(name) is not None}
        return cls(**fields)


def source_key(relative_path: str) -> str:
    return text_digest(os.fsencode(relative_path))


def _from_version_1(line: dict[str, Any]) -> dict[str, Any]:
    def contents(old: dict[str, str]) -> dict[str, str]:
        return {"digest": from_sha256(old["sha256"]), "stamp": old["stamp"]}

    fields = {"output": line["output"], "contents": contents(line["contents"])}
    if not line["source"]:
        return fields
    is_mask = line["output"].endswith(MASK_SUFFIX) and not line["source"].endswith(MASK_SUFFIX)
    return fields | {
        "kind": Kind.MASK if is_mask else Kind.RESULT,
        "recipe": {"request": line["recipe"]},
        "source": source_key(line["source"]),
        "original": contents(line["original"]),
        **{name: line[name] for name in ("status", "confidence", "notes")},
    }
