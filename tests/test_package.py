"""The built wheel, as a plain install has it: outside the checkout, and with nothing that only an extra brings."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from PIL import Image

import scenes
from softshadow_models.bases import BASES
from softshadow_plugin.engine.runtime import extras, store

CHECKOUT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
PACKAGES = {"softshadow_" + name for name in ("plugin", "models", "training", "gui", "installer")}


def distributions(*requirements, extra=""):
    """The names of all that pip installs for these."""
    found = set()
    for wanted in map(Requirement, requirements):
        if wanted.marker and not wanted.marker.evaluate({"extra": extra}):
            continue
        found.add(canonicalize_name(wanted.name))
        for part in wanted.extras or [""]:
            if wanted.name == "softshadow":
                found |= distributions(*PROJECT["optional-dependencies"][part])
            else:
                found |= distributions(*metadata.requires(wanted.name) or (), extra=part)
    return found


def modules_beyond(names):
    installed = metadata.packages_distributions().items()
    return {module for module, owners in installed if not names & set(map(canonicalize_name, owners))} - PACKAGES


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("package")


@pytest.fixture(scope="module")
def wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, CHECKOUT], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def plainly(folder, wheel, networks):
    """Runs a command of the installed wheel. Its cache is new, and its bases were placed by hand."""
    site, bases = folder / "site", folder / "bases"
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*pip, "--target", site, wheel], check=True)
    hidden = sorted(modules_beyond(distributions(*PROJECT["dependencies"])) - sys.stdlib_module_names)
    (site / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({hidden}))\n")
    bases.mkdir()
    for name, path in zip(networks.info.bases, store.bases_of(networks.info), strict=True):
        shutil.copy(path, bases / BASES[name].own_names[0])
    variables = {"PYTHONPATH": site, store.BASE_VARIABLE: bases, store.CACHE_VARIABLE: folder / "cache"}
    environment = os.environ | {name: str(path) for name, path in variables.items()}
    (script,) = site.glob("*/softshadow.exe" if os.name == "nt" else "bin/softshadow")

    def run(program, *words):
        command = [{"softshadow": script, "python": sys.executable}[program], *words]
        return subprocess.run(
            command, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    assert run("python", "-c", "import softshadow_models as m; print(m.__file__)").startswith(str(site))
    yield run
    for large in (bases, folder / "cache"):
        shutil.rmtree(large, ignore_errors=True)


def test_the_wheel_holds_the_packages_and_one_checkpoint(wheel):
    assert wheel.stat().st_size < 25e6
    with zipfile.ZipFile(wheel) as archive:
        assert {name.split("/")[0] for name in archive.namelist() if "dist-info" not in name} == PACKAGES
        assert [Path(name).stem for name in archive.namelist() if name.endswith(".safetensors")] == ["default"]


def test_a_plain_install_has_none_of_torchs_family():
    heavy = {"torch", "transformers", "peft", "accelerate", "onnx", "onnxscript"}
    assert not heavy & distributions(*PROJECT["dependencies"])


@pytest.mark.parametrize("extra", extras.MODULES)
def test_each_extra_brings_what_its_message_promises(extra):
    assert not set(extras.MODULES[extra]) & modules_beyond(distributions(f"softshadow[{extra}]"))


def test_a_plain_install_removes_a_shadow_and_evaluates(plainly, folder):
    photo, free = scenes.pair()
    for kind, pixels in (("shadow", photo), ("free", free)):
        (folder / "set" / kind).mkdir(parents=True)
        Image.fromarray(pixels).save(folder / "set" / kind / "a.jpg", quality=95)
    plainly("softshadow", "remove", "set/shadow/a.jpg", "-o", "out.jpg")
    error = np.abs(np.asarray(Image.open(folder / "out.jpg"), float) - free).mean()
    assert error < np.abs(photo.astype(float) - free).mean() / 4
    assert json.loads(plainly("softshadow", "evaluate", "set", "--json"))


def test_a_plain_install_can_import_all_but_what_an_extra_is_for(plainly):
    script = """
import importlib, pkgutil, sys
for package in sys.argv[1:]:
    for found in pkgutil.walk_packages(importlib.import_module(package).__path__, package + "."):
        if not {"hosts", "__main__"} & set(found.name.split(".")):
            try:
                importlib.import_module(found.name)
            except ImportError:
                print(found.name.rpartition(".")[2])
"""
    packages = "softshadow_plugin", "softshadow_gui", "softshadow_installer", "softshadow_training.evaluation"
    assert set(plainly("python", "-c", script, *packages).split()) <= {"torch_backend", "jxl", "raw"}
