"""What each pixel sees, and which light reaches it. Mitsuba finds the rays' hits; the rest is NumPy.

Sampling is interleaved: the pixels of a small tile share out one even set of directions, and a box filter of the tile's
size gathers them again. So a few rays a pixel give a penumbra with no noise.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import drjit as dr
import mitsuba as mi
import numpy as np

from softshadow_plugin.core.arrays import Floats
from softshadow_training.data.pictures import blur
from softshadow_training.rendering.meshes import Indices, Mesh, frame, join, unit
from softshadow_training.rendering.scenes import Camera, Lamp, Scene

mi.set_variant("llvm_ad_rgb")

LIFT = 0.003
"""How far above a surface its rays start."""
CONTACT = 0.05
"""The reach of the contact shade, which the truth keeps."""
HALO = 0.4
"""The reach of the shade that a thing casts under ambient light, which the truth does not keep."""
SHARP, SOFT = 0.025, 0.1
"""Lamp radii at which a penumbra needs more rays."""
MOST_COVERED = 0.62
"""An occluder that shades more of the picture is left out: too little would show what lit looks like."""
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@dataclass(frozen=True)
class Beam:
    """One lamp's light at each pixel."""

    direct: Floats
    """With each thing's own shading, and no cast shadow. It is 1 on the open backdrop that faces the lamp best."""
    gloss: Floats
    unblocked: Floats
    """The share of it that other things let through."""


@dataclass(frozen=True)
class Trace:
    part: Indices
    uv: Floats
    on_backdrop: Floats
    beams: list[Beam]
    ambient: Floats
    """The share of the sky that is seen, counting only a thing's own folds and the contact shade."""
    halo: Floats
    """The further share that nearby things hide."""
    sees_backdrop: Floats
    sees_things: Floats
    """The shares of the view from which light bounces."""


class _Solid:
    """A mesh to shoot rays at. Points and directions are (3, H, W)."""

    def __init__(self, mesh: Mesh) -> None:
        shape = mi.Mesh("solid", len(mesh.vertices), len(mesh.faces))
        data = mi.traverse(shape)
        data["vertex_positions"] = mesh.vertices.astype(np.float32).ravel()
        data["faces"] = mesh.faces.astype(np.uint32).ravel()
        data.update()
        self._mesh = mesh
        self._scene = mi.load_dict({"type": "scene", "solid": shape})

    @staticmethod
    def _rays(origins: Floats, directions: Floats) -> "mi.Ray3f":
        start, way = (np.ascontiguousarray(a.reshape(3, -1), np.float32) for a in (origins, directions))
        return mi.Ray3f(mi.Point3f(start), mi.Vector3f(way))

    def surface(self, origins: Floats, directions: Floats) -> tuple[Floats, Floats, Floats, Indices]:
        """Position, normal, texture coordinates and face."""
        # Interpolated here, because Mitsuba's own vertex normals need a newer LLVM than Debian 12 has.
        mesh = self._mesh
        hit = self._scene.ray_intersect_preliminary(self._rays(origins, directions))
        face = dr.select(hit.is_valid(), hit.prim_index, 0)
        corners = dr.gather(mi.Vector3u, mi.UInt32(mesh.faces.astype(np.uint32).ravel()), face)
        weights = 1 - hit.prim_uv.x - hit.prim_uv.y, hit.prim_uv.x, hit.prim_uv.y

        def interpolated(values: Floats) -> Any:
            kind, flat = (
                mi.Vector3f if values.shape[1] == 3 else mi.Vector2f,
                mi.Float(values.astype(np.float32).ravel()),
            )
            return sum(dr.gather(kind, flat, corner) * weight for corner, weight in zip(corners, weights, strict=True))

        fields = interpolated(mesh.vertices), dr.normalize(interpolated(mesh.normals())), interpolated(mesh.uv), face
        dr.eval(fields)
        position, normal, uv, faces = (np.array(field).reshape(-1, *directions.shape[1:]) for field in fields)
        return position, np.nan_to_num(normal), uv, faces[0]

    def first_hit(self, origins: Floats, directions: Floats) -> tuple[Floats, Indices]:
        """Distance, which is infinite for a miss, and face."""
        hit = self._scene.ray_intersect_preliminary(self._rays(origins, directions))
        fields = hit.t, dr.select(hit.is_valid(), hit.prim_index, 0)
        dr.eval(fields)
        distance, face = (np.array(field).reshape(directions.shape[1:]) for field in fields)
        return distance, face


def _view(camera: Camera, height: int, width: int) -> Floats:
    y, x = np.indices((height, width), np.float32)
    step = np.float32(camera.span / camera.distance / max(height, width))
    local = np.stack([(x - width / 2) * step, (height / 2 - y) * step, -np.ones_like(x)])
    return unit(np.tensordot(frame(camera.back).T, local, 1), 0)


def _interleaved(directions: Floats, tile: int, shape: tuple[int, ...]) -> list[Floats]:
    """(N, 3) directions, dealt out over tiles, as N / tile² pictures."""
    dealt = np.random.default_rng(0).permutation(directions).astype(np.float32).reshape(-1, tile, tile, 3)
    repeats = 1, shape[0] // tile + 1, shape[1] // tile + 1
    return [np.tile(one.transpose(2, 0, 1), repeats)[:, : shape[0], : shape[1]] for one in dealt]


def _spiral(count: int) -> tuple[Floats, Floats]:
    """Even steps from 0 to 1, and a point of the unit circle for each."""
    index = np.arange(count, dtype=np.float32)
    return (index + 0.5) / count, np.stack([np.cos(index * GOLDEN_ANGLE), np.sin(index * GOLDEN_ANGLE)], 1)


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(a[0] * b[0] + a[1] * b[1] + a[2] * b[2], np.float32)


class _Tracer:
    def __init__(self, scene: Scene, height: int, width: int) -> None:
        self.solid = _Solid(join([part.mesh for part in scene.parts]))
        part_of_face = np.repeat(np.arange(len(scene.parts), dtype=np.uint8), [len(p.mesh.faces) for p in scene.parts])
        # A body's shadow on itself is its own shading. The whole backdrop is body 0.
        bodies = np.array([0 if part.stuff.is_backdrop else i + 1 for i, part in enumerate(scene.parts)], np.uint8)
        self.body_of_face = bodies[part_of_face]
        self.view = _view(scene.camera, height, width)
        eye = scene.camera.target + scene.camera.back * np.float32(scene.camera.distance)
        position, normal, self.uv, face = self.solid.surface(eye, self.view)
        self.normal = normal * -np.sign(_dot(normal, self.view))
        self.origin = position + self.normal * LIFT
        self.part, self.body = part_of_face[face], self.body_of_face[face]
        self.on_backdrop = (self.body == 0).astype(np.float32)

    def gather(self, samples: list[Floats], tile: int, sigma: float) -> list[Floats]:
        """Average over each tile, without mixing the backdrop with the things before it."""

        def spread(picture: Floats) -> Floats:
            return blur(cv2.blur(picture, (tile, tile)), sigma)

        weight = spread(self.on_backdrop)
        backdrop, things = self.on_backdrop / (weight + 1e-6), (1 - self.on_backdrop) / (np.abs(1 - weight) + 1e-6)
        gathered = []
        for sample in samples:
            behind = sample * self.on_backdrop
            gathered.append(np.clip(spread(behind) * backdrop + spread(sample - behind) * things, 0, 1))
        return gathered

    def beam(self, lamp: Lamp) -> Beam:
        tile, rays, sigma = (5, 1, 0.5) if lamp.radius < SHARP else (9, 1, 1.5) if lamp.radius < SOFT else (9, 2, 2.5)
        along, circle = _spiral(tile**2 * rays)
        disc = np.column_stack([circle * np.sqrt(along)[:, None] * lamp.radius, np.ones_like(along)])
        occluder = lamp.occluder and _Solid(lamp.occluder)
        own, cast = np.zeros((2, *self.body.shape), np.float32)
        for way in _interleaved(unit(disc @ frame(lamp.towards)), tile, self.body.shape):
            distance, face = self.solid.first_hit(self.origin, way)
            blocked = np.isfinite(distance)
            by_itself = blocked & (self.body_of_face[face] == self.body)
            if occluder:
                # Starting well behind the surface, so that an occluder which dips below it is not cut off.
                ahead = np.isfinite(occluder.first_hit(self.origin - lamp.towards[:, None, None] * 0.5, way)[0])
                blocked |= ahead & (ahead.mean() < MOST_COVERED)
            own += by_itself
            cast += blocked & ~by_itself
        own, cast = self.gather([own / rays, cast / rays], tile, sigma)
        facing = np.maximum(_dot(self.normal, lamp.towards), 0)
        level = np.quantile((facing * self.on_backdrop)[::8, ::8], 0.9) + np.float32(0.05)
        halfway = unit(lamp.towards[:, None, None] - self.view, 0)
        gloss = np.exp(40 * (np.maximum(_dot(self.normal, halfway), 0) - 1)) * (1 - own) * (1 - self.on_backdrop)
        return Beam(facing * (1 - own) / level, gloss, np.clip(1 - cast / np.maximum(1 - own, 0.02), 0, 1))

    def sky(self) -> list[Floats]:
        """The last four fields of a `Trace`."""
        tile, rays = 7, 2
        along, circle = _spiral(tile**2 * rays)
        z = 2 * along - 1
        sums = np.zeros((4, *self.body.shape), np.float32)
        for offset in _interleaved(np.column_stack([circle * np.sqrt(1 - z**2)[:, None], z]), tile, self.body.shape):
            # A normal plus an even direction is distributed by the cosine.
            distance, face = self.solid.first_hit(self.origin, unit(self.normal + offset * 0.98, 0))
            body, hit = self.body_of_face[face], np.isfinite(distance)
            near = np.maximum(1 - distance / HALO, 0)
            kept = np.where((body == self.body) | (body == 0), near, np.maximum(1 - distance / CONTACT, 0))
            for total, sample in zip(sums, (kept, near - kept, hit & (body == 0), hit & (body != 0)), strict=True):
                total += sample
        kept, *rest = self.gather(list(sums / rays), tile, 1.2)
        return [1 - kept, *rest]


def trace(scene: Scene, long: int, short: int) -> Trace:
    tracer = _Tracer(scene, *((long, short) if scene.camera.portrait else (short, long)))
    beams = [tracer.beam(lamp) for lamp in scene.lamps]
    return Trace(tracer.part, np.dstack(list(tracer.uv)), tracer.on_backdrop, beams, *tracer.sky())
