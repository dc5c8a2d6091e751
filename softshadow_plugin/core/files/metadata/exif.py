"""EXIF, and the directory of a TIFF file, which has the same form.

Metadata libraries move the maker note when they rewrite EXIF, which breaks the offsets inside it. Here every value
stays the bytes that it was, and the maker note stays where it was.
"""

import io
import struct
from dataclasses import dataclass, field
from enum import IntEnum
from typing import BinaryIO, NamedTuple

JPEG_PREFIX = b"Exif\0\0"
JPEG_ROOM = 65533 - len(JPEG_PREFIX)

ASCII, SHORT, LONG, RATIONAL, UNDEFINED = 2, 3, 4, 5, 7
_SIZES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 18: 8, 129: 1}
_INTEGERS = {1: "B", SHORT: "H", LONG: "I", RATIONAL: "I", 13: "I", 16: "Q", 18: "Q"}
_LARGEST_VALUE = 16 << 20


class Tag(IntEnum):
    INTEROP_INDEX = 1
    SUBFILE_KIND = 254
    WIDTH = 256
    HEIGHT = 257
    BITS = 258
    COMPRESSION = 259
    PHOTOMETRIC = 262
    FILL_ORDER = 266
    MAKE = 271
    STRIP_OFFSETS = 273
    ORIENTATION = 274
    SAMPLES = 277
    STRIP_ROWS = 278
    STRIP_SIZES = 279
    X_RESOLUTION = 282
    Y_RESOLUTION = 283
    PLANAR = 284
    RESOLUTION_UNIT = 296
    PREDICTOR = 317
    TILE_WIDTH = 322
    TILE_HEIGHT = 323
    TILE_OFFSETS = 324
    TILE_SIZES = 325
    EXTRA_SAMPLES = 338
    SAMPLE_FORMAT = 339
    JPEG_TABLES = 347
    THUMBNAIL_OFFSET = 513
    THUMBNAIL_SIZE = 514
    YCBCR_SUBSAMPLING = 530
    REFERENCE_BLACK_WHITE = 532
    XMP = 700
    IPTC = 33723
    PHOTOSHOP = 34377
    EXIF = 34665
    PROFILE = 34675
    GPS = 34853
    MAKER_NOTE = 37500
    LAYERS = 37724
    COLOUR_SPACE = 40961
    PIXEL_WIDTH = 40962
    PIXEL_HEIGHT = 40963
    INTEROP = 40965
    DNG_VERSION = 50706
    DNG_PRIVATE_DATA = 50740


LAYOUT_TAGS = frozenset({
    254, 255, *range(256, 267), 273, *range(277, 282), 284, 288, 289, 292, 293, 297, 317, 320, *range(322, 326), 330,
    *range(332, 343), 347, *range(512, 522), Tag.XMP, Tag.PHOTOSHOP, Tag.PROFILE, Tag.LAYERS,
})  # fmt: skip
"""Tags of the main directory that describe one file's layout, or hold what travels apart from EXIF."""


class Value(NamedTuple):
    kind: int
    data: bytes


Directory = dict[int, Value]


@dataclass
class Exif:
    order: str = "<"
    main: Directory = field(default_factory=dict)
    camera: Directory = field(default_factory=dict)
    gps: Directory = field(default_factory=dict)
    interop: Directory = field(default_factory=dict)
    following: Directory = field(default_factory=dict)
    """The thumbnail's directory, or a TIFF's second page. It is never written."""
    maker_note_at: int = 0

    @classmethod
    def parse(cls, data: bytes | None) -> "Exif":
        return cls.read(io.BytesIO((data or b"").removeprefix(JPEG_PREFIX)))

    @classmethod
    def read(cls, file: BinaryIO) -> "Exif":
        """Whatever can be read: cameras and editors leave faults that should cost only the tags concerned."""
        length = file.seek(0, io.SEEK_END)
        file.seek(0)
        header = file.read(16)
        if len(header) < 16 or header[:2] not in (b"II", b"MM"):
            return cls()
        exif = cls("<" if header[:2] == b"II" else ">")
        big = b"+" in header[2:4]
        codes = ("Q", "Q", "HHQ8s") if big else ("I", "H", "HHI4s")
        word, counter, entry = (struct.Struct(exif.order + code) for code in codes)

        def directory(start: int) -> tuple[Directory, int]:
            if not 0 < start <= length - counter.size:
                return {}, 0
            file.seek(start)
            table = file.read(min(counter.unpack(file.read(counter.size))[0], 1000) * entry.size)
            following = word.unpack(file.read(word.size).ljust(word.size, b"\0"))[0]
            values, room = {}, 2 * length
            for tag, kind, count, data in entry.iter_unpack(table[: len(table) - len(table) % entry.size]):
                size, at = _SIZES.get(kind, 0) * count, word.unpack(data)[0]
                if 0 < size <= word.size:
                    values[tag] = Value(kind, data[:size])
                elif size and at + size <= length:
                    if size > min(_LARGEST_VALUE, room):
                        values[tag] = Value(kind, b"")
                        continue
                    file.seek(at)
                    values[tag], room = Value(kind, file.read(size)), room - size
                    if tag == Tag.MAKER_NOTE:
                        exif.maker_note_at = at
            return values, following

        exif.main, following = directory(word.unpack_from(header, word.size)[0])
        exif.following, _ = directory(following)
        exif.camera, _ = directory(exif.number(exif.main, Tag.EXIF))
        exif.gps, _ = directory(exif.number(exif.main, Tag.GPS))
        exif.interop, _ = directory(exif.number(exif.camera, Tag.INTEROP))
        return exif

    def numbers(self, directory: Directory, tag: int) -> tuple[int, ...]:
        kind, data = directory.get(tag, (0, b""))
        code = _INTEGERS.get(kind)
        return struct.unpack(f"{self.order}{len(data) // struct.calcsize(code)}{code}", data) if code else ()

    def number(self, directory: Directory, tag: int) -> int:
        return next(iter(self.numbers(directory, tag)), 0)

    def value(self, kind: int, *numbers: int) -> Value:
        return Value(kind, struct.pack(f"{self.order}{len(numbers)}{_INTEGERS[kind]}", *numbers))

    def blob(self, tag: int) -> bytes | None:
        return self.main[tag].data or None if tag in self.main else None

    @property
    def orientation(self) -> int:
        orientation = self.number(self.main, Tag.ORIENTATION)
        return orientation if 1 <= orientation <= 8 else 1

    @property
    def dpi(self) -> tuple[float, float] | None:
        x, y = self.numbers(self.main, Tag.X_RESOLUTION), self.numbers(self.main, Tag.Y_RESOLUTION)
        scale = {0: 1, 2: 1, 3: 2.54}.get(self.number(self.main, Tag.RESOLUTION_UNIT))
        if scale is None or len(x) != 2 or len(y) != 2 or 0 in x + y:
            return None
        return x[0] / x[1] * scale, y[0] / y[1] * scale

    def set_dpi(self, dpi: tuple[float, float]) -> None:
        if dpi != self.dpi:
            self.main[Tag.RESOLUTION_UNIT] = self.value(SHORT, 2)
            for tag, dots in zip((Tag.X_RESOLUTION, Tag.Y_RESOLUTION), dpi, strict=True):
                self.main[tag] = self.value(RATIONAL, min(round(dots * 1000), 2**32 - 1), 1000)

    def to_bytes(self, thumbnail: bytes = b"") -> bytes:
        layout = _Layout(self)
        camera = layout.link(self.camera, Tag.INTEROP, self.interop)
        main = layout.link(layout.link(self.main, Tag.EXIF, camera), Tag.GPS, self.gps)
        following = 0
        if thumbnail:
            inch = self.value(RATIONAL, 72, 1)
            following = layout.add_directory(
                {
                    Tag.COMPRESSION: self.value(SHORT, 6),
                    Tag.X_RESOLUTION: inch,
                    Tag.Y_RESOLUTION: inch,
                    Tag.RESOLUTION_UNIT: self.value(SHORT, 2),
                    Tag.THUMBNAIL_OFFSET: self.value(LONG, layout.add(thumbnail)),
                    Tag.THUMBNAIL_SIZE: self.value(LONG, len(thumbnail)),
                }
            )
        return layout.finish(main, following)


class _Layout:
    """Places directories and values around the maker note. The main directory comes first, as some readers assume."""

    def __init__(self, exif: Exif) -> None:
        self._exif = exif
        self._main_size = 6 + 12 * (len(exif.main) + 2)
        self._free = 8 + self._main_size
        self._data = bytearray(self._free)
        self._main_at, self._note_at = 8, 0
        note = exif.camera.get(Tag.MAKER_NOTE)
        if note and 8 <= exif.maker_note_at <= JPEG_ROOM:
            self._note_at = exif.maker_note_at
            self._data = bytearray(self._note_at) + note.data
            if self._note_at < self._free:
                self._free = 8
                self._main_at = self.add(bytes(self._main_size))

    def add(self, data: bytes) -> int:
        if self._free + len(data) <= self._note_at:
            at = self._free
            self._free += len(data) + len(data) % 2
        else:
            self._data += bytes(len(self._data) % 2)
            at = len(self._data)
        self._data[at : at + len(data)] = data
        return at

    def link(self, parent: Directory, tag: int, child: Directory) -> Directory:
        linked = {key: value for key, value in parent.items() if key != tag}
        return linked | {tag: self._exif.value(LONG, self.add_directory(child))} if child else linked

    def add_directory(self, directory: Directory, following: int = 0) -> int:
        return self.add(self._table(directory, following))

    def finish(self, main: Directory, following: int) -> bytes:
        table = self._table(main, following)
        self._data[self._main_at : self._main_at + len(table)] = table
        self._data[:8] = (b"II" if self._exif.order == "<" else b"MM") + self._pack("HI", 42, self._main_at)
        return bytes(self._data)

    def _table(self, directory: Directory, following: int) -> bytes:
        entries = []
        for tag, (kind, data) in sorted(directory.items()):
            count = len(data) // _SIZES[kind]
            if len(data) > 4:
                data = self._pack("I", self._note_at if tag == Tag.MAKER_NOTE and self._note_at else self.add(data))
            entries.append(self._pack("HHI4s", tag, kind, count, data))
        return self._pack("H", len(entries)) + b"".join(entries) + self._pack("I", following)

    def _pack(self, codes: str, *values: int | bytes) -> bytes:
        return struct.pack(self._exif.order + codes, *values)
