"""Nothing is lost and nothing leaks, by any way in."""

import io
import os
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin

from files.tools import exiftool, picture, saved, tags
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files import photo_from_array, photo_from_pil, read_photo, write_photo
from softshadow_plugin.core.files.formats import WRITABLE, check_extension
from softshadow_plugin.core.files.metadata import photoshop
from softshadow_plugin.core.files.metadata.exif import SHORT, UNDEFINED, Exif, Tag, Value
from softshadow_plugin.core.photo import Metadata

WAYS_IN = {
    "opened": lambda path: photo_from_pil(Image.open(path)),
    "file object": lambda path: photo_from_pil(Image.open(io.BytesIO(path.read_bytes()))),
    "converted": lambda path: photo_from_pil(Image.open(path).convert("RGB")),
    "turned": lambda path: photo_from_pil(ImageOps.exif_transpose(Image.open(path))),
    "array": lambda path: photo_from_array(np.rot90(np.asarray(Image.open(path)))),
    "OpenCV": lambda path: photo_from_array(cv2.imread(str(path))),
}


def relit(photo):
    return replace(photo, pixels=np.full_like(photo.pixels, 200))


@pytest.mark.parametrize("way", WAYS_IN)
@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_the_file_behind_an_image_or_array_is_never_replaced(tmp_path, way, name):
    path = saved(tmp_path / name)
    before, result = path.read_bytes(), relit(WAYS_IN[way](path))
    with pytest.raises(PhotoError, match="original"):
        write_photo(result, path)
    assert path.read_bytes() == before
    for _ in range(2):
        write_photo(result, tmp_path / f"other-{name}")


@pytest.mark.parametrize("kind", ["jpg", "tif", "png"])
def test_a_pil_image_keeps_its_metadata(tmp_path, kind):
    stated = {
        "IPTC:CopyrightNotice": "A studio",
        "IFD0:Artist": "Someone",
        "ExifIFD:DateTimeOriginal": "2019:05:04 03:02:01",
        "GPS:GPSLatitude": 12.5,
        "XMP-dc:Title": "Lawn",
    }
    path = saved(tmp_path / f"a.{kind}")
    exiftool("-overwrite_original", *(f"-{name}={value}" for name, value in stated.items()), path)
    assert write_photo(photo_from_pil(Image.open(path)), tmp_path / "b.jpg") == []
    assert stated.items() <= tags(tmp_path / "b.jpg")[0].items()


@pytest.mark.filterwarnings("ignore:Metadata Warning")
def test_a_tiff_keeps_its_iptc_after_the_caller_has_looked_at_its_tags(tmp_path):
    exiftool("-overwrite_original", "-IPTC:CopyrightNotice=A studio", path := saved(tmp_path / "a.tif"))
    with Image.open(path) as image:
        before = dict(image.tag_v2), dict(image.tag), dict(image.tag_v2.tagtype)
        assert b"A studio" in photo_from_pil(image).metadata.iptc
        assert (dict(image.tag_v2), dict(image.tag), image.tag_v2.tagtype) == before


def test_a_tiff_whose_file_was_closed_keeps_its_metadata_and_is_turned_once(tmp_path):
    stated = {"IPTC:CopyrightNotice": "A studio", "ExifIFD:DateTimeOriginal": "2019:05:04 03:02:01"}
    path = saved(tmp_path / "a.tif")
    exiftool("-overwrite_original", "-Orientation#=6", *(f"-{name}={value}" for name, value in stated.items()), path)
    with Image.open(path) as image:
        image.load()
    write_photo(photo := photo_from_pil(image), tmp_path / "b.jpg")
    assert np.array_equal(photo.pixels, read_photo(path).pixels)
    assert stated.items() <= tags(tmp_path / "b.jpg")[0].items()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
@pytest.mark.parametrize("read", [read_photo, WAYS_IN["opened"]])
def test_a_result_has_its_originals_privacy_and_time(tmp_path, read):
    path = saved(tmp_path / "a.jpg")
    path.chmod(0o600)
    os.utime(path, (10**9, 10**9))
    write_photo(read(path), out := tmp_path / "b.png")
    assert (out.stat().st_mode & 0o777, out.stat().st_mtime) == (0o600, 10**9)


@pytest.mark.parametrize("kind", WRITABLE)
@pytest.mark.parametrize("preview_size", [(320, 240), (8, 8)])
@pytest.mark.parametrize("first_byte", [b"\xff", b"\x02"])
def test_a_maker_notes_preview_no_longer_shows_the_old_picture(tmp_path, kind, preview_size, first_byte):
    old = first_byte + saved(io.BytesIO(), picture(*preview_size), format="JPEG", optimize=True).getvalue()[1:]
    note = b"before\xff\xd8\xff\xdb\0\4" + b"settings" + old + b"after"
    exif = Exif(camera={Tag.MAKER_NOTE: Value(UNDEFINED, note)}).to_bytes()
    write_photo(relit(read_photo(saved(tmp_path / "a.jpg", exif=b"Exif\0\0" + exif))), out := tmp_path / f"b.{kind}")
    new = Exif.parse(read_photo(out).metadata.exif).camera[Tag.MAKER_NOTE].data
    assert (new[:20], new[-5:], len(new)) == (note[:20], b"after", len(note))
    if preview_size == (8, 8):
        assert not any(new[20:-5])
    else:
        assert abs(np.mean(Image.open(io.BytesIO(new[20:]))) - 200) < 3


def test_a_pil_png_with_exif_in_a_text_chunk(tmp_path):
    tags = Exif()
    tags.main[Tag.ORIENTATION] = tags.value(SHORT, 6)
    exif, info = b"Exif\0\0" + tags.to_bytes(), PngImagePlugin.PngInfo()
    info.add_text("Raw profile type exif", f"\nexif\n{len(exif):8}\n{exif.hex()}\n\0")
    assert photo_from_pil(Image.open(saved(tmp_path / "a.png", pnginfo=info))).size == (64, 96)


def test_an_iptc_preview_goes_and_lost_paths_are_reported(tmp_path):
    keyword, preview = b"\x1c\2\x19\0\4lawn", b"\x1c\2\xca\x80\4\0\0\0\3\x1c\2\x19"
    metadata = Metadata(iptc=preview + keyword, photoshop=photoshop.resource(2000, b"a path"))
    photo = replace(photo_from_array(picture()), metadata=metadata)
    assert write_photo(photo, tmp_path / "a.jpg") == []
    assert read_photo(tmp_path / "a.jpg").metadata == replace(metadata, iptc=keyword)
    assert "paths" in write_photo(photo, tmp_path / "a.webp")[0]


def test_a_name_must_not_say_another_format(tmp_path):
    for name, format in (("o.jpg", "psd"), ("o.PSD", "png"), ("o.gif", "jpg"), ("o.ora", "psd")):
        with pytest.raises(PhotoError, match="the name ends in"):
            check_extension(tmp_path / name, format)
    for name, format in (("o.JPEG", "jpg"), ("o.tif", "TIFF"), ("o.psd", "psd"), ("o", "png"), ("o.v2", "png")):
        check_extension(tmp_path / name, format)
    with pytest.raises(PhotoError, match="the name ends in"):
        write_photo(photo_from_array(picture()), tmp_path / "o.jpg", "png")
    assert not list(tmp_path.iterdir())


SHORT_OF_MEMORY = """
import resource, sys, psutil
from pathlib import Path
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files import read_photo
paths = sorted(Path(sys.argv[1]).iterdir())
for path in paths:
    read_photo(path)
for path in paths:
    for spare in (0, 2, 8, 16):
        resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + (spare << 20), -1))
        try:
            read_photo(path)
        except PhotoError as error:
            print(error)
        resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_a_lack_of_memory_is_not_called_damage(tmp_path):
    flat = np.zeros((3000, 4000, 3), np.uint8)
    for name, options in (("a.jpg", {"progressive": True}), ("a.webp", {"method": 0}), ("a.tif", {})):
        saved(tmp_path / name, flat, **options)
    run = subprocess.run([sys.executable, "-c", SHORT_OF_MEMORY, tmp_path], capture_output=True, text=True, check=True)
    lines = run.stdout.splitlines()
    assert len(lines) >= 3 and all(line.endswith("not enough memory to open it") for line in lines), lines
