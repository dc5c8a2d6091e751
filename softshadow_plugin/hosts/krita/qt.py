"""The Qt binding that this Krita embeds. Importing the other one would crash it."""

from importlib import import_module
from typing import Any

from krita import Krita

_BINDING = "PyQt6" if int(Krita.instance().version().partition(".")[0]) >= 6 else "PyQt5"
QtCore: Any = import_module(f"{_BINDING}.QtCore")
QtWidgets: Any = import_module(f"{_BINDING}.QtWidgets")
