"""An architecture as three ONNX graphs that name their weights and hold none.

Whatever is worked out from weights alone, such as LoRA's sum, stays in the graphs. ONNX Runtime folds it once they
are filled.
"""

import hashlib
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import onnx
import onnx_ir
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file
from torch import Tensor, nn

from softshadow_models import builder
from softshadow_models.checkpoint import PROMPT_SLOTS
from softshadow_models.contracts import ShadowModel, no_prompts
from softshadow_plugin.engine.runtime import graphs, store
from softshadow_plugin.engine.runtime.runner import Graph
from softshadow_plugin.engine.runtime.torch_backend import call
from softshadow_training.graphs.int8 import with_int8_products

EXPORTED = ("sam2-dinov2-leveller", "sam2-dinov2", "sam2-lora-matcher", "sam2-lora-relighter")
WITH_INT8 = ("sam2-dinov2-leveller", "sam2-dinov2")
"""Those whose scores have been measured to hold with an 8-bit encoder."""


class _Call(nn.Module):
    """One graph, as the module with a flat list of inputs that the exporter wants."""

    def __init__(self, model: ShadowModel, graph: Graph, names: Sequence[str]) -> None:
        super().__init__()
        self.model, self._graph, self._names = model, graph, names

    def forward(self, tensors: list[Tensor]) -> list[Tensor]:
        inputs = dict(zip(self._names, tensors, strict=False))
        return call(self.model, self._graph, tensors[len(inputs) :], inputs)


def export(architecture: str, folder: Path) -> None:
    info = builder.architecture_named(architecture).usual
    bases = store.bases_of(info)
    model = builder.build(info, bases).eval()
    trained = {name: list(weight.shape) for name, weight in model.trained().items()}
    sources = _sources(model, bases)
    for layer in model.requires_grad_(False).modules():
        if isinstance(layer, LoraLayer):
            layer.forward = partial(_merged_linear, layer)

    photo, small = (torch.rand(1, 3, part.size, part.size) for part in (model.masker, model.remover))
    features = [feature.contiguous() for feature in model.masker.encode(photo)]
    points, labels = no_prompts(1)
    made = {
        "encode": _traced(model, "encode", [], {"photo": photo}, sources),
        "decode": _traced(model, "decode", features, {"points": points, "labels": labels}, sources),
        "remove": _traced(model, "remove", features, {"photo": small, "mask": small[:, :1].clone()}, sources),
    }
    if architecture in WITH_INT8:
        made[graphs.INT8_ENCODER] = with_int8_products(made["encode"])
    folder.mkdir(parents=True, exist_ok=True)
    for name, graph in made.items():
        (folder / f"{name}.onnx").write_bytes(graph.SerializeToString())
    weights = {
        name: [each.name for each in graph.graph.initializer if each.external_data] for name, graph in made.items()
    }
    manifest = {"layout": graphs.layout(info), "trained": trained, "weights": weights}
    (folder / graphs.MANIFEST).write_text(json.dumps(manifest, separators=(",", ":")) + "\n", newline="\n")


def _merged_linear(layer: Any, x: Tensor) -> Tensor:
    """One operator for the sum, since each step's result is held in memory until all are folded."""
    up, down = layer.lora_B["default"].weight, layer.lora_A["default"].weight
    weight = torch.addmm(layer.base_layer.weight.T, down.T, up.T, alpha=layer.scaling["default"])
    return x @ weight + layer.base_layer.bias


def _sources(model: ShadowModel, bases: Sequence[Path]) -> dict[str, str]:
    """Where each of the model's tensors comes from. Adapters rename frozen ones, so those are known by their values."""
    published = {
        _content(tensor): graphs.weight_name(number, key)
        for number, base in enumerate(bases, 1)
        for key, tensor in sorted(load_file(base).items())
    }
    trained = {id(weight): graphs.weight_name(0, key) for key, weight in model.trained().items()}
    tensors = dict(model.named_parameters(remove_duplicate=False)) | dict(model.named_buffers(remove_duplicate=False))
    found = {name: trained.get(id(tensor)) or published.get(_content(tensor)) for name, tensor in tensors.items()}
    return {f"model.{name}": source for name, source in found.items() if source}


def _content(tensor: Tensor) -> tuple[torch.Size, bytes]:
    return tensor.shape, hashlib.sha256(tensor.detach().numpy().tobytes()).digest()


def _traced(
    model: ShadowModel, graph: Graph, features: list[Tensor], inputs: dict[str, Tensor], sources: dict[str, str]
) -> onnx.ModelProto:
    given = inputs | graphs.named_features(features)
    slots = {1: torch.export.Dim("slots", min=PROMPT_SLOTS)}
    program = torch.onnx.export(
        _Call(model, graph, list(inputs)).eval(),
        (list(given.values()),),
        input_names=list(given),
        dynamic_shapes=([slots if name in ("points", "labels") else None for name in given],),
        optimize=False,
        verbose=False,
    )
    assert program is not None
    _weights_to_inputs(program.model.graph, sources)  # or the optimiser would work their present values in
    program.optimize()
    ClearMetadataAndDocStringPass()(program.model)  # it holds the paths of this machine's source files
    proto = onnx_ir.to_proto(program.model)
    _inputs_to_blanks(proto.graph, len(given))
    return proto


def _weights_to_inputs(graph: onnx_ir.Graph, sources: dict[str, str]) -> None:
    inputs: dict[str, onnx_ir.Value] = {}
    for name in [name for name in graph.initializers if name in sources]:
        weight = graph.initializers.pop(name)
        blank = onnx_ir.Value(name=sources[name], type=weight.type, shape=weight.shape)
        weight.replace_all_uses_with(inputs.setdefault(sources[name], blank))
    graph.inputs.extend(inputs.values())


def _inputs_to_blanks(graph: onnx.GraphProto, real_inputs: int) -> None:
    """The weights that are used become initialisers whose data is elsewhere, and all that is only advice goes."""
    used = {name for node in graph.node for name in node.input}
    for weight in graph.input[real_inputs:]:
        if weight.name in used:
            kind = weight.type.tensor_type
            blank = graph.initializer.add(
                name=weight.name, data_type=kind.elem_type, dims=[side.dim_value for side in kind.shape.dim]
            )
            blank.data_location = onnx.TensorProto.EXTERNAL
            blank.external_data.add(key="location", value="given at run time")
    del graph.input[real_inputs:], graph.value_info[:]
    for value in (*graph.input, *graph.output, *graph.initializer):
        del value.metadata_props[:]
