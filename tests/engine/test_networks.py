"""Choosing a device, giving way to the CPU, batching and the child process. The GPUs are stand-ins."""

import hashlib
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from softshadow_models.checkpoint import EMPTY, SHIPPED
from softshadow_plugin.cli.main import main
from softshadow_plugin.core import cores
from softshadow_plugin.core.errors import ModelError
from softshadow_plugin.core.job import Job
from softshadow_plugin.engine.runtime import devices
from softshadow_plugin.engine.runtime.local import LocalRunner
from softshadow_plugin.engine.runtime.networks import Networks
from softshadow_plugin.engine.runtime.process import NetworkProcess

NO_PROMPTS = np.zeros((4, 2), np.float32), np.full(4, EMPTY, np.int64)


class Device:
    """Its features are the photos, and its other answers are `value` everywhere."""

    def __init__(self, seconds=0.0, value=0.5, channels=3):
        self.seconds, self.value, self.channels, self.batches = seconds, value, channels, []

    def run(self, graph, features, inputs):
        if graph != "encode":
            return [np.full((1, 2 if graph == "decode" else self.channels, 4, 4), self.value, np.float32)]
        self.batches.append(len(inputs["photo"]))
        time.sleep(self.seconds)
        return [inputs["photo"] + 0 * self.value]


@pytest.fixture
def machine(monkeypatch):
    """The back end of each device, or the error that loading it raises. `loaded` lists those asked for."""

    def load(_, device, job):
        backends["loaded"].append(device)
        if isinstance(backends[device], Exception):
            raise backends[device]
        return backends[device]

    backends = {"cpu": Device(0.02), "cuda": Device(), "loaded": []}
    monkeypatch.setattr(LocalRunner, "_load", load)
    monkeypatch.setattr(devices, "usable_gpu", lambda: "cuda")
    return backends


def photo(level=0.5, size=4):
    return np.full((size, size, 3), level, np.float32)


def test_the_identity_is_the_start_of_the_checkpoints_sha256(networks):
    assert networks.identity == hashlib.sha256(SHIPPED["default"].read_bytes()).hexdigest()[:16]


@pytest.mark.parametrize(("channels", "offset"), [(3, 0), (6, 0.5)])
def test_every_remover_gives_a_gain_and_an_offset(machine, channels, offset):
    machine["cpu"].channels = channels
    light = Networks.load().light([], photo(), photo()[..., 0])
    assert np.array_equal(light, [photo(0.5), photo(offset)])


def test_auto_starts_a_gpu_only_for_a_job_that_repays_it(machine):
    networks = Networks.load()
    for photos in (1, 20):
        networks.expect(photos)
    assert (networks.device, machine["loaded"]) == ("cpu", ["cpu"])
    networks.expect(1000)
    assert networks.device == "cuda"


@pytest.mark.parametrize("gpu", [Device(seconds=0.3), Device(value=2), Device(value=np.nan), RuntimeError("too old")])
def test_auto_quietly_leaves_a_gpu_that_is_slow_wrong_or_broken(machine, gpu, caplog):
    machine["cuda"], networks = gpu, Networks.load()
    for _ in range(2):
        networks.expect(1000)
    assert (networks.device, machine["loaded"], caplog.text) == ("cpu", ["cpu", "cuda"], "")


def test_a_chosen_cpu_stays(machine):
    Networks.load(device="cpu").expect(1000)
    assert machine["loaded"] == ["cpu"]


@pytest.mark.parametrize(("cuda", "expected"), [(None, None), ("13.0", "cuda")])
def test_a_driver_is_no_use_to_a_torch_built_without_cuda(monkeypatch, cuda, expected):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(devices, "present_gpu", lambda: "cuda")
    monkeypatch.setattr(devices.runpy, "run_path", lambda _: {"cuda": cuda})
    assert devices.usable_gpu() == expected


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_a_missing_gpu_gives_way_to_the_cpu_with_a_message(device, networks, caplog):
    if devices.present_gpu() == device:
        pytest.skip(f"this machine has {device}")
    assert Networks.load(device=device).device == "cpu"
    assert f"cannot use {device}" in caplog.text


def test_a_plain_install_names_the_extra_for_a_gpu_and_for_training(networks, monkeypatch, caplog, capsys):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert Networks.load(device="cuda").device == "cpu"
    assert '-m pip install "softshadow[gpu]"' in caplog.text
    capsys.readouterr()
    assert main(["train", "recipe.toml"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.endswith('-m pip install "softshadow[train]"')


def test_a_gpu_that_gives_nan_gives_way_but_the_cpu_fails(machine, caplog):
    machine["cuda"].value = np.nan
    networks = Networks.load(device="cuda")
    assert np.isfinite(networks.encode(photo())).all()
    assert networks.device == "cpu" and "using the CPU" in caplog.text
    machine["cpu"].value = np.nan
    with pytest.raises(ModelError, match="not numbers"):
        networks.encode(photo())


def test_two_threads_that_fail_on_a_gpu_together_both_fall_back(machine, caplog):
    both = threading.Barrier(2, timeout=20)

    def fail(*_):
        both.wait()
        raise RuntimeError("CUDA out of memory")

    machine["cuda"].run = fail
    networks = Networks.load(device="cuda")
    with ThreadPoolExecutor(2) as pool:
        masks = list(pool.map(lambda _: networks.soft_masks([], *NO_PROMPTS), range(2)))
    assert [mask.shape for mask in masks] == [(2, 4, 4)] * 2
    assert machine["loaded"] == ["cuda", "cpu"] and len(caplog.records) == 1


@pytest.mark.parametrize("device", ["cuda", "cpu"])
def test_batches_give_each_photo_its_own_features(machine, device):
    machine[device].seconds = 0.05
    with ThreadPoolExecutor(6) as pool:
        features = list(pool.map(Networks.load(device=device).encode, map(photo, range(12))))
    assert [(only.shape, only.mean()) for (only,) in features] == [((1, 3, 4, 4), level) for level in range(12)]
    assert (max(machine[device].batches) > 1) == (device == "cuda")


def test_the_cpu_takes_a_batch_that_was_meant_for_a_gpu(networks):
    photos = [photo(level, networks.info.working_size) for level in (0.2, 0.7)]
    batch = LocalRunner("default", "cpu", Job()).run("encode", [], {"photo": np.stack(photos).transpose(0, 3, 1, 2)})
    for together, alone in zip(batch, networks.encode(photos[1]), strict=True):
        assert np.allclose(together[1:], alone, atol=1e-4)


def test_the_child_process_gives_the_same_answers_for_photos_in_any_order(networks):
    photos = np.random.default_rng(0).random((2, networks.info.working_size, networks.info.working_size, 3), np.float32)
    with closing(NetworkProcess("default", "auto")) as process:
        process.wait(Job())
        remote = Networks(process)
        remote.expect(1)
        assert (remote.info, remote.identity, remote.device) == (networks.info, networks.identity, "cpu")
        features = [remote.encode(each) for each in photos]
        expected = [networks.soft_masks(networks.encode(each), *NO_PROMPTS) for each in photos]
        for number in (1, 0, 0, 1):
            assert np.allclose(remote.soft_masks(features[number], *NO_PROMPTS), expected[number], rtol=1e-4, atol=0)


def test_a_thread_with_one_core_gets_the_same_answers(networks, monkeypatch):
    photo = np.random.default_rng(0).random((networks.info.working_size,) * 2 + (3,), np.float32)
    on_all = networks.encode(photo)
    monkeypatch.setattr(cores, "count", lambda: 2)
    with cores.sharing(), cores.sharing():
        assert cores.share() == 1
        assert all(map(np.array_equal, networks.encode(photo), on_all))
    assert cores.share() == 2
