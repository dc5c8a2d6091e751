"""ICC profiles as a tone curve and a matrix, which is all that a photo's colour space needs."""

import io
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

STEPS = np.linspace(0, 1, 65536)
SRGB_CURVE = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
"""Curves are given as the parameters of ICC's parametric curve; one parameter alone is a gamma."""

SRGB_PRIMARIES = (0.3127, 0.3290, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
"""Primaries are given as x and y of white, red, green and blue."""

_D50 = np.array([0.9642, 1.0, 0.8249])
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


class Model(NamedTuple):
    curves: NDArray[Any]
    """(channels, 65536): the light that each of `STEPS` stands for."""
    to_xyz: NDArray[Any]
    """(3, 3), from that light to XYZ under D50."""


def matrix_of(primaries: Sequence[float]) -> NDArray[Any]:
    x, y = np.array(primaries[::2]), np.array(primaries[1::2])
    points = np.array([x, y, 1 - x - y])
    white, colours = points[:, 0] / y[0], points[:, 1:]
    adapt = np.linalg.solve(_BRADFORD, np.diag((_BRADFORD @ _D50) / (_BRADFORD @ white)) @ _BRADFORD)
    return np.asarray(adapt @ (colours * np.linalg.solve(colours, white)))


def curve_of(parameters: Sequence[float], values: NDArray[Any] = STEPS) -> NDArray[Any]:
    if len(parameters) == 4:
        parameters = (*parameters[:3], 0, 0, parameters[3], 0)
    gamma, a, b, c, d, e, f = list(parameters) + [1.0, 1, 0, 0, 0, 0, 0][len(parameters) :]
    return np.where(values >= d, np.maximum(a * values + b, 0) ** gamma + e, c * values + f)


SRGB_MATRIX = matrix_of(SRGB_PRIMARIES)


def read_tags(profile: bytes) -> dict[bytes, bytes]:
    count = min(int.from_bytes(profile[128:132]), (len(profile) - 132) // 12)
    entries = (struct.unpack_from(">4sII", profile, 132 + 12 * index) for index in range(count))
    return {name: profile[start : start + length] for name, start, length in entries}


def read_model(profile: bytes) -> Model | None:
    """None for a profile that is too damaged to use."""
    tags = read_tags(profile)
    model: Model | None
    try:
        if profile[16:20] == b"GRAY":
            return Model(_read_curve(tags[b"kTRC"])[None], SRGB_MATRIX)
        if b"rXYZ" in tags:
            curves = np.stack([_read_curve(tags[name]) for name in (b"rTRC", b"gTRC", b"bTRC")])
            columns = [struct.unpack_from(">3i", tags[name], 8) for name in (b"rXYZ", b"gXYZ", b"bXYZ")]
            model = Model(curves, np.transpose(columns) / 65536)
        else:
            model = _fit_model(profile)
    except (KeyError, IndexError, ValueError, struct.error):
        return None
    return model if model and abs(np.linalg.det(model.to_xyz)) > 1e-3 else None


def _read_curve(tag: bytes) -> NDArray[Any]:
    if tag.startswith(b"para"):
        return curve_of([value / 65536 for value in struct.unpack_from(f">{(1, 3, 4, 5, 7)[tag[9]]}i", tag, 12)])
    table = np.frombuffer(tag, ">u2", int.from_bytes(tag[8:12]), 12)
    if len(table) < 2:
        return curve_of([table[0] / 256 if len(table) else 1])
    return np.interp(STEPS, np.linspace(0, 1, len(table)), table / 65535)


def _fit_model(profile: bytes) -> Model | None:
    """Scanners' profiles hold only look-up tables, often with no way back. The nearest curve and matrix have one."""
    from PIL import Image, ImageCms

    greys = np.arange(256, dtype=np.uint8).repeat(3).reshape(-1, 3)
    colours = np.mgrid[80:200:20, 80:200:20, 80:200:20].reshape(3, -1).T.astype(np.uint8)
    try:
        source = ImageCms.getOpenProfile(io.BytesIO(profile))
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), "RGB", "RGB")
    except ImageCms.PyCMSError:
        return None
    seen = np.asarray(transform.apply(Image.fromarray(np.vstack([greys, colours])[None])))[0]
    light = curve_of(SRGB_CURVE, seen / 255)
    ramp, inside = light[:256], ((seen[256:] > 0) & (seen[256:] < 255)).all(1)
    fitted = np.linalg.lstsq(ramp[colours, np.arange(3)][inside], light[256:][inside])[0].T
    return Model(np.stack([np.interp(STEPS, np.linspace(0, 1, 256), row) for row in ramp.T]), SRGB_MATRIX @ fitted)


def make_profile(name: str, curve: Sequence[float], to_xyz: NDArray[Any] | None) -> bytes:
    """A display profile; with no matrix, a grey one."""

    def fixed(values: Any) -> bytes:
        return bytes(np.rint(np.multiply(values, 65536)).astype(">i4").tobytes())

    def text(words: str) -> bytes:
        return struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", 2 * len(words), 28) + words.encode("utf-16-be")

    tone = struct.pack(">4s4xH2x", b"para", {1: 0, 5: 3}[len(curve)]) + fixed(curve)
    tags = {b"desc": text(name), b"cprt": text("No copyright"), b"wtpt": b"XYZ \0\0\0\0" + fixed(_D50)}
    if to_xyz is None:
        tags[b"kTRC"] = tone
    else:
        for channel, column in zip((b"r", b"g", b"b"), to_xyz.T, strict=True):
            tags |= {channel + b"XYZ": b"XYZ \0\0\0\0" + fixed(column), channel + b"TRC": tone}
    start = 132 + 12 * len(tags)
    table = body = b""
    for tag, data in tags.items():
        table += struct.pack(">4sII", tag, start + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    kinds = b"mntr" + (b"GRAY" if to_xyz is None else b"RGB ") + b"XYZ "
    header = struct.pack(">I4xI12s6H4s28x", start + len(body), 0x04300000, kinds, 2020, 1, 1, 0, 0, 0, b"acsp")
    return (header + fixed(_D50)).ljust(128, b"\0") + len(tags).to_bytes(4) + table + body
