"""Other people's awkward files, with ExifTool as the judge."""

import re

import numpy as np
import pytest

from files.tools import psnr, tags
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files import read_photo, write_photo
from softshadow_plugin.core.files.formats import result_format

REFUSED = {"pq_rec2020_10bit.avif": "PQ", "hlg_16bit.png": "HLG"}
NOTES = {
    "pixel6_ultrahdr_p3.jpg": "gain map",
    "iphone_gainmap_p3.jpg": "gain map",
    "iphone13_gainmap_rot6.heic": "gain map",
    "motion_photo.heic": "video",
    "cmyk_noprofile.jpg": "CMYK",
    "colorchart.dng": "developed",
}
KEPT = re.compile(r"(IFD0|ExifIFD|GPS|InteropIFD|IPTC|Apple|Canon|XMP-\w+|ICC_Profile):")
POINTERS = re.compile(r"MPF|MPImage|hdrgm|HDRGainMap|Container|MotionPhoto|MicroVideo|PhotoshopThumbnail")
LAYOUT = re.compile(
    r":(Orientation|(Exif)?Image(Width|Height)|Strip|Tile|RowsPer|Compression|Predictor|Planar|PageNumber|"
    r"SubfileType|BitsPerSample|FillOrder|HasExtendedXMP|XMPToolkit)"
)


@pytest.fixture(scope="module")
def written(shared, tmp_path_factory):
    """Source, result and notes for each file, but for the 200 MP one, which the benchmark covers."""
    folder, results = tmp_path_factory.mktemp("real"), []
    for path in sorted((shared / "formats").glob("[a-z]*/*")):
        if path.name not in REFUSED and "200mp" not in path.name:
            out = folder / f"{path.name}.{result_format(path)}"
            results.append((path, out, write_photo(read_photo(path), out)))
    assert len(results) > 40
    return results


def test_pixels_depth_alpha_and_colours_come_back(written):
    for path, out, notes in written:
        photo, back = read_photo(path), read_photo(out)
        assert (back.size, back.pixels.dtype, back.colour) == (photo.size, photo.pixels.dtype, photo.colour), path
        assert np.array_equal(back.alpha, photo.alpha), path
        floor = 100 if photo.source.encoding.lossless or out.suffix == ".png" else 42 if photo.alpha is None else 30
        assert psnr(back.pixels[::3, ::3], photo.pixels[::3, ::3]) > floor, path
        assert [NOTES[path.name] in note for note in notes] == [True] if path.name in NOTES else not notes, path


def test_every_tag_comes_back_except_pointers_to_what_was_dropped(written):
    sources, results = (tags(*(entry[side] for entry in written)) for side in (0, 1))
    for (path, _, _), before, after in zip(written, sources, results, strict=True):
        assert not [name for name in after if POINTERS.search(name)], path
        assert after.get("IFD0:Orientation", 1) == 1, path
        assert after.get("ExifTool:Warning") in (None, before.get("ExifTool:Warning")), path
        names = [name for name in before if KEPT.match(name) and not POINTERS.search(name) and not LAYOUT.search(name)]
        if path.suffix == ".dng":
            names = ["IFD0:Make", "IFD0:Model"]
        assert {name: after.get(name) for name in names} == {name: before[name] for name in names}, path


@pytest.mark.parametrize("kind", ["tiff", "png", "heic"])
def test_a_maker_note_survives_a_change_of_format(shared, tmp_path, kind):
    path = shared / "formats/jpeg/canon_makernote_rot6.jpg"
    write_photo(read_photo(path), tmp_path / f"a.{kind}")
    before, after = (
        {k: v for k, v in found.items() if k.startswith("Canon")} for found in tags(path, tmp_path / f"a.{kind}")
    )
    assert len(before) > 50 and after == before


def test_hdr_is_refused_by_name(shared):
    for name, curve in REFUSED.items():
        with pytest.raises(PhotoError, match=curve):
            read_photo(next((shared / "formats").glob(f"*/{name}")))


def test_every_orientation_gives_the_same_picture(shared):
    first, *others = (read_photo(path).pixels for path in sorted((shared / "formats/orientation").iterdir()))
    assert len(others) == 5 and min(psnr(first, other) for other in others) > 24


@pytest.mark.parametrize(
    "name", ["raw/colorchart.dng", "jxl/lossless.jxl", "jxl/oriented_icc.jxl", "heic/iphone13_gainmap_rot6.heic"]
)
def test_cut_off_files_are_refused_quietly(shared, tmp_path, capfd, name):
    path = shared / "formats" / name
    (tmp_path / path.name).write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(PhotoError, match="cut off"):
        read_photo(tmp_path / path.name)
    assert capfd.readouterr().err == ""
