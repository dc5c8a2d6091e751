"""What the user may ask of an exported file."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageCms

from files.tools import exiftool, picture, psnr, saved, tags
from scenes import ground
from softshadow_plugin.core.arrays import from_floats, to_floats
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files import photo_from_array, read_photo, spaces, write_photo
from softshadow_plugin.core.files.formats import WRITABLE, WriteOptions
from softshadow_plugin.core.files.metadata.exif import ASCII, UNDEFINED, Exif, Tag, Value
from softshadow_plugin.core.files.stored import interleave

PLACES = [
    "GPS:GPSAreaInformation", "IPTC:City", "IPTC:Sub-location", "IPTC:Province-State", "IPTC:ContentLocationName",
    "IPTC:Country-PrimaryLocationName", "XMP-photoshop:City", "XMP-photoshop:State", "XMP-photoshop:Country",
    "XMP-iptcCore:Location", "XMP-iptcExt:LocationShownCity", "XMP-iptcExt:LocationCreatedSublocation",
]  # fmt: skip
COORDINATES = ["GPS:GPSLatitude", "XMP-exif:GPSLongitude", "XMP-drone-dji:GpsLongtitude", "XMP-drone-dji:Latitude"]
KEPT = {"IFD0:Artist": "Someone", "IPTC:Keywords": "lawn", "XMP-dc:Title": "Noon", "XMP-iptcCore:CreatorCity": "Town"}


@pytest.fixture(scope="module")
def located(tmp_path_factory):
    path = saved(tmp_path_factory.mktemp("located") / "a.jpg")
    stated = KEPT | dict.fromkeys(PLACES, "Secretville") | dict.fromkeys(COORDINATES, 12.5)
    exiftool("-overwrite_original", *(f"-{name}={value}" for name, value in stated.items()), path)
    assert stated.keys() <= {name.replace("GPSLongt", "GpsLongt") for name in tags(path)[0]}
    return path


@pytest.mark.parametrize("kind", WRITABLE)
def test_the_location_goes_and_the_rest_stays(tmp_path, located, kind):
    out = tmp_path / f"a.{kind}"
    assert write_photo(read_photo(located), out, options=WriteOptions(remove_location=True)) == []
    found = tags(out)[0]
    assert KEPT.items() <= found.items() and not [name for name in found if "GPS" in name or "itude" in name]
    assert "Secretville" not in str(found) and b"Secretville" not in out.read_bytes()


@pytest.mark.parametrize(("maker", "kept"), [(b"Panasonic\0", False), (b"Unknown\0", False), (b"Canon\0", True)])
def test_a_maker_note_that_may_name_the_place_goes(tmp_path, maker, kept):
    exif = Exif(main={Tag.MAKE: Value(ASCII, maker)}, camera={Tag.MAKER_NOTE: Value(UNDEFINED, b"Secretville")})
    photo = photo_from_array(picture())
    text = (("exif:GPSLatitude", "12/1"), ("Title", "Noon"))
    photo = replace(photo, metadata=replace(photo.metadata, exif=exif.to_bytes(), xmp=b"<broken City=", text=text))
    notes = write_photo(photo, out := tmp_path / "a.png", options=WriteOptions(remove_location=True))
    assert (b"Secretville" in out.read_bytes()) == kept == ("maker note" not in str(notes))
    assert read_photo(out).metadata.text == text[1:] and b"City" not in out.read_bytes()


@pytest.mark.parametrize("kind", [name for name, format in WRITABLE.items() if format.has_quality])
def test_quality_counts_before_the_originals_own(tmp_path, kind):
    write_photo(photo_from_array(from_floats(ground(160, 120), np.uint8)), path := tmp_path / f"a.{kind}")
    sizes = []
    for quality in (20, 45, 70):
        write_photo(read_photo(path), out := tmp_path / f"b.{kind}", options=WriteOptions(quality=quality))
        sizes.append(out.stat().st_size)
    assert sizes[0] < sizes[1] < sizes[2]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize(("side", "size"), [(48, (48, 32)), (1, (1, 1)), (500, (96, 64))])
def test_longest_side(tmp_path, dtype, channels, side, size):
    samples = from_floats(np.full((64, 96, channels), 0.6, np.float32), dtype)
    write_photo(photo_from_array(samples), tmp_path / "a.tif", options=WriteOptions(longest_side=side))
    small = read_photo(tmp_path / "a.tif")
    assert small.size == size and small.pixels.dtype == dtype
    assert np.allclose(to_floats(interleave(small)), 0.6, atol=0.004)


def test_hidden_colours_do_not_bleed_into_a_smaller_cut_out(tmp_path):
    samples = np.zeros((40, 40, 4), np.uint8)
    samples[11:29, 11:29] = 255
    write_photo(photo_from_array(samples), tmp_path / "a.png", options=WriteOptions(longest_side=13))
    small = read_photo(tmp_path / "a.png")
    assert small.pixels[small.alpha > 10].min() > 250


def test_conversion_to_srgb_agrees_with_little_cms_and_says_so(tmp_path):
    path = saved(tmp_path / "a.png", icc_profile=spaces.adobe_rgb())
    exiftool("-overwrite_original", "-ExifIFD:ColorSpace#=65535", "-InteropIndex#=R03", path)
    (tmp_path / "adobe.icc").write_bytes(spaces.adobe_rgb())
    expected = ImageCms.profileToProfile(Image.open(path), str(tmp_path / "adobe.icc"), ImageCms.createProfile("sRGB"))
    write_photo(read_photo(path), out := tmp_path / "b.png", options=WriteOptions(srgb=True))
    assert psnr(read_photo(out).pixels, np.asarray(expected)) > 48 > psnr(picture(), np.asarray(expected))
    stated = {"ICC_Profile:ProfileDescription": "sRGB", "ExifIFD:ColorSpace": 1, "InteropIFD:InteropIndex": "R98"}
    assert stated.items() <= tags(out)[0].items()


@pytest.mark.parametrize("bad", [{"quality": 0}, {"quality": 101}, {"quality": "90"}, {"longest_side": 0}])
def test_bad_options_are_refused(bad):
    with pytest.raises(PhotoError, match="whole number"):
        WriteOptions(**bad)
