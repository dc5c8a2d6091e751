"""The user's pixels, and what must travel with them."""

from dataclasses import dataclass, field
from pathlib import Path

from softshadow_plugin.core.arrays import Pixels
from softshadow_plugin.core.colour import ColourSpace


@dataclass(frozen=True)
class Metadata:
    """What a file says about its picture, in forms that do not depend on the file's format."""

    exif: bytes | None = None
    """A TIFF structure, without JPEG's `Exif` prefix."""
    xmp: bytes | None = None
    extended_xmp: bytes | None = None
    """The part of the XMP that did not fit in one JPEG segment."""
    iptc: bytes | None = None
    """IIM records."""
    photoshop: bytes | None = None
    """Photoshop's image resources, such as clipping paths, without the IPTC records and the thumbnail."""
    text: tuple[tuple[str, str], ...] = ()
    """Keywords and values, as PNG has them. A JPEG's comment is `Comment`."""
    dpi: tuple[float, float] | None = None


@dataclass(frozen=True)
class Encoding:
    """How a file was compressed, so that the result can be about as large and as good."""

    lossless: bool = True
    bits_per_pixel: float | None = None
    bits: int | None = None
    """Bits a sample in the file, where that is neither 8 nor 16."""
    tables: tuple[tuple[int, ...], ...] = ()
    """JPEG quantisation tables for the upright picture, one a channel, row by row."""
    subsampling: str = "4:4:4"
    progressive: bool = False
    compression: str = "none"
    """TIFF's, by libvips's name."""


@dataclass(frozen=True)
class Source:
    """The file that a photo was read from."""

    path: Path
    format: str
    encoding: Encoding = Encoding()
    notes: tuple[str, ...] = ()
    """What the file holds that a result will not, such as a motion photo's video."""


@dataclass(frozen=True, eq=False)
class Photo:
    """An upright picture in its own colour space and depth. Nothing ever writes into its arrays."""

    pixels: Pixels
    """(H, W, 1) or (H, W, 3), C-contiguous, without alpha."""
    alpha: Pixels | None = None
    """(H, W), at the depth of `pixels`, not premultiplied."""
    colour: ColourSpace = field(default_factory=ColourSpace)
    metadata: Metadata = field(default_factory=Metadata, repr=False)
    source: Source | None = None

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]
