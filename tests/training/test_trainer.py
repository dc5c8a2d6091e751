import json
import os
import socket
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from softshadow_models.checkpoint import SHIPPED, ModelInfo
from softshadow_plugin.cli.main import main
from softshadow_training import trainer as trainer_module
from softshadow_training.errors import TrainingError
from softshadow_training.recipe import read_recipe
from softshadow_training.run import RunFolder
from softshadow_training.trainer import Trainer


def log_of(folder):
    return [json.loads(line) for line in (folder / "log.jsonl").read_text().splitlines()]


def test_a_stopped_run_resumes_to_the_same_weights(write_recipe, tmp_path, monkeypatch, capsys):
    settings = "steps = 3\nfrozen_blocks = 4"
    assert main(["train", str(write_recipe(settings, "whole")), "--device", "cpu"]) == 0
    assert capsys.readouterr().out.strip() == str(tmp_path / "whole" / "weights.safetensors")
    assert "psnr" in next(iter(log_of(tmp_path / "whole")[-1]["validation"].values()))
    assert (tmp_path / "whole" / "samples" / "step-000003.jpg").exists()

    save = RunFolder.save

    def save_and_stop(*args):
        save(*args)
        raise KeyboardInterrupt

    recipe = read_recipe(write_recipe(settings, "stopped"))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer_module, "SAVE_SECONDS", 0)
        patch.setattr(RunFolder, "save", save_and_stop)
        Trainer(recipe, cpu=True).train()
    resumed = Trainer(recipe, cpu=True)
    assert resumed.spent.steps == 1
    resumed.train()

    whole, stopped = (torch.load(tmp_path / run / "state.pt")["weights"] for run in ("whole", "stopped"))
    assert all(torch.equal(whole[name], stopped[name]) for name in whole)
    start = load_file(SHIPPED["default"])
    moved = [name for name in whole if not torch.equal(whole[name], start[name].float())]
    assert all(any(part in name for name in moved) for part in ("blocks.4.", "mask_decoder", "remover"))
    assert not any("blocks.3." in name for name in moved)
    mixed = load_file(Trainer(recipe.model_copy(update={"keep_start": 0.75}), cpu=True).train())
    average = torch.load(tmp_path / "stopped" / "state.pt")["average"]
    assert all(torch.equal(mixed[name], average[name].lerp(start[name].float(), 0.75).half()) for name in moved)
    with pytest.raises(TrainingError, match="began with another `seed`"):
        RunFolder(recipe.model_copy(update={"seed": 1})).read_state()


def test_the_removal_gradient_reaches_the_encoder_and_the_decoder(write_recipe):
    trainer = Trainer(read_recipe(write_recipe()), cpu=True)
    samples = trainer.samples
    batch = torch.utils.data.default_collate([samples.draw(samples.catalogues[0], i, True) for i in range(2)])
    trainer.objective(batch)["removal"].backward()
    reached = [name for name, weight in trainer.weights.items() if weight.grad is not None and weight.grad.any()]
    assert any("blocks.0." in name for name in reached)
    assert any("mask_decoder.transformer" in name for name in reached)


@pytest.mark.skipif(sys.platform != "linux", reason="names the loopback interface")
def test_two_processes_share_a_time_budget(write_recipe, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    command = ["-m", "softshadow_plugin.cli", "train", write_recipe("minutes = 0.08"), "--device", "cpu"]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run([sys.executable, *launcher, *command], env=environment, capture_output=True, timeout=400)
    assert done.returncode == 0, done.stderr.decode()
    assert done.stdout.count(b"weights.safetensors") == 1
    last = log_of(tmp_path / "run")[-1]
    assert last["samples"] == 2 * last["steps"] > 0
    assert last["seconds"] >= 0.08 * 60
    assert ModelInfo.read(tmp_path / "run" / "weights.safetensors") == ModelInfo.read(SHIPPED["default"])


def test_a_run_folder_guards_what_is_in_it(write_recipe, tmp_path):
    recipe = read_recipe(write_recipe())
    folder = RunFolder(recipe)
    folder.weights.write_bytes(b"someone's model")
    with pytest.raises(TrainingError, match="would overwrite"):
        RunFolder(recipe)
    folder.state.write_bytes(b"cut short")
    with pytest.raises(TrainingError, match="damaged"):
        folder.read_state()
    torch.save({"format_version": 2}, folder.state)
    with pytest.raises(TrainingError, match="newer SoftShadow"):
        folder.read_state()


def test_replayed_samples_teach_the_head_and_not_the_encoders(write_recipe):
    trainer = Trainer(read_recipe(write_recipe("steps = 1\nreplay = 1\nremembered = 1")), cpu=True)
    clean = trainer.samples.draw(trainer.samples.catalogues[0], 0, shadowed=False)
    batch = torch.utils.data.default_collate([clean])
    assert trainer.objective(batch)["replay"] == 0
    trainer.objective(batch)["replay"].backward()
    taught = [name for name, weight in trainer.weights.items() if weight.grad is not None and weight.grad.any()]
    assert any(".finder." in name for name in taught) and any("mask_decoder" in name for name in taught)
    assert not any("lora_" in name or name.startswith("remover.") for name in taught)
