"""The engine as GIMP and Krita call it. `softshadow_plugin.hosts.exchange` defines what passes between them."""

import hashlib
import os
import sys
from pathlib import Path

from softshadow_plugin.engine.runtime.store import cache_folder


def default_folder() -> Path:
    """One for each user and installation, so that no host is served by another's engine."""
    owner = hashlib.sha256(os.fsencode(f"{Path.home()}\0{sys.prefix}")).hexdigest()[:12]
    return cache_folder().absolute() / f"hosts-{owner}"
