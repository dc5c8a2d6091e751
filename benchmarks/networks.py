"""What the networks cost: ours against the machine's limit, and the two papers' at their published sizes."""

from functools import partial

import numpy as np
import torch
from measuring import clocked, typical
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from softshadow_models import builder
from softshadow_models.checkpoint import SHIPPED
from softshadow_models.contracts import ShadowModel, no_prompts
from softshadow_models.papers.lg_shadownet import both_modules
from softshadow_plugin.engine.runtime import store
from softshadow_plugin.engine.runtime.networks import Networks


@torch.no_grad()
def _run(model: ShadowModel) -> None:
    photo, small = (torch.rand(1, 3, part.size, part.size) for part in (model.masker, model.remover))
    features = model.masker.encode(photo)
    model.remover(small, model.masker.decode(features, *no_prompts(1))[:, :1].sigmoid(), features)


def least_seconds() -> float:
    """The default model's operations, at the rate at which this machine multiplies matrices."""
    matrix = np.random.default_rng(0).random((2048, 2048), np.float32)
    rate = 2 * len(matrix) ** 3 / min(clocked(lambda: matrix @ matrix) for _ in range(8))
    model = builder.load_for_inference(SHIPPED["default"], store.bases_of(store.describe(SHIPPED["default"])))
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        _run(model)
    print(f"the networks: {counter.get_total_flops() / 1e9:.1f} GFLOP; this machine: {rate / 1e9:.0f} GFLOP/s")
    return counter.get_total_flops() / rate


def time_graphs() -> None:
    """The default model as the engine runs it on the CPU."""
    print(f"loading the model: {typical(lambda: clocked(lambda: Networks.load(device='cpu'))):.3f} s")
    networks = Networks.load(device="cpu")
    photo = np.random.default_rng(0).random((networks.info.working_size,) * 2 + (3,), np.float32)
    features, prompts = networks.encode(photo), [each[0].numpy() for each in no_prompts(1)]
    calls = {
        "encode": lambda: networks.encode(photo),
        "decode": lambda: networks.soft_masks(features, *prompts),
        "remove": lambda: networks.light(features, photo, photo[..., 0]),
    }
    for name, call in calls.items():
        print(f"  {name}: {typical(partial(clocked, call)):.3f} s")


@torch.no_grad()
def time_papers() -> None:
    """In torch, with untrained weights, which take as long as trained ones. It downloads SAM ViT-H, 2.6 GB."""
    lg, softshadow = (builder.ARCHITECTURES[name].usual for name in ("lg-shadownet", "softshadow-diffusion"))
    generator, photo = builder.build(lg, ()).get_submodule("masker.generator"), torch.rand(1, 3, 480, 640)
    print(f"LG-ShadowNet, 640 x 480: {typical(lambda: clocked(lambda: generator(both_modules(photo)))):.1f} s")
    model = builder.build(softshadow, store.bases_of(softshadow)).eval()
    print(f"SoftShadow with ViT-H, a 256 px result: {clocked(lambda: _run(model)):.0f} s", flush=True)
