import io
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from psd_tools import PSDImage
from psd_tools.constants import BlendMode, Resource

from softshadow_plugin.core.arrays import from_floats, to_floats
from softshadow_plugin.core.colour import ColourSpace
from softshadow_plugin.core.errors import PhotoError
from softshadow_plugin.core.files import spaces
from softshadow_plugin.core.layered import write_layered
from softshadow_plugin.core.layered.stack import Stack
from softshadow_plugin.core.photo import Metadata, Photo, Source


def random_stack(dtype=np.uint8, channels=3, alpha=False, size=(13, 9), seed=0):
    rng = np.random.default_rng(seed)
    shape = (size[1], size[0], channels)
    layer = rng.uniform(0, 0.6, shape)
    layer[0] = 0
    clear = from_floats(rng.choice([0, 0.5, 1], shape[:2]), dtype) if alpha else None
    photo = Photo(from_floats(rng.uniform(0.1, 0.7, shape), dtype), clear, ColourSpace(None, channels))
    return photo, from_floats(np.minimum(layer, 1 - to_floats(photo.pixels)), dtype)


def dodged(photo, layer, opacity):
    before = to_floats(photo.pixels)
    return before + opacity * (np.minimum(before / (1 - to_floats(layer)), 1) - before)


@given(
    st.sampled_from([np.uint8, np.uint16]),
    st.sampled_from([1, 3]),
    st.booleans(),
    st.tuples(st.integers(1, 300), st.integers(1, 9)),
    st.floats(0, 1),
)
def test_psd_holds_the_photo_the_masked_layer_and_a_right_preview(
    tmp_path_factory, dtype, channels, alpha, size, opacity
):
    photo, layer = random_stack(dtype, channels, alpha, size)
    path = tmp_path_factory.mktemp("psd") / "out.psd"
    assert write_layered(photo, layer, opacity, path, "psd") == []
    document = PSDImage.open(path)
    grouped = document[0].is_group()
    below, above = document[0] if grouped else document
    assert document.depth == 8 * photo.pixels.itemsize
    assert np.array_equal(from_floats(below.numpy("color"), dtype), photo.pixels)
    assert np.array_equal(from_floats(above.numpy("color"), dtype), layer)
    assert (above.blend_mode, above.opacity) == (BlendMode.COLOR_DODGE, round(255 * opacity))
    assert above.numpy("mask").min() == 1
    solid = photo.alpha == np.iinfo(dtype).max if alpha else ...
    error = document.numpy()[..., :channels] - dodged(photo, layer, opacity)
    assert np.abs(error[solid]).max(initial=0) <= 0.6 / np.iinfo(dtype).max
    if alpha:
        kept = document[0].numpy("mask") if grouped else below.numpy("shape")
        assert np.array_equal(from_floats(kept[..., 0], dtype), photo.alpha)


def test_psd_keeps_profile_metadata_and_paths(tmp_path):
    photo, layer = random_stack()
    exif = Image.Exif()
    exif[0x13B] = "A photographer"
    path_resource, layer_state = b"8BIM\x07\xd0\0\0\0\0\0\x1a\0\x06" + bytes(24), b"8BIM\x04\0\0\0\0\0\0\2\0\7"
    metadata = Metadata(exif.tobytes()[6:], b"<x:xmpmeta/>", photoshop=layer_state + path_resource, dpi=(300, 300))
    photo = replace(photo, colour=ColourSpace(spaces.adobe_rgb()), metadata=metadata)
    write_layered(photo, layer, 1, tmp_path / "out.psd", "psd")
    resources = PSDImage.open(tmp_path / "out.psd").image_resources
    assert resources.get_data(Resource.ICC_PROFILE) == spaces.adobe_rgb()
    assert b"A photographer" in resources.get_data(Resource.EXIF_DATA_1)
    assert resources.get_data(Resource.XMP_METADATA) == metadata.xmp
    assert resources.get_data(Resource.RESOLUTION_INFO).horizontal == 300 << 16
    assert 2000 in resources
    assert Resource.LAYER_STATE_INFO not in resources


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_openraster_follows_the_specification(tmp_path, dtype):
    photo, layer = random_stack(dtype, size=(600, 9))
    notes = write_layered(photo, layer, 0.5, tmp_path / "out.ora", "ora")
    assert bool(notes) == (dtype != np.uint8)
    assert (tmp_path / "out.ora").read_bytes()[30:54] == b"mimetypeimage/openraster"
    with zipfile.ZipFile(tmp_path / "out.ora") as archive:
        above, below = ElementTree.fromstring(archive.read("stack.xml")).iter("layer")
        names = above.get("src"), below.get("src"), "mergedimage.png", "Thumbnails/thumbnail.png"
        top, bottom, merged, thumbnail = (np.asarray(Image.open(io.BytesIO(archive.read(name)))) for name in names)
    assert (above.get("composite-op"), float(above.get("opacity"))) == ("svg:color-dodge", 1)
    assert thumbnail.shape[1] == 256
    for shown in (to_floats(merged), dodged(Photo(bottom), top, 1)):
        assert np.abs(shown - dodged(photo, layer, 0.5)).max() < 2 / 255


@given(st.integers(0, 99), st.sampled_from([np.uint8, np.uint16, np.float32]))
def test_a_converted_stack_shows_the_converted_result(seed, dtype):
    photo, layer = random_stack(dtype, seed=seed)
    grey = Photo(photo.pixels[..., :1].repeat(3, 2), colour=ColourSpace(spaces.adobe_rgb()))
    layer = layer[..., :1].repeat(3, 2)
    converted = Stack(grey, layer, 1).converted(np.uint16, ColourSpace())
    assert np.abs(to_floats(converted.merged()) - grey.colour.to_srgb(dodged(grey, layer, 1))).max() < 0.001
    assert not converted.layer[0].any()


@pytest.mark.parametrize("format", ["psd", "ora"])
def test_an_original_is_never_replaced(tmp_path, format):
    photo, layer = random_stack()
    original = tmp_path / f"photo.{format}"
    original.write_bytes(b"original")
    with pytest.raises(PhotoError, match="original"):
        write_layered(replace(photo, source=Source(original, "png")), layer, 1, original, format)
    assert original.read_bytes() == b"original"


def test_a_photo_too_wide_for_psd_is_refused_and_leaves_nothing(tmp_path):
    with pytest.raises(PhotoError, match=r"wide\.psd: PSD holds at most 30000"):
        write_layered(*random_stack(size=(30_001, 1)), 1, tmp_path / "wide.psd", "psd")
    assert not list(tmp_path.iterdir())
