"""Triangle meshes and the simple shapes that scenes are built from. z is up, and a hand-held object is about 1 long."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from softshadow_plugin.core.arrays import Floats

Indices = NDArray[np.integer]


@dataclass(frozen=True)
class Mesh:
    vertices: Floats
    faces: Indices
    uv: Floats

    def normals(self) -> Floats:
        """At each vertex, the mean of its faces' normals, weighted by area."""
        a, b, c = self.vertices[self.faces.T]
        of_corners = np.repeat(np.cross(b - a, c - a), 3, 0)
        sums = np.stack([np.bincount(self.faces.ravel(), axis, len(self.vertices)) for axis in of_corners.T], 1)
        return unit(sums)

    def moved(self, by: ArrayLike) -> "Mesh":
        return replace(self, vertices=self.vertices + np.asarray(by, np.float32))

    def scaled(self, by: ArrayLike) -> "Mesh":
        return replace(self, vertices=self.vertices * np.asarray(by, np.float32))

    def in_frame(self, axes: ArrayLike) -> "Mesh":
        """With its x, y and z along the three rows of `axes`."""
        return replace(self, vertices=self.vertices @ np.asarray(axes, np.float32))

    def turned(self, angle: float) -> "Mesh":
        cos, sin = np.cos(angle), np.sin(angle)
        return self.in_frame([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])

    def upright(self) -> "Mesh":
        """Tipped so that its y points up and its z points at the camera's side of the scene."""
        return self.in_frame([[1, 0, 0], [0, 0, 1], [0, -1, 0]])


def join(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])])
    return Mesh(
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=True)]),
        np.concatenate([mesh.uv for mesh in meshes]),
    )


def unit(vectors: ArrayLike, axis: int = -1) -> Floats:
    array = np.asarray(vectors, np.float32)
    return np.asarray(array / (np.linalg.norm(array, axis=axis, keepdims=True) + 1e-9), np.float32)


def direction(azimuth: float, elevation: float) -> Floats:
    """Azimuth 0 is -y, the camera's side, and a quarter turn is +x."""
    return unit([np.sin(azimuth), -np.cos(azimuth), np.tan(elevation)])


def frame(forward: Floats) -> Floats:
    """Rows: right, up and `forward`, for someone who looks back along `forward`."""
    right = unit(np.cross([0, 1e-3, 1], forward))
    return np.stack([right, np.cross(forward, right), forward]).astype(np.float32)


def grid(points: ArrayLike, keep: NDArray[np.bool_] | None = None) -> Mesh:
    """The surface through (rows, columns, 3) points, less the cells that have no corner in `keep`."""
    array = np.asarray(points, np.float32)
    index = np.arange(array.shape[0] * array.shape[1]).reshape(array.shape[:2])
    cells = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], -1).reshape(-1, 4)
    if keep is not None:
        cells = cells[keep.ravel()[cells].any(1)]
    vertices = array.reshape(-1, 3)
    return Mesh(
        vertices, cells[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), vertices[:, :2] + vertices[:, 2:] * np.float32(0.7)
    )


def plane(half: float) -> Mesh:
    return grid([[[x, y, 0] for x in (-half, half)] for y in (-half, half)])


def box(centre: ArrayLike, half: ArrayLike) -> Mesh:
    sides = [plane(1).moved([0, 0, z]).in_frame(np.roll(np.eye(3), axis, 1)) for axis in range(3) for z in (-1, 1)]
    solid = join(sides).scaled(half).moved(centre)
    return replace(solid, uv=solid.vertices[:, :2] + solid.vertices[:, 2:])


def tube(path: ArrayLike, radius: ArrayLike, sides: int = 10) -> Mesh:
    """A round bar through the points of `path`, with one radius or a radius at each point."""
    points = np.asarray(path, np.float32)
    along = unit(np.gradient(points, axis=0))
    across = unit(np.cross(along, [0.13, 0.31, 0.94]))
    angle = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    ring = across[:, None] * np.cos(angle) + np.cross(along, across)[:, None] * np.sin(angle)
    return grid(points[:, None] + ring * np.reshape(radius, (-1, 1, 1)))


def ellipsoid(centre: ArrayLike, half: ArrayLike) -> Mesh:
    angle = np.linspace(0.01, np.pi - 0.01, 12)
    return tube(np.outer(np.cos(angle), [0, 1, 0]), np.sin(angle), 14).scaled(half).moved(centre)


def limb(path: ArrayLike, radius: float) -> Mesh:
    """Straight bars with rounded joints and ends."""
    points = np.asarray(path, np.float32)
    bars = [tube(points[i : i + 2], radius) for i in range(len(points) - 1)]
    return join(bars + [ellipsoid(point, radius) for point in points])
