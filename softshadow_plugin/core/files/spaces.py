"""Colour spaces that a file states without a profile, and the ones that are refused."""

import re
from collections.abc import Sequence

from softshadow_plugin.core import icc
from softshadow_plugin.core.files.stored import Refusal

_D65 = icc.SRGB_PRIMARIES[:2]
# The code points of ITU-T H.273. Viewers show the other SDR ones as sRGB.
_PRIMARIES = {
    9: ("Rec. 2020", (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046)),
    11: ("DCI-P3", (0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060)),
    12: ("Display P3", (*_D65, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060)),
}
_CURVES = {4: (2.2,), 5: (2.8,), 8: (1.0,)}
_HDR = {16: "PQ", 18: "HLG"}


def profile_for(name: str, curve: Sequence[float], primaries: Sequence[float], *, grey: bool = False) -> bytes:
    return icc.make_profile(name, curve, None if grey else icc.matrix_of(primaries))


def adobe_rgb() -> bytes:
    return profile_for("Compatible with Adobe RGB (1998)", (563 / 256,), (*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06))


def profile_from_code_points(primaries: int, transfer: int, *, grey: bool) -> bytes | None:
    """None for sRGB."""
    refuse_hdr_transfer(transfer)
    if primaries not in _PRIMARIES and transfer not in _CURVES:
        return None
    name, points = _PRIMARIES.get(primaries, ("Rec. 709", icc.SRGB_PRIMARIES))
    if transfer in _CURVES:
        name += f", gamma {_CURVES[transfer][0]}"
    return profile_for(name, _CURVES.get(transfer, icc.SRGB_CURVE), points, grey=grey)


def refuse_hdr_profile(profile: bytes) -> None:
    tags = icc.read_tags(profile)
    if b"cicp" in tags:
        refuse_hdr_transfer(int.from_bytes(tags[b"cicp"][9:10]))
    # Profiles older than the cicp tag say it only in their name.
    elif found := re.search(rb"(?<![A-Za-z])(PQ|PeQ|HLG)(?![A-Za-z])", tags.get(b"desc", b"").replace(b"\0", b"")):
        refuse_hdr_transfer(18 if found[1] == b"HLG" else 16)


def refuse_hdr_transfer(transfer: int) -> None:
    if name := _HDR.get(transfer):
        raise Refusal(f"HDR pictures with the {name} curve are not supported; export an SDR copy and use that")
