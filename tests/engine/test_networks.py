import shutil
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import scenes
from softshadow_plugin.core.errors import Cancelled, ModelError
from softshadow_plugin.core.files import read_photo
from softshadow_plugin.core.job import Job
from softshadow_plugin.core.maps import squashed
from softshadow_plugin.engine.runtime import onnx_cache, store, torch_backend
from softshadow_plugin.engine.runtime.networks import Networks


@pytest.fixture(scope="module")
def in_torch(networks):
    """The GPU's code path, run on the CPU."""
    twin = Networks(device="cpu")
    twin._runner._runner._backend = torch_backend.TorchBackend(
        networks.checkpoint, lambda: store.bases_of(networks.info), "cpu"
    )
    return twin


def run(networks, pixels, slots=4):
    labels = np.array([-1] * 4 + [1, 0, 1][: slots - 4], np.int64)
    points = np.random.default_rng(0).random((slots, 2), np.float32)
    features = networks.encode(squashed(pixels, networks.info.working_size))
    mask = networks.decode(features, points, labels)
    return mask, networks.remove(features, squashed(pixels, networks.info.remover_size), mask)


def assert_alike(first, second):
    assert first[1].max() > 0.05  # or both could agree by finding nothing
    assert np.abs(first[0] - second[0]).max() < 1e-3
    assert np.abs(first[1] - second[1]).max() < 4e-3  # one level of 255


@pytest.mark.parametrize("slots", [4, 7])
def test_the_export_matches_torch(networks, in_torch, slots):
    assert_alike(*(run(each, scenes.pair()[0], slots) for each in (networks, in_torch)))


def test_the_export_matches_torch_on_real_shadows(networks, in_torch, shared):
    for path in sorted((shared / "srd-unseen/shadow").iterdir())[30::60]:
        assert_alike(*(run(each, read_photo(path).pixels) for each in (networks, in_torch)))


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_a_missing_gpu_gives_way_to_the_cpu_with_a_message(device, networks, caplog):
    if torch_backend.torch.get_device_module(device).is_available():
        pytest.skip(f"this machine has {device}")
    assert Networks(device=device).device == "cpu"
    assert f"cannot use {device}" in caplog.text


def test_a_gpu_that_gives_nan_gives_way_but_the_cpu_fails(networks, caplog):
    class Broken:
        def run(self, *_):
            return [np.float32([np.nan])]

    failing = Networks(device="cpu")
    local = failing._runner._runner
    local._backend, local.device = Broken(), "cuda"
    assert_alike(run(failing, scenes.pair()[0]), run(networks, scenes.pair()[0]))
    assert "using the CPU" in caplog.text
    local._backend = Broken()
    with pytest.raises(ModelError, match="not numbers"):
        run(failing, scenes.pair()[0])


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [({"format_version": "99"}, "newer"), ({"base_model": "other"}, "unknown"), ({"working_size": "x"}, "damaged")],
)
def test_a_checkpoint_that_cannot_be_used_is_named(networks, tmp_path, metadata, cause):
    path = tmp_path / "mine.safetensors"
    save_file(load_file(networks.checkpoint), path, networks.info.metadata() | metadata)
    with pytest.raises(ModelError, match=rf"mine\.safetensors.*{cause}"):
        Networks(path)


@pytest.fixture
def empty_cache(networks, tmp_path, monkeypatch):
    """A cache with no export, and SAM's weights in a named folder."""
    (tmp_path / "model.safetensors").symlink_to(store.bases_of(networks.info)[0])
    monkeypatch.setenv(store.BASE_VARIABLE, str(tmp_path))
    monkeypatch.setenv(store.CACHE_VARIABLE, str(tmp_path / "cache"))
    return onnx_cache.export_folder(networks.checkpoint)


def test_a_corrupt_export_is_named_and_deleted(empty_cache):
    empty_cache.mkdir(parents=True)
    (empty_cache / "encode.onnx").write_bytes(b"junk")
    with pytest.raises(ModelError, match=r"corrupt.*run again"):
        Networks(device="cpu")
    assert not empty_cache.exists()


def test_a_cancelled_export_leaves_nothing(empty_cache):
    job = Job(lambda *_: job.cancel())
    with pytest.raises(Cancelled):
        Networks(device="cpu", job=job)
    assert not list(empty_cache.parent.iterdir())


def test_no_room_for_the_export_is_said(empty_cache, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(ModelError, match="disk is full"):
        Networks(device="cpu")


def test_a_later_run_needs_no_network_no_torch_and_sends_no_telemetry(networks):
    script = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
def watch(event, args):
    assert event != "socket.connect"
    assert not (event == "import" and args[0] == "onnxruntime") or os.environ["ORT_DISABLE_TELEMETRY"] == "1"
sys.addaudithook(watch)
import numpy, softshadow_plugin
softshadow_plugin.remove_shadows(numpy.zeros((9, 9, 3), "uint8"), device="cpu").image
assert "onnxruntime" in sys.modules and not {"torch", "huggingface_hub", "PyQt6"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
