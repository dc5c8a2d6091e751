"""Turns a checkpoint into three ONNX graphs: `python -m` this with FOLDER CHECKPOINT [BASE].

It runs as its own process, so that torch's memory and libraries never enter the program that waits for it.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import Tensor, nn

from softshadow_models.builder import load_for_inference
from softshadow_models.checkpoint import PROMPT_SLOTS, CheckpointError
from softshadow_models.contracts import no_prompts
from softshadow_plugin.engine.runtime.onnx_runtime import optimise


class _Graph(nn.Module):
    """One call on a network, as the module with a flat list of inputs that the exporter wants."""

    def __init__(self, network: nn.Module, call: Callable[..., Any]) -> None:
        super().__init__()
        self.network, self.call = network, call

    def forward(self, inputs: list[Tensor]) -> Any:
        return self.call(self.network, *inputs)


def export(folder: Path, checkpoint: Path, *bases: Path) -> None:
    model = load_for_inference(checkpoint, bases)
    photo, small = (torch.rand(1, 3, part.size, part.size) for part in (model.masker, model.remover))
    features = {f"feature{i}": feature.contiguous() for i, feature in enumerate(model.masker.encode(photo))}
    points, labels = no_prompts(1)
    slots = {1: torch.export.Dim("slots", min=PROMPT_SLOTS)}

    def write(name: str, graph: _Graph, inputs: dict[str, Tensor]) -> None:
        dynamic = [slots if key in ("points", "labels") else None for key in inputs]
        program = torch.onnx.export(
            graph.eval(), (list(inputs.values()),), input_names=list(inputs), dynamic_shapes=(dynamic,), verbose=False
        )
        assert program is not None
        with TemporaryDirectory(dir=folder) as scratch:
            program.save(raw := Path(scratch, "raw.onnx"), external_data=True)
            optimise(raw, folder / f"{name}.onnx")

    write("encode", _Graph(model.masker, lambda masker, x: masker.encode(x)), {"photo": photo})
    decode = _Graph(model.masker, lambda masker, at, kinds, *maps: masker.decode(list(maps), at, kinds))
    write("decode", decode, {"points": points, "labels": labels, **features})
    remove = _Graph(model.remover, lambda remover, x, mask, *maps: remover(x, mask, list(maps)))
    write("remove", remove, {"photo": small, "mask": small[:, :1].clone(), **features})


if __name__ == "__main__":
    try:
        export(*map(Path, sys.argv[1:]))
    except CheckpointError as error:
        sys.exit(str(error))
