"""The edit: everything that a user has said about a photo and what the networks answered, as plain data.

Positions are shares of the upright photo's width and height, so one edit fits the photo at any resolution.
"""

from softshadow_plugin.core.edit.edit import SCOPES, Edit
from softshadow_plugin.core.edit.prompts import WHOLE, Box, Click, GivenMask, Kind, MaskStroke, Prompt, Stroke
from softshadow_plugin.core.edit.shadows import Findings, Patch, Shadow, StoredLight

__all__ = [
    "SCOPES",
    "WHOLE",
    "Box",
    "Click",
    "Edit",
    "Findings",
    "GivenMask",
    "Kind",
    "MaskStroke",
    "Patch",
    "Prompt",
    "Shadow",
    "StoredLight",
    "Stroke",
]
