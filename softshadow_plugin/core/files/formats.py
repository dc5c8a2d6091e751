"""The formats by name, and what each can hold. Light to import."""

from dataclasses import dataclass
from pathlib import Path

from softshadow_plugin.core.errors import PhotoError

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
    has_quality: bool = False
    """Whether `WriteOptions.quality` counts."""


@dataclass(frozen=True)
class WriteOptions:
    """What a user may ask of an exported file. By default it is as like its original as its format allows."""

    quality: int | None = None
    """1 to 100, on the format's own scale."""
    longest_side: int | None = None
    """In pixels. A smaller picture is not enlarged."""
    srgb: bool = False
    """Convert to sRGB, and embed its profile."""
    remove_location: bool = False
    """Leave out coordinates and place names, and keep the other metadata."""

    def __post_init__(self) -> None:
        if self.quality is not None and not (isinstance(self.quality, int) and 1 <= self.quality <= 100):
            raise PhotoError(f"the quality must be a whole number from 1 to 100, not {self.quality!r}")
        if self.longest_side is not None and not (isinstance(self.longest_side, int) and self.longest_side >= 1):
            raise PhotoError(f"the longest side must be a whole number of pixels above 0, not {self.longest_side!r}")


WRITABLE = {
    "jpg": Format("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"), 1, 65500, alpha=False, has_quality=True),
    "png": Format("PNG", (".png",), 2),
    "tiff": Format("TIFF", (".tif", ".tiff"), 4),
    "webp": Format("WebP", (".webp",), 1, 16383, grey=False, has_quality=True),
    "avif": Format("AVIF", (".avif",), 2, 32768, grey=False, has_quality=True),
    "heic": Format("HEIC", (".heic", ".heif", ".hif"), 2, 32768, grey=False, has_quality=True),
}

RAW_EXTENSIONS = frozenset({
    ".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".iiq", ".kdc", ".mef", ".mos", ".mrw",
    ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srf", ".srw",
})  # fmt: skip

_LOSSLESS_STAND_INS = {".jxl": "png", ".bmp": "png", ".gif": "png"} | dict.fromkeys(RAW_EXTENSIONS, "tiff")

PHOTO_EXTENSIONS = frozenset(_LOSSLESS_STAND_INS).union(*(kind.extensions for kind in WRITABLE.values())) - {".gif"}
"""What counts as a photo in a folder. A GIF opens when it is named, but is seldom a photo."""

_PICTURE_EXTENSIONS = PHOTO_EXTENSIONS | {".gif", ".ora", ".pdf", ".psd"}


def format_named(name: str) -> str | None:
    """The key in `WRITABLE` for a name or an extension, such as `JPEG` or `.tif`."""
    extension = "." + name.lower().removeprefix(".")
    return next((key for key, kind in WRITABLE.items() if extension in kind.extensions), None)


def check_extension(path: Path, format: str) -> None:
    """Refuse a name that says another format than the file will have, since other programs go by the name."""
    extension, wanted = path.suffix.lower(), format.lower().removeprefix(".")
    named = format_named(extension) or extension.removeprefix(".")
    if extension in _PICTURE_EXTENSIONS and named != (format_named(wanted) or wanted):
        raise PhotoError(f"the name ends in {path.suffix}, but the format is {wanted}; change one of them", path)


def result_format(photo: Path) -> str:
    """The format that a result takes by default: the photo's own where that is written, else a lossless one."""
    return format_named(photo.suffix) or _LOSSLESS_STAND_INS.get(photo.suffix.lower(), "png")
