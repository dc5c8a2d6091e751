"""The failure that training reports."""

from softshadow_plugin.core.errors import SoftShadowError


class TrainingError(SoftShadowError):
    """A recipe, its data or its run folder cannot be used."""
