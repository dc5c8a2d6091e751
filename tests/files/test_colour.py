import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import PngImagePlugin

from files.tools import exiftool, picture, psnr, saved
from scenes import pair
from softshadow_plugin.core import icc
from softshadow_plugin.core.arrays import from_floats, to_floats
from softshadow_plugin.core.colour import ColourSpace
from softshadow_plugin.core.files import read_photo, spaces
from softshadow_plugin.engine.session import Session

PROPHOTO = (0.3457, 0.3585, 0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001)
PROFILES = {
    "P3": spaces.profile_from_code_points(12, 13, grey=False),
    "linear": spaces.profile_from_code_points(9, 8, grey=False),
    "Adobe": spaces.adobe_rgb(),
    "ProPhoto": spaces.profile_for("ProPhoto", (1.8,), PROPHOTO),
    "by Little CMS": imagecodecs.cms_profile("adobergb"),
}


def by_little_cms(values, source, target):
    source, target = (profile or imagecodecs.cms_profile("srgb") for profile in (source, target))
    return imagecodecs.cms_transform(values, source, target, colorspace="rgb", outcolorspace="rgb", intent=1)


@pytest.mark.parametrize("name", PROFILES)
def test_conversions_agree_with_little_cms(name):
    srgb = np.random.default_rng(0).uniform(0.02, 1, (40, 40, 3)).astype(np.float32)
    own = by_little_cms(srgb, None, PROFILES[name])
    space = ColourSpace(PROFILES[name])
    assert np.abs(space.from_srgb(srgb) - own).max() < 0.003
    assert np.abs(space.to_srgb(own) - srgb).max() < 0.003
    assert space.linear == (name == "linear")


@given(st.floats(1, 2.6), st.integers(0, 100))
def test_grey_goes_there_and_back(gamma, seed):
    space = ColourSpace(icc.make_profile("grey", (gamma,), None), 1)
    values = np.random.default_rng(seed).uniform(0.05, 1, (5, 6, 1)).astype(np.float32)
    srgb = space.to_srgb(values)
    assert srgb.shape == (5, 6, 3) and np.allclose(icc.curve_of(icc.SRGB_CURVE, srgb), values**gamma, atol=1e-3)
    assert np.allclose(space.from_srgb(srgb), values, atol=1e-3)


def test_a_profile_of_tables_is_approximated():
    own = picture(dtype=np.float32)
    model = icc._fit_model(PROFILES["ProPhoto"])
    assert np.allclose(model.to_xyz, icc.matrix_of(PROPHOTO), atol=0.01)
    assert np.allclose(np.interp(own, icc.STEPS, model.curves[0]), own**1.8, atol=0.01)


@given(st.integers(0, 500))
def test_a_cut_off_profile_still_gives_numbers(length):
    srgb = ColourSpace(PROFILES["P3"][:length]).to_srgb(picture(8, 8, np.float32))
    assert 0 <= srgb.min() <= srgb.max() <= 1


def test_spaces_that_are_stated_without_a_profile(tmp_path):
    info = PngImagePlugin.PngInfo()
    info.add(b"gAMA", (100_000).to_bytes(4))
    assert read_photo(saved(tmp_path / "a.png", pnginfo=info)).colour.linear
    exiftool("-InteropIndex#=R03", "-ColorSpace#=65535", saved(tmp_path / "a.jpg"))
    assert read_photo(tmp_path / "a.jpg").colour.profile == spaces.adobe_rgb()


@pytest.mark.parametrize("name", ["rotated", "linear", "P3", "ProPhoto"])
def test_a_shadow_goes_equally_well_however_the_photo_arrives(tmp_path, networks, name):
    import tifffile

    def removed(pixels, profile=None, orientation=1):
        extra = [(274, "H", 1, orientation)]
        tifffile.imwrite(tmp_path / "a.tif", pixels, photometric="rgb", iccprofile=profile, extratags=extra)
        result = Session(read_photo(tmp_path / "a.tif"), networks).relight().render()
        return by_little_cms(to_floats(result), profile, None).clip(0, 1)

    shadow, free = pair()
    plain = removed(shadow)
    if name == "rotated":
        result = removed(np.rot90(shadow), orientation=6)
    else:
        own = by_little_cms(to_floats(shadow), None, PROFILES[name])
        result = removed(from_floats(own, np.uint8 if name == "P3" else np.uint16), PROFILES[name])
    assert psnr(plain, free) > psnr(shadow, free) + 3
    assert psnr(result, free) > psnr(plain, free) - 0.5
