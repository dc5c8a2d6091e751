"""Removing the shadows from files and folders. One photo is an album of one."""

from softshadow_plugin.engine.album.model import Album, Options, Outcome, Progress, Review, Status
from softshadow_plugin.engine.album.recall import remembered
from softshadow_plugin.engine.album.runner import run_album

__all__ = ["Album", "Options", "Outcome", "Progress", "Review", "Status", "remembered", "run_album"]
