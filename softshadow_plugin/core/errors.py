"""The failures that a user can act on. Each message is one line that names the cause."""


class SoftShadowError(Exception):
    """Base of every error that front ends show as it is, without a traceback."""


class PhotoError(SoftShadowError):
    """A picture cannot be read or written."""


class EditError(SoftShadowError):
    """A prompt, mask, stroke or setting is not valid for this photo."""


class ModelError(SoftShadowError):
    """A model cannot be found, downloaded, loaded or run."""


class Cancelled(SoftShadowError):
    """The caller stopped the work."""
