import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

CHECKOUT = Path(__file__).resolve().parents[1]
SHARED = CHECKOUT.parent / "shared"


@pytest.fixture(scope="session")
def shared():
    """Other people's pictures, which are kept beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("no shared/data beside the checkout")
    return SHARED / "data"


@pytest.fixture(scope="session")
def networks():
    """The shipped model on the CPU. The first use on a machine downloads its bases."""
    from softshadow_plugin.engine.runtime.networks import Networks

    return Networks.load(device="cpu")


@pytest.fixture(scope="session", params=["softshadow-diffusion", "lg-shadownet"])
def paper_checkpoint(request):
    return CHECKOUT / f"models/checkpoints/{request.param}.safetensors"
