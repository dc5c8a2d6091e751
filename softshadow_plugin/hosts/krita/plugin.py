"""The entries in Krita's Filter menu."""

from __future__ import annotations

from typing import Any

from krita import Extension, Krita

from ..action import NO_SHADOW, REFINE_LABEL, REMOVE_LABEL, relight
from ..exchange import HostError
from .document import KritaDocument, descendants, identity
from .qt import QtCore, QtWidgets

TITLE = "SoftShadow"
_PROGRESS_STEPS = 1000


class Cancelled(Exception):
    """The user pressed Cancel."""


class SoftShadow(Extension):  # type: ignore[misc]
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        self._replacements: list[set[str]] = []
        self._watched: list[Any] = []

    def setup(self) -> None:
        """Krita requires this method."""

    def createActions(self, window: Any) -> None:
        window.createAction("softshadow_remove", REMOVE_LABEL, "filter").triggered.connect(lambda: self._run(False))
        window.createAction("softshadow_refine", REFINE_LABEL, "filter").triggered.connect(lambda: self._run(True))

    def _run(self, refine: bool) -> None:
        krita = Krita.instance()
        window, active = krita.activeWindow().qwindow(), krita.activeDocument()
        if active is None:
            _tell(window, "Open a photo first.")
            return
        progress = _Progress(window)
        try:
            document = KritaDocument(active, progress.show)
            if relight(document, refine) is None and not refine:
                _tell(window, NO_SHADOW)
            if document.replacement:
                self._join_undo_steps(set(document.replacement))
        except HostError as error:
            _tell(window, str(error))
        except Cancelled:
            pass
        finally:
            progress.close()

    def _join_undo_steps(self, layers: set[str]) -> None:
        """Krita's API cannot group adding and removing, so Undo and Redo are made to pass the state between them."""
        self._replacements.append(layers)
        for name in ("edit_undo", "edit_redo"):
            action = Krita.instance().action(name)
            if action not in self._watched:
                self._watched.append(action)
                action.triggered.connect(lambda _checked, action=action: self._pass_between(action))

    def _pass_between(self, action: Any) -> None:
        document = Krita.instance().activeDocument()
        for layers in self._replacements:
            if _holds(document, layers):
                self._replacements.remove(layers)
                action.trigger()
                # If both are still there, the user has chosen that state in the undo history and worked on from it.
                if not _holds(document, layers):
                    self._replacements.append(layers)
                return


class _Progress:
    """Modal, so that the document stays as it is, while Krita goes on drawing and Cancel works."""

    def __init__(self, window: Any) -> None:
        self._dialog = QtWidgets.QProgressDialog("Starting SoftShadow", "Cancel", 0, 0, window)
        self._dialog.setWindowTitle(TITLE)
        self._dialog.setWindowModality(QtCore.Qt.WindowModality.ApplicationModal)
        self._dialog.setAutoReset(False)
        self._dialog.setMinimumWidth(420)
        self._dialog.show()

    def show(self, step: str, share: float | None) -> None:
        self._dialog.setLabelText(step)
        self._dialog.setMaximum(0 if share is None else _PROGRESS_STEPS)
        self._dialog.setValue(round((share or 0) * _PROGRESS_STEPS))
        QtWidgets.QApplication.processEvents()
        if self._dialog.wasCanceled() or not self._dialog.isVisible():
            raise Cancelled

    def close(self) -> None:
        self._dialog.cancel()
        self._dialog.deleteLater()


def _holds(document: Any, layers: set[str]) -> bool:
    if document is None:
        return False
    document.waitForDone()
    return layers <= set(map(identity, descendants(document.rootNode())))


def _tell(window: Any, text: str) -> None:
    box = QtWidgets.QMessageBox(QtWidgets.QMessageBox.Icon.Information, TITLE, text, parent=window)
    box.setTextFormat(QtCore.Qt.TextFormat.PlainText)
    box.setAttribute(QtCore.Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def main() -> None:
    Krita.instance().addExtension(SoftShadow(Krita.instance()))
