"""Scanned objects: a folder for each, with one OBJ file and one texture, as in the YCB set."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import mitsuba as mi
import numpy as np

from softshadow_training.data.pictures import list_pictures
from softshadow_training.errors import TrainingError
from softshadow_training.rendering.meshes import Mesh


@dataclass(frozen=True)
class Scan:
    mesh: Mesh
    """Centred, and 1 along its longest side."""
    texture: Path


def list_scans(folder: Path) -> list[Path]:
    found = sorted(folder.rglob("*.obj"))
    if not found:
        raise TrainingError(f"{folder}: it holds no OBJ files")
    return found


@lru_cache(maxsize=256)
def read_scan(path: Path) -> Scan:
    try:
        data = mi.traverse(mi.load_dict({"type": "obj", "filename": str(path), "face_normals": True}))
    except RuntimeError as error:
        raise TrainingError(f"{path}: it is damaged, or is not an OBJ file") from error
    vertices = np.array(data["vertex_positions"]).reshape(-1, 3)
    uv = np.array(data["vertex_texcoords"]).reshape(-1, 2)
    if not len(uv):
        raise TrainingError(f"{path}: it has no texture coordinates")
    vertices = (vertices - vertices.mean(0)) / np.ptp(vertices, axis=0).max()
    faces = np.array(data["faces"], np.int64).reshape(-1, 3)
    return Scan(Mesh(vertices, faces, uv), list_pictures(path.parent)[0])
