import numpy as np
import pytest
from PIL import Image

import scenes
from softshadow_plugin.core.arrays import from_floats

SOURCE = '[[sources]]\nkind = "pairs"\nfolder = "{data}/pairs"\n'


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Four pairs in `pairs`, whose truths also serve as clean pictures."""
    root = tmp_path_factory.mktemp("data")
    for index in range(4):
        free = scenes.ground(320, 240, seed=index)
        for side, picture in (("shadow", scenes.cast(free, scenes.shadow_mask(320, 240))), ("free", free)):
            (root / "pairs" / side).mkdir(parents=True, exist_ok=True)
            Image.fromarray(from_floats(picture, np.uint8)).save(root / "pairs" / side / f"{index}.png")
    return root


@pytest.fixture
def write_recipe(tmp_path, data):
    def write(settings="steps = 2", out="run", sources=SOURCE):
        path = tmp_path / f"{out}.toml"
        head = f'format_version = 1\nstart = "default"\nbatch = 1\nout = "{(tmp_path / out).as_posix()}"\n'
        tail = "[validation]\nsamples = 1\ntimes = 1\n" + sources.format(data=data.as_posix())
        path.write_text(f"{head}{settings}\n{tail}")
        return path

    return write
