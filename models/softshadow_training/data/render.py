"""Path-traced pairs of objects on a table: `python -m softshadow_training.data.render`.

Each scene is traced once in grey, with one light in each colour channel. Materials and light colours are multiplied
in afterwards, so one trace gives several pairs. The truth keeps an object's own shading and its contact shade.
"""

import argparse
import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import mitsuba as mi
import numpy as np
from numpy.random import Generator
from PIL import Image
from tqdm import trange

from softshadow_plugin.core.arrays import Floats, from_floats
from softshadow_training.data.pictures import GAMMA, colour, light_tint, list_pictures, read_small, resize

mi.set_variant("scalar_rgb")
Transform: Any = mi.ScalarTransform4f
Shapes = list[Any]
WIDTH, HEIGHT = 288, 224
LOOKS = 5
SAMPLES = 12
"""A multiple of the three lights, so that each gets the same share in every pixel and lit surfaces have no noise."""


def lathe(radii: Floats, heights: Floats, to_world: Any, sides: int = 28) -> Any:
    """A solid of revolution about z, such as a bottle or a cup."""
    angle = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    rings = np.broadcast_arrays(radii[:, None] * np.cos(angle), radii[:, None] * np.sin(angle), heights[:, None], 1)
    points = np.stack(rings, 2).reshape(-1, 4) @ np.array(to_world.matrix).T
    a = np.arange((len(radii) - 1) * sides)
    b = a - a % sides + (a + 1) % sides
    faces = np.stack([a, b, b + sides, a, b + sides, a + sides], 1)
    mesh = mi.Mesh("lathe", len(points), faces.size // 3, has_vertex_normals=True)
    parameters = mi.traverse(mesh)
    parameters["vertex_positions"] = points[:, :3].ravel().astype(np.float32)
    parameters["faces"] = faces.ravel().astype(np.uint32)
    parameters.update()
    return mesh


def _thing(rng: Generator, place: Any) -> Any:
    """A box, a ball or a turned shape, about one unit tall, standing at `place`."""
    place, kind = place.rotate([0, 0, 1], rng.uniform(0, 360)), rng.random()
    if kind < 0.3:
        half = rng.uniform([0.15, 0.05, 0.1], [0.5, 0.4, 0.6])
        return {"type": "cube", "to_world": place.translate([0, 0, half[2]]).scale(half.tolist())}
    along = np.linspace(0, 1, 24)
    if kind < 0.45:
        radius = rng.uniform(0.25, 0.45)
        return lathe(radius * np.sin(along * np.pi) + 1e-3, radius * (1 - np.cos(along * np.pi)), place)
    knots = rng.uniform(0.06, 0.4, rng.integers(1, 6))
    radii = np.interp(along, np.linspace(0, 1, len(knots)), knots)
    heights = along * rng.uniform(0.4, 1.4)
    top = heights[-1]
    place = place.scale([1, rng.choice([1, 1, 0.5]), 1])
    return lathe(np.r_[radii, radii[-1] * 0.95, 1e-3], np.r_[heights, top, top], place)


def _direction(azimuth: float, elevation: float) -> Floats:
    return np.array([np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)])


def _lamp(rng: Generator, at: Floats, channel: int) -> dict[str, Any]:
    half = float(np.exp(rng.uniform(np.log(0.06), np.log(1.3))))
    radiance = np.eye(3)[channel] * np.pi * (at @ at) ** 1.5 / at[2] / (4 * half**2)
    return {
        "type": "rectangle",
        "to_world": Transform().look_at(at.tolist(), [0, 0, 0], [0, 0, 1]).scale(half),
        "emitter": {"type": "area", "radiance": {"type": "rgb", "value": radiance.tolist()}},
    }


def _trace(shapes: Shapes, eye: Any, fov: float, samples: int, surfaces: bool = False) -> Floats:
    """The light on each pixel, or with `surfaces` its position and shape index at twice the size."""
    scale = 2 if surfaces else 1
    film = {"type": "hdrfilm", "width": WIDTH * scale, "height": HEIGHT * scale, "rfilter": {"type": "box"}}
    sampler = {"type": "multijitter", "sample_count": samples}
    integrator = {"type": "aov", "aovs": "p:position,i:shape_index"} if surfaces else {"type": "path", "max_depth": 3}
    scene = {
        "type": "scene",
        "integrator": integrator,
        "sensor": {"type": "perspective", "fov": fov, "to_world": eye, "film": film, "sampler": sampler},
    }
    return np.array(mi.render(mi.load_dict(scene | {f"shape{i}": shape for i, shape in enumerate(shapes)})))


@dataclass(frozen=True)
class Traced:
    """Channels of `shaded` and `lit`: the main lamp, a second lamp and the sky."""

    shaded: Floats
    lit: Floats
    position: Floats
    shape: Floats
    on_set: Floats
    """True on the table and the wall."""


def trace_scene(rng: Generator) -> Traced:
    lamps_at = [_direction(rng.uniform(0, 6.3), rng.uniform(0.45, 1.1)) * rng.uniform(6, 12) for _ in range(2)]
    stage: Shapes = [{"type": "rectangle", "to_world": Transform().scale(60)}]
    wall = rng.uniform(0.9, 2) if rng.random() < 0.3 else np.inf
    if np.isfinite(wall):
        stage.append(
            {"type": "rectangle", "to_world": Transform().translate([0, wall, 0]).rotate([1, 0, 0], 90).scale(60)}
        )
        lamps_at = [at * [1, -np.sign(at[1]), 1] - [0, 2, 0] for at in lamps_at]
    lights = [_lamp(rng, at, channel) for channel, at in enumerate(lamps_at)]
    lights.append({"type": "constant", "radiance": {"type": "rgb", "value": [0, 0, 1]}})
    things = []
    for index in range(rng.choice([1, 1, 2, 3, 4])):
        spot = rng.uniform(-1, 1, 2) * (0.9 if index else 0.4) + lamps_at[0][:2] * 0.04
        things.append(_thing(rng, Transform().translate([*spot, 0]).scale(rng.uniform(0.6, 1.3))))
    unseen = []
    if rng.random() < 0.3:
        for _ in range(rng.integers(1, 4)):
            spot = lamps_at[0] * 0.6 + rng.uniform(-0.5, 0.5, 3)
            unseen.append(_thing(rng, Transform().translate(spot.tolist()).rotate([1, 0, 0], rng.uniform(0, 180))))
    origin = _direction(-np.pi / 2 + rng.uniform(-0.4, 0.4), rng.uniform(0.55, 1.4)) * rng.uniform(2.8, 4.2)
    view = Transform().look_at(origin.tolist(), [0, 0, 0.2], [0, 0, 1]), rng.uniform(38, 58)
    surfaces = _trace(stage + things, *view, 1, surfaces=True)
    position = surfaces[..., -4:-1]
    on_set = (np.abs(position[..., 2]) < 1e-3) | (np.abs(position[..., 1] - wall) < 1e-3)
    shaded = _denoise(_trace(stage + things + unseen + lights, *view, SAMPLES))
    lit = _denoise(_trace(stage + things + lights, *view, SAMPLES)) if unseen else shaded.copy()
    bare = cv2.blur(_trace(stage + lights, *view, SAMPLES // 2), (5, 5))
    cover = resize(on_set.astype(np.float32), WIDTH, HEIGHT)[..., None]
    lit[..., :2] += (cover * (bare - lit))[..., :2]
    return Traced(shaded, lit, position, surfaces[..., -1], on_set)


def _denoise(light: Floats) -> Floats:
    return cv2.bilateralFilter(cv2.medianBlur(light, 3), 7, 0.25, 2)


def _material(rng: Generator, pictures: list[Path], coordinates: Floats, plain: float) -> Floats:
    """Linear albedo at each of the (H, W, 2) coordinates."""
    base = colour(rng, 0.45 if plain < 0.5 else 0.05)
    if rng.random() < plain:
        return np.broadcast_to(base**GAMMA, (*coordinates.shape[:2], 3))
    texture = read_small(pictures[rng.integers(len(pictures))], 448)
    if rng.random() < 0.5 or texture.mean() < 0.3:
        texture = np.clip(base * (texture / (texture.mean((0, 1)) + 1e-3)) ** rng.uniform(0.3, 1), 0, 1)
    where = (coordinates * rng.uniform(70, 220) + rng.uniform(0, 448, 2)).astype(np.float32).clip(-3e4, 3e4)
    x, y = cv2.split(where)
    return cv2.remap((texture**GAMMA).astype(np.float32), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def dress(rng: Generator, scene: Traced, surfaces: list[Path], labels: list[Path]) -> tuple[Floats, Floats]:
    """A traced scene with random materials and light colours: the sRGB photo and its truth."""
    albedo = np.zeros_like(scene.position)
    coordinates = scene.position[..., :2] + scene.position[..., 2:] * np.array([0, 1], np.float32)
    for index in np.unique(scene.shape):
        here = scene.shape == index
        is_set = scene.on_set[here].mean() > 0.5
        material = _material(rng, surfaces if is_set else labels, coordinates, 0.15 if is_set else 0.45)
        np.copyto(albedo, material, where=here[..., None])
    second = rng.uniform(0.2, 0.8) * (rng.random() < 0.25)
    sky = np.exp(rng.uniform(-2.3, 0.4))
    lights = np.stack([np.ones(3), second * light_tint(rng, 0.15, 0.15), sky * light_tint(rng, 0.2, 0.2)])
    photo, truth = (resize(albedo, WIDTH, HEIGHT) * (light @ lights) for light in (scene.shaded, scene.lit))
    exposure = rng.uniform(0.3, 0.9) / (np.quantile(truth.max(2), 0.95) + 1e-3)
    return np.clip(photo * exposure, 0, 1) ** (1 / GAMMA), np.clip(truth * exposure, 0, 1) ** (1 / GAMMA)


def render_pairs(out: Path, scenes: int, surfaces: list[Path], labels: list[Path], seed: int = 0) -> None:
    """Write `out`/{shadow,free}/NAME and `out`/scenes.csv. Scenes that are already there are kept."""
    for side in ("shadow", "free"):
        (out / side).mkdir(parents=True, exist_ok=True)
    names = [[f"{scene:04}-{look}.png" for look in range(LOOKS)] for scene in range(scenes)]
    with (out / "scenes.csv").open("w", newline="") as table:
        csv.writer(table).writerows([("name", "scene"), *((n, i) for i, row in enumerate(names) for n in row)])
    for index in trange(scenes, unit="scene", disable=None):
        if (out / "shadow" / names[index][-1]).exists():
            continue
        rng = np.random.default_rng([seed, index])
        scene = trace_scene(rng)
        for name in names[index]:
            photo, truth = dress(rng, scene, surfaces, labels)
            for side, picture in (("free", truth), ("shadow", photo)):
                Image.fromarray(from_floats(picture, np.uint8)).save(out / side / name, compress_level=1)


def main() -> None:
    parser = argparse.ArgumentParser(description="Render pairs of objects on a table, with and without cast shadows.")
    parser.add_argument("out", type=Path)
    parser.add_argument("--scenes", type=int, default=200, help=f"each gives {LOOKS} pairs")
    parser.add_argument("--surfaces", type=Path, required=True, help="a folder of textures for tables and walls")
    parser.add_argument("--labels", type=Path, required=True, help="a folder of pictures to wrap objects in")
    args = parser.parse_args()
    render_pairs(args.out, args.scenes, list_pictures(args.surfaces), list_pictures(args.labels))


if __name__ == "__main__":
    main()
