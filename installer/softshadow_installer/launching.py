"""How other programs start this installation of SoftShadow."""

import os
import sys
from pathlib import Path

from softshadow_plugin.engine.runtime.store import BASE_VARIABLE, CACHE_VARIABLE, cache_folder
from softshadow_plugin.engine.service import default_folder


def own_command(*arguments: str) -> list[str]:
    """Unaffected by the caller's PYTHON* variables and folder. `-I` would also hide a `pip install --user`."""
    return [sys.executable, "-E", "-P", "-X", "utf8", "-m", "softshadow_plugin.cli", *arguments]


def engine_command() -> list[str]:
    return own_command("host", "--folder", str(default_folder()))


def engine_environment() -> dict[str, str]:
    """A host started from a menu lacks the shell's variables, and would download the model again."""
    environment = {CACHE_VARIABLE: str(cache_folder().absolute())}
    if folder := os.environ.get(BASE_VARIABLE):
        environment[BASE_VARIABLE] = str(Path(folder).absolute())
    return environment
