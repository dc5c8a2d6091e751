import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from skimage.color import rgb2lab
from transformers import SamConfig, SamModel

from softshadow_models import builder
from softshadow_models.bases import SAM_B
from softshadow_models.checkpoint import ADD, EMPTY, KEEP, CheckpointError
from softshadow_models.papers.diffusion import DiffusionRemover
from softshadow_models.papers.lab import from_lab, to_lab
from softshadow_models.papers.lg_networks import BLOCKS, CONNECTIONS, Discriminator, Generator
from softshadow_models.papers.sam import load_sam
from softshadow_models.papers.sam_masker import SamMasker
from softshadow_plugin.engine.runtime import store


def count(network):
    return sum(weight.numel() for weight in network.parameters())


def test_the_networks_have_the_published_weight_counts():
    lg, diffusion = (builder.ARCHITECTURES[name].usual for name in ("lg-shadownet", "softshadow-diffusion"))
    generator = builder.build(lg, ()).masker.generator
    assert (count(generator.lightness), count(generator.colour)) == (2_844_289, 2_850_563)
    assert count(Discriminator(3, lg.width)) == 694_241
    with torch.device("meta"):
        assert round(count(DiffusionRemover(32, diffusion.width, diffusion.variant)) / 1e6, 1) == 55.5


@given(st.integers(0, 10**6))
def test_lab_agrees_with_scikit_image_and_is_undone(seed):
    pixels = np.random.default_rng(seed).random((4, 4, 3), np.float32) ** 2
    photo = torch.from_numpy(pixels).permute(2, 0, 1)[None]
    expected = (rgb2lab(pixels) + np.array([0, 128, 128])) / (50, 127.5, 127.5) - 1
    assert np.allclose(to_lab(photo)[0].permute(1, 2, 0), expected, atol=1e-3)
    assert torch.allclose(from_lab(to_lab(photo)), photo, atol=1e-3)


@pytest.mark.parametrize(
    ("variant", "used"),
    {
        "first-three": [0, 1, 2],
        "every-third": [1, 4, 7],
        "every-second": [1, 3, 5, 7],
        "every": list(range(9)),
        "next": [1, 2, 3],
        "previous": [0, 1, 2],
        "additive": [0, 1, 2],
    }.items(),
)
def test_each_variant_takes_guidance_from_its_own_blocks(variant, used):
    torch.manual_seed(0)
    generator, picture = Generator(3, 4), torch.rand(1, 3, 16, 16)
    neutral = 0.0 if variant == "additive" else 1.0
    guides = [torch.full((1, 16, 4, 4), neutral, requires_grad=True) for _ in range(BLOCKS)]
    guided = generator(picture, guides, CONNECTIONS[variant])[0]
    assert torch.equal(guided, generator(picture)[0])
    guided.sum().backward()
    assert [number for number, guide in enumerate(guides) if guide.grad is not None] == used


def test_an_untrained_quick_generator_changes_nothing():
    picture = 1.9 * torch.rand(1, 3, 16, 16) - 0.95
    assert torch.allclose(Generator(3, 4, quick=True)(picture)[0], picture, atol=1e-5)


def test_five_steps_with_a_perfect_noise_predictor_reach_the_truth():
    remover, truth, asked = DiffusionRemover(32, 4, "noise"), torch.rand(1, 3, 32, 32), []

    def perfect(given, step):
        asked.append(int(step))
        signal = remover.signal[int(step)]
        return (given[:, 4:] - signal.sqrt() * (2 * truth - 1)) / (1 - signal).sqrt(), None

    remover.unet.forward = perfect
    assert torch.allclose(remover.sample(truth / 2, torch.ones(1, 1, 32, 32)), truth, atol=1e-3)
    assert asked == [800, 600, 400, 200, 0]


@torch.no_grad()
def test_the_hubs_file_gives_the_masks_that_the_hubs_own_code_gives():
    path = store.base_weights(SAM_B)
    ours, theirs = SamMasker(load_sam(SAM_B.repository, path), 1024, 256), SamModel(SamConfig()).eval()
    theirs.load_state_dict(load_file(path), strict=False)
    for layer in theirs.mask_decoder.transformer.modules():
        layer.eps = 1e-5  # Meta's value, which transformers has changed
    torch.manual_seed(0)
    tokens, features = torch.randn(1, 14, 14, 768), 0.1 * torch.randn(1, 256, 64, 64)
    tokens, expected = ours.sam.image_encoder.blocks[0](tokens), theirs.vision_encoder.layers[0](tokens)
    assert torch.allclose(tokens, expected, atol=1e-2)
    neck = ours.sam.image_encoder.neck(tokens.permute(0, 3, 1, 2))
    assert torch.allclose(neck, theirs.vision_encoder.neck(tokens), atol=1e-3)
    points, labels = torch.tensor([[[0.3, 0.6], [0.8, 0.1], [0, 0]]]), torch.tensor([[ADD, KEEP, EMPTY]])
    prompts = {"input_points": points[:, None, :2] * 1024 - 0.5, "input_labels": labels[:, None, :2]}
    expected = theirs(image_embeddings=features, **prompts, multimask_output=False).pred_masks[:, 0]
    assert torch.allclose(ours.decode([features], points, labels), expected, atol=0.01)


def test_metas_own_file_is_taken_from_the_users_folder(tmp_path, monkeypatch):
    weights = load_sam(SAM_B.repository, store.base_weights(SAM_B)).state_dict()
    torch.save(weights, path := tmp_path / "sam_vit_b_01ec64.pth")
    monkeypatch.setenv(store.BASE_VARIABLE, str(tmp_path))
    loaded = load_sam(SAM_B.repository, store.base_weights(SAM_B)).state_dict()
    assert all(torch.equal(loaded[name], weight) for name, weight in weights.items())
    path.unlink()
    path.write_bytes(b"cut short")
    with pytest.raises(CheckpointError, match=r"01ec64\.pth is damaged"):
        load_sam(SAM_B.repository, store.base_weights(SAM_B))
