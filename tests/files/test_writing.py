import errno
import io
import os
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from files.tools import exiftool, picture, psnr, saved, tags
from scenes import ground
from softshadow_plugin.core.arrays import from_floats
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files import photo_from_array, read_photo, spaces, write_photo
from softshadow_plugin.core.files.codecs import jpeg, jpeg_writing
from softshadow_plugin.core.files.formats import WRITABLE
from softshadow_plugin.core.files.metadata.exif import UNDEFINED, Exif, Tag, Value
from softshadow_plugin.core.files.stored import interleave
from softshadow_plugin.core.photo import Encoding

STATED = {
    "IFD0:Artist": "Zoë",
    "ExifIFD:DateTimeOriginal": "2019:05:04 03:02:01",
    "GPS:GPSLatitude": 12.5,
    "XMP-dc:Title": "<b> & 影",
    "IPTC:Keywords": "lawn",
}


@pytest.fixture(scope="module")
def described(tmp_path_factory):
    """A JPEG on its side, with every kind of metadata and a black thumbnail."""
    folder = tmp_path_factory.mktemp("described")
    path = saved(folder / "a.jpg", icc_profile=spaces.adobe_rgb(), dpi=(300, 300), quality=95)
    thumbnail = saved(folder / "thumbnail.jpg", np.zeros((12, 16, 3), np.uint8))
    region = "{AppliedToDimensions={W=96,H=64,Unit=pixel},RegionList=[{Area={X=0.2,Y=0.3,W=0.1,H=0.4},Type=Face}]}"
    more = [
        "-IFD0:Orientation#=6",
        "-XMP-tiff:Orientation#=6",
        f"-ThumbnailImage<={thumbnail}",
        f"-RegionInfo={region}",
    ]
    exiftool("-overwrite_original", *(f"-{name}={value}" for name, value in STATED.items()), *more, path)
    return path


@pytest.mark.parametrize(("kind", "deep"), [*((kind, False) for kind in WRITABLE), ("avif", True), ("heic", True)])
def test_metadata_goes_to_every_format_and_back(tmp_path, described, kind, deep):
    photo = read_photo(described)
    photo = replace(photo, pixels=photo.pixels * np.uint16(257)) if deep else photo
    there, back, bare = tmp_path / f"there.{kind}", tmp_path / "back.jpg", tmp_path / f"bare.{kind}"
    assert len(write_photo(photo, there)) == deep
    write_photo(read_photo(there), back)
    write_photo(photo, bare, strip_metadata=True)
    *kept, stripped = tags(there, back, bare)
    for found in kept:
        assert {name: found.get(name) for name in STATED} == STATED
        assert found.get("IFD0:Orientation", 1) == found["XMP-tiff:Orientation"] == 1
        face = [found[f"XMP-mwg-rs:Region{name}"] for name in ("AreaX", "AreaY", "AreaW", "AppliedToDimensionsW")]
        assert face == [0.7, 0.2, 0.4, 64]
        assert "Adobe RGB" in found["ICC_Profile:ProfileDescription"] and "ExifTool:Warning" not in found
    assert read_photo(back).metadata.dpi == read_photo(bare).metadata.dpi == (300, 300)
    assert not STATED.keys() & stripped.keys() and "ICC_Profile:ProfileDescription" in stripped


def test_the_thumbnail_shows_the_result(tmp_path, described):
    photo = read_photo(described)
    write_photo(replace(photo, pixels=np.full_like(photo.pixels, 200)), tmp_path / "b.jpg")
    thumbnail = Image.open(io.BytesIO(exiftool("-b", "-ThumbnailImage", tmp_path / "b.jpg")))
    assert thumbnail.size == (64, 96) and abs(np.mean(thumbnail) - 200) < 3


def test_metadata_beyond_a_jpeg_segment(tmp_path):
    path = saved(tmp_path / "a.tif")
    exiftool("-overwrite_original", f"-XMP:Description={'x' * 90_000}", f"-UserComment={'y' * 70_000}", "-Make=Q", path)
    notes = write_photo(read_photo(path), tmp_path / "b.jpg")
    write_photo(read_photo(tmp_path / "b.jpg"), tmp_path / "c.png")
    for found in tags(tmp_path / "b.jpg", tmp_path / "c.png"):
        assert found["XMP-dc:Description"] == "x" * 90_000 and found["IFD0:Make"] == "Q"
    assert "too large" in notes[0]


@given(
    st.sampled_from("<>"),
    st.dictionaries(st.integers(1000, 30_000), st.binary(min_size=1, max_size=300), max_size=12),
    st.integers(8, 2000),
)
def test_exif_keeps_its_values_and_the_maker_notes_place(order, values, at):
    directory = {tag: Value(UNDEFINED, data) for tag, data in values.items()}
    camera = directory | {Tag.MAKER_NOTE: Value(UNDEFINED, b"offsets inside")}
    data = Exif(order, directory, camera, directory, maker_note_at=at).to_bytes(b"thumbnail")
    back = Exif.parse(data)
    assert data[at:].startswith(b"offsets inside") and back.maker_note_at == at
    assert directory.items() <= back.main.items() and back.camera == camera and back.gps == directory


@pytest.mark.parametrize("kind", ["png", "tiff"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_lossless_formats_keep_every_bit(tmp_path, kind, dtype, channels):
    import imagecodecs

    samples = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (700, 601, channels), dtype)
    path = tmp_path / f"a.{kind}"
    assert write_photo(photo_from_array(samples), path) == []
    independent = tifffile.imread(path) if kind == "tiff" else imagecodecs.png_decode(path.read_bytes())
    assert np.array_equal(np.atleast_3d(independent), samples)
    assert np.array_equal(interleave(read_photo(path)), samples)


@pytest.mark.parametrize("kind", WRITABLE)
@pytest.mark.parametrize(
    ("dtype", "channels"), [(np.uint8, 1), (np.uint8, 4), (np.uint16, 2), (np.uint16, 3), (np.float32, 4)]
)
def test_any_photo_goes_to_any_format_with_a_note_on_each_loss(tmp_path, kind, dtype, channels):
    photo = photo_from_array(picture(97, 63, dtype, channels))
    notes = " ".join(write_photo(photo, path := tmp_path / f"a.{kind}"))
    back = read_photo(path)
    assert back.size == photo.size and not back.colour.linear
    assert back.pixels.itemsize == min(photo.pixels.itemsize, WRITABLE[kind].sample_bytes)
    assert back.pixels.dtype == dtype or "depth" in notes
    if photo.alpha is not None and kind == "jpg":
        assert "white" in notes and back.pixels[0, 0].min() > 240
    else:
        assert psnr(back.pixels, photo.pixels) > 36
        assert photo.alpha is None or psnr(back.alpha, photo.alpha) > 40


@pytest.mark.parametrize("size", [(1, 1), (17, 9), (33, 65), (1031, 40), (1100, 1027)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_heic_of_sizes_that_do_not_fill_its_blocks(tmp_path, size, dtype):
    pixels = np.ascontiguousarray(picture(1100, 1027, dtype)[: size[1], : size[0]])
    write_photo(photo_from_array(pixels), tmp_path / "a.heic")
    assert psnr(read_photo(tmp_path / "a.heic").pixels, pixels) > 40


def test_linear_floats_look_the_same_at_8_bits(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.full((8, 8, 3), 0.214, np.float32), photometric="rgb")
    write_photo(read_photo(tmp_path / "a.tif"), tmp_path / "b.jpg")
    assert abs(np.mean(Image.open(tmp_path / "b.jpg")) - 127.5) < 1.5


@pytest.mark.parametrize(
    "options",
    [{"quality": 40}, {"quality": 75, "progressive": True}, {"quality": 90, "subsampling": 1, "optimize": True},
     {"quality": 100, "subsampling": 0}],
)  # fmt: skip
@pytest.mark.parametrize("orientation", [1, 6])
def test_jpeg_keeps_its_size_and_what_did_not_change(tmp_path, options, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    path = saved(tmp_path / "a.jpg", from_floats(ground(640, 480), np.uint8), exif=exif, **options)
    photo = read_photo(path)
    pixels = photo.pixels.copy()
    pixels[:100] += 20
    write_photo(replace(photo, pixels=pixels), out := tmp_path / "b.jpg")
    assert 0.85 < out.stat().st_size / path.stat().st_size < 1.15
    assert psnr(read_photo(out).pixels[128:], photo.pixels[128:]) > 46


@given(st.integers(1, 70), st.integers(1, 700), st.sampled_from(["grey", "4:4:4", "4:2:2", "4:2:0"]))
def test_a_jpeg_written_in_strips_is_the_one_written_whole(width, height, kind):
    pixels = np.random.default_rng(0).integers(0, 255, (height, width, 3), np.uint8)
    pixels, subsampling = (pixels[..., 0], "4:4:4") if kind == "grey" else (pixels, kind)
    jpeg_writing.encode(photo_from_array(pixels), Encoding(subsampling=subsampling), strips := io.BytesIO())
    whole = saved(io.BytesIO(), pixels, format="JPEG", quality=95, subsampling=subsampling)
    assert np.array_equal(np.squeeze(jpeg.decode(io.BytesIO(strips.getvalue())).samples), np.squeeze(Image.open(whole)))


def test_the_original_is_never_replaced(tmp_path):
    path = saved(tmp_path / "a.png")
    before = path.read_bytes()
    (tmp_path / "soft.png").symlink_to(path)
    (tmp_path / "hard.png").hardlink_to(path)
    for name in ("a.png", "soft.png", "hard.png"):
        with pytest.raises(PhotoError, match="original"):
            write_photo(read_photo(path), tmp_path / name)
    assert path.read_bytes() == before


def test_a_full_disk_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "a.png"
    for shade in (1, 2):
        write_photo(photo_from_array(np.full((4, 4), shade, np.uint8)), path)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(PhotoError, match=r"a\.png: the disk is full"):
        write_photo(photo_from_array(picture()), path)
    assert list(tmp_path.iterdir()) == [path] and read_photo(path).pixels.max() == 2


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.xyz", "not a format"), ("a", "no extension"), ("gone/a.png", "folder does not exist"), ("a.webp", "16383")],
)
def test_bad_outputs_are_refused(tmp_path, name, cause):
    with pytest.raises(PhotoError, match=cause):
        write_photo(photo_from_array(np.zeros((1, 17_000), np.uint8)), tmp_path / name)
    assert not list(tmp_path.iterdir())
