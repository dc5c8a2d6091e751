"""Files as phones and scanners really write them, and results of about their size."""

import io
import struct
from dataclasses import replace

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

from files.tools import picture, psnr, saved
from scenes import ground
from softshadow_plugin.core.arrays import from_floats
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files import read_photo, write_photo
from softshadow_plugin.core.files.codecs import vips
from softshadow_plugin.core.files.metadata.exif import LONG, SHORT, Exif, Tag

CODINGS = [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"subsampling": 0, "optimize": True}]


def textured(width=320, height=240):
    return from_floats(ground(width, height), np.uint8)


def jpeg_bytes(**options):
    return saved(io.BytesIO(), textured(), format="JPEG", **options).getvalue()


def pixels_of(tmp_path, data):
    (tmp_path / "a").write_bytes(data)
    return read_photo(tmp_path / "a").pixels


@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize("seed", range(6))
def test_a_trailer_may_stand_in_for_the_end_marker_but_not_for_rows(tmp_path, coding, seed):
    whole, trailer = jpeg_bytes(**coding), np.random.default_rng(seed).bytes(800 * seed) + b"SEFT"
    assert np.array_equal(pixels_of(tmp_path, whole[:-2] + trailer), pixels_of(tmp_path, whole))
    with pytest.raises(PhotoError, match="cut off"):
        pixels_of(tmp_path, whole[: len(whole) * 3 // 4] + trailer)


def test_a_quirk_in_the_header_does_not_hide_missing_rows(tmp_path):
    whole = jpeg_bytes().replace(b"\x00\x3f\x00", b"\x00\x00\x00", 1).replace(b"JFIF\0\x01", b"JFIF\0\x02")
    with pytest.raises(PhotoError, match="cut off"):
        pixels_of(tmp_path, whole[: len(whole) // 2])


@pytest.mark.parametrize("coding", [{}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("height", [0, 240, 3508, 65535])
@pytest.mark.parametrize("ending", [b"\xff\xd9", b""])
def test_a_scanner_may_state_the_height_after_the_scan(tmp_path, coding, height, ending):
    whole = jpeg_bytes(**coding)
    data = bytearray(whole[:-2] + b"\xff\xdc\x00\x04" + (240).to_bytes(2) + ending)
    struct.pack_into(">H", data, data.index(b"\xff\xc0") + 5, height)
    assert np.array_equal(pixels_of(tmp_path, data), pixels_of(tmp_path, whole))


def old_jpeg_tiff(stream, orientation=1, *, interchange=True):
    scan = stream.index(b"\xff\xda") + 14 if interchange else 0
    tags = Exif()
    shorts = {256: [320], 257: [240], 258: [8] * 3, 259: [6], 262: [6], 274: [orientation], 277: [3], 278: [240]}
    tags.main = {tag: tags.value(SHORT, *values) for tag, values in (shorts | {512: [1], 530: [2, 2]}).items()}
    longs = {273: 512 + scan, 279: len(stream) - scan} | ({513: 512, 514: len(stream)} if interchange else {})
    tags.main |= {tag: tags.value(LONG, value) for tag, value in longs.items()}
    return tags.to_bytes().ljust(512, b"\0") + stream


@pytest.mark.parametrize("interchange", [True, False])
@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_old_style_jpeg_tiff(tmp_path, capfd, orientation, interchange):
    data = old_jpeg_tiff(jpeg_bytes(quality=90), orientation, interchange=interchange)
    upright = np.rot90(textured(), {1: 0, 3: 2, 6: -1}[orientation])
    assert psnr(pixels_of(tmp_path, data), upright) > 33
    write_photo(read_photo(tmp_path / "a"), out := tmp_path / "b.tif")
    assert out.stat().st_size < 1.5 * len(data) and psnr(np.asarray(Image.open(out)), upright) > 33
    with pytest.raises(PhotoError, match="cut off"):
        pixels_of(tmp_path, data[: len(data) // 2])
    assert capfd.readouterr().err == ""


def save_lossy(path, kind, pixels, quality):
    if kind == "heic":
        pillow_heif.encode("RGB", pixels.shape[1::-1], pixels.tobytes(), path, quality=quality)
    elif kind in ("tiles.tif", "strips.tif"):
        vips.image_of(pixels).tiffsave(str(path), compression="jpeg", Q=quality, tile=kind == "tiles.tif")
    elif kind.endswith("tif"):
        saved(path, pixels[..., 0] if kind == "grey.tif" else pixels, compression="jpeg", quality=quality)
    else:
        saved(path, pixels, quality=quality)


@pytest.mark.parametrize("kind", ["webp", "avif", "heic", "rgb.tif", "grey.tif", "tiles.tif", "strips.tif"])
@pytest.mark.parametrize("quality", [45, 75, 95])
def test_a_lossy_result_is_about_as_large_and_as_good_as_its_original(tmp_path, kind, quality):
    save_lossy(path := tmp_path / f"a.{kind}", kind, textured(), quality)
    photo = read_photo(path)
    pixels = photo.pixels.copy()
    pixels[:48] += 10
    write_photo(replace(photo, pixels=pixels), out := tmp_path / f"b.{kind}")
    assert 0.5 < out.stat().st_size / path.stat().st_size < 1.5
    assert psnr(read_photo(out).pixels, pixels) > 39
    if kind.endswith("tif"):
        assert psnr(np.atleast_3d(tifffile.imread(out)), pixels) > 39


def test_a_large_photo_is_judged_by_a_sample(tmp_path):
    path = saved(tmp_path / "a.webp", textured(1100, 800), quality=60)
    write_photo(read_photo(path), out := tmp_path / "b.webp")
    assert 0.75 < out.stat().st_size / path.stat().st_size < 1.5


@pytest.mark.parametrize("grain", [0, 20])
def test_a_large_optimised_jpeg_keeps_its_size(tmp_path, grain):
    pixels = 100 + np.random.default_rng(0).integers(0, grain + 1, (2000, 2100), np.uint8)
    path = saved(tmp_path / "a.jpg", pixels, quality=90, optimize=True)
    write_photo(read_photo(path), out := tmp_path / "b.jpg")
    assert out.stat().st_size < 1.1 * path.stat().st_size


def test_8_bit_lab_becomes_srgb(tmp_path):
    Image.fromarray(picture()).convert("LAB").save(tmp_path / "a.tif")
    photo = read_photo(tmp_path / "a.tif")
    assert psnr(photo.pixels, picture()) > 38 and "Lab" in photo.source.notes[0]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(("dtype", "channels"), [(np.uint8, 1), (np.uint8, 3), (np.uint16, 2), (np.uint16, 3)])
def test_uncompressed_tiff_strips(tmp_path, order, dtype, channels):
    samples = picture(dtype=dtype, channels=channels)
    kinds = {"photometric": "rgb" if channels == 3 else "minisblack", "extrasamples": [2] * (channels == 2)}
    tifffile.imwrite(path := tmp_path / "a.tif", samples.squeeze(), byteorder=order, rowsperstrip=7, **kinds)
    photo = read_photo(path)
    assert np.array_equal(photo.pixels, samples[..., : photo.pixels.shape[2]])
    assert (photo.alpha is not None) == (channels == 2) and Tag.WIDTH not in Exif.parse(photo.metadata.exif).main
    with pytest.raises(PhotoError, match="cut off"):
        pixels_of(tmp_path, path.read_bytes()[:-10])
