import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

import scenes

CHECKOUT = Path(__file__).resolve().parents[1]
PACKAGES = {"softshadow_" + name for name in ("plugin", "models", "training", "gui", "installer")}


def test_a_built_wheel_removes_a_shadow_outside_the_checkout(tmp_path, networks):
    def python(*words, **options):
        return subprocess.run([sys.executable, *words], cwd=tmp_path, check=True, stdout=subprocess.PIPE, **options)

    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, CHECKOUT)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 25e6
    with zipfile.ZipFile(wheel) as archive:
        assert {name.split("/")[0] for name in archive.namelist() if "dist-info" not in name} == PACKAGES
        assert [Path(name).stem for name in archive.namelist() if name.endswith(".safetensors")] == ["default"]
    python("-m", "pip", "install", "--no-deps", "--no-index", "--no-compile", "--target", "site", wheel)

    installed = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    found = python("-c", "import softshadow_models as m; print(m.__file__)", env=installed, text=True).stdout
    assert found.startswith(str(tmp_path))
    photo, free = scenes.pair()
    Image.fromarray(photo).save(tmp_path / "photo.jpg", quality=95)
    (script,) = tmp_path.glob("site/*/softshadow.exe" if os.name == "nt" else "site/bin/softshadow")
    subprocess.run([script, "remove", "photo.jpg", "-o", "out.jpg"], cwd=tmp_path, env=installed, check=True)
    error = np.abs(np.asarray(Image.open(tmp_path / "out.jpg"), float) - free).mean()
    assert error < np.abs(photo.astype(float) - free).mean() / 4
