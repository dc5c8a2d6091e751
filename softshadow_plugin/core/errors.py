"""The failures that a user can act on. Each message is one line that names the cause."""

from pathlib import Path


class SoftShadowError(Exception):
    """Base of every error that front ends show as it is, without a traceback."""

    def __init__(self, cause: str = "", path: Path | None = None) -> None:
        """With the `path` of the file at fault, the message is `path: cause`."""
        super().__init__(cause)
        self.cause, self.path = cause, path

    def __str__(self) -> str:
        return self.cause if self.path is None else f"{self.path}: {self.cause}"


class PhotoError(SoftShadowError):
    """A picture cannot be read or written."""


class InTheWay(PhotoError):
    """An output would replace someone's work, which takes their consent. Each front end says how to give it."""


class EditError(SoftShadowError):
    """A prompt, mask, stroke or setting is not valid for this photo."""


class ModelError(SoftShadowError):
    """A model cannot be found, downloaded, loaded or run."""


class Cancelled(SoftShadowError):
    """The caller stopped the work."""
