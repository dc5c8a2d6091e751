"""The formats by name, and what each can hold. Light to import."""

from dataclasses import dataclass
from pathlib import Path

MAX_PIXELS = 260_000_000


@dataclass(frozen=True)
class Format:
    label: str
    extensions: tuple[str, ...]
    sample_bytes: int
    """1, 2, or 4 for floats."""
    max_side: int = 2**31 - 1
    alpha: bool = True
    grey: bool = True


WRITABLE = {
    "jpg": Format("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"), 1, 65500, alpha=False),
    "png": Format("PNG", (".png",), 2),
    "tiff": Format("TIFF", (".tif", ".tiff"), 4),
    "webp": Format("WebP", (".webp",), 1, 16383, grey=False),
    "avif": Format("AVIF", (".avif",), 2, 32768, grey=False),
    "heic": Format("HEIC", (".heic", ".heif", ".hif"), 2, 32768, grey=False),
}

RAW_EXTENSIONS = frozenset({
    ".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".iiq", ".kdc", ".mef", ".mos", ".mrw",
    ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srf", ".srw",
})  # fmt: skip

_LOSSLESS_STAND_INS = {".jxl": "png", ".bmp": "png", ".gif": "png"} | dict.fromkeys(RAW_EXTENSIONS, "tiff")

PHOTO_EXTENSIONS = frozenset(_LOSSLESS_STAND_INS).union(*(kind.extensions for kind in WRITABLE.values())) - {".gif"}
"""What counts as a photo in a folder. A GIF opens when it is named, but is seldom a photo."""


def format_named(name: str) -> str | None:
    """The key in `WRITABLE` for a name or an extension, such as `JPEG` or `.tif`."""
    extension = "." + name.lower().removeprefix(".")
    return next((key for key, kind in WRITABLE.items() if extension in kind.extensions), None)


def result_format(photo: Path) -> str:
    """The format that a result takes by default: the photo's own where that is written, else a lossless one."""
    return format_named(photo.suffix) or _LOSSLESS_STAND_INS.get(photo.suffix.lower(), "png")
