"""Opening, saving and leaving a photo, with the questions that these need."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, QTimer, pyqtSignal
from PyQt6.QtGui import QImage

from softshadow_gui.state.document import Document
from softshadow_gui.state.lane import Lane
from softshadow_gui.state.photo_file import PASTED, PhotoFile, shown_name
from softshadow_gui.state.recovery import Orphan, new_file, orphans, stamp
from softshadow_gui.widgets import dialogs
from softshadow_gui.widgets.banners import Choices
from softshadow_gui.widgets.dialogs import Role
from softshadow_gui.widgets.editor_window import EditorWindow
from softshadow_gui.widgets.parts import there
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.errors import EditError, PhotoError
from softshadow_plugin.core.files import write_photo
from softshadow_plugin.core.sidecar import sidecar_path, write_sidecar

AUTOSAVE_MS = 700
Then = Callable[[], object]


class Files(QObject):
    changed = pyqtSignal()
    saved = pyqtSignal(object)
    """The path of the photo whose edit was saved."""

    def __init__(self, window: EditorWindow) -> None:
        super().__init__(window)
        self._window, self._banners = window, window.banners
        self.file: PhotoFile | None = None
        self.saves_on_leaving = False
        self.expendable: Edit | None = None
        """An unsaved edit that the user has no more need of."""
        self.reading, self.writing = Lane(self._banners.complain), Lane(self._banners.complain)
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._pause.timeout.connect(self._autosave)

    @property
    def unsaved(self) -> bool:
        return bool(self.file and self._edit != self.file.saved)

    @property
    def folder(self) -> Path:
        """Where a file dialog starts."""
        if self.file and not self.file.pasted:
            return self.file.path.parent
        return next((Path(path).parent for path in self._window.settings.now.recent), Path.home())

    @property
    def _edit(self) -> Edit:
        return there(self._window.document).history.edit

    def open(self, path: Path, then: Then = lambda: None, failed: Callable[[str], object] | None = None) -> None:
        """The open photo stays if this one cannot be read."""
        self._replace(lambda: PhotoFile.read(path.absolute()), shown_name(path), then, failed)

    def paste(self, image: QImage, then: Then) -> None:
        def read() -> PhotoFile:
            path = new_file(".png")
            if not image.save(str(path), "PNG", 85):
                raise PhotoError(f"The pasted picture cannot be kept in {path.parent}.")
            return PhotoFile.read(path)

        self._replace(read, "the pasted picture", then, None)

    def offer_recovery(self) -> None:
        self.writing.run(lambda _: list(orphans()), self._offer)

    def save(self, then: Then = lambda: None, failed: Callable[[str], object] | None = None) -> None:
        file, edit = there(self.file), self._edit

        def write() -> None:
            file.stamp = stamp(file.path)
            self.writing.run(lambda _: write_sidecar(file.path, edit), done, failed)

        def done(_: object) -> None:
            file.saved, file.outdated, file.unreadable = edit, None, None
            self.saved.emit(file.path)
            if file is self.file:
                self._banners.clear("sidecar", "recovered", "trouble")
                self._window.status.say("Corrections saved beside the photo. Export writes the finished picture.")
                self._edited()
            then()

        if file.pasted:
            suggested = self.folder / f"{PASTED}.png"
            keep = partial(self._save_pasted, then)
            dialogs.choose_output(self._window, "Save the Picture and Its Corrections", suggested, {"png": "PNG"}, keep)
        elif file.unreadable or file.outdated:
            detail = f"{sidecar_path(file.path).name} holds corrections that are not in use here. They will be lost."
            dialogs.ask(self._window, "Replace the saved corrections?", detail, [("Replace", Role.AcceptRole, write)])
        elif file.changed:
            question = f"{file.path.name} has changed since you opened it. Save the corrections for it anyway?"
            dialogs.ask(self._window, question, "They may no longer fit.", [("Save", Role.AcceptRole, write)])
        else:
            write()

    def leave(self, then: Then) -> None:
        """Call `then` once the open photo's edit is saved or given up. The user may cancel."""

        def give_up() -> None:
            self.expendable = self._edit
            then()

        def ask(trouble: str = "") -> None:
            answers = [("Save", Role.AcceptRole, save), ("Don't Save", Role.DestructiveRole, give_up)]
            question = f"Save your corrections to {shown_name(there(self.file).path)}?"
            detail = trouble or "They go in a small file of their own. The photo is never changed."
            dialogs.ask(self._window, question, detail, answers)

        def save() -> None:
            self.save(partial(self.leave, then), ask)

        if self.may_leave:
            then()
        elif self.saves_on_leaving:
            save()
        else:
            ask()

    @property
    def may_leave(self) -> bool:
        return not self.unsaved or self._edit == self.expendable

    def show(self, file: PhotoFile | None) -> None:
        """Put a photo in the editor, in place of one that may be left."""
        self._pause.stop()
        if left := self.file:
            self.writing.run(lambda _: left.autosave.discard())
        self.file, self.expendable = file, None
        self._banners.clear("sidecar", "recovered", "orphan", "trouble", "engine", "export")
        document = Document(file.photo, file.saved, self._window.model) if file else None
        self._window.set_document(document)
        if file and document:
            self.writing.run(lambda _: file.autosave.claim())
            document.committed.connect(self._edited)
            self._explain(file, document)
            self._autosave()
        self.changed.emit()

    def close(self) -> None:
        self.reading.close()
        self.show(None)
        self.writing.close(finish=True)

    def _replace(
        self, read: Callable[[], PhotoFile], name: str, then: Then, failed: Callable[[str], object] | None
    ) -> None:
        def start() -> None:
            self._window.status.say(f"Opening {name}…")
            self.reading.cancel()
            self.reading.run(lambda _: read(), lambda file: self.leave(partial(swap, file)), fail)

        def swap(file: PhotoFile) -> None:
            self.show(file)
            then()

        def fail(reason: str) -> None:
            self._window.status.say()
            (failed or self._banners.complain)(reason)
            self.expendable = None

        self.leave(start)

    def _explain(self, file: PhotoFile, document: Document) -> None:
        if file.unreadable:
            self._banners.complain(f"The saved corrections are not in use. {file.unreadable}", topic="sidecar")
        elif outdated := file.outdated:

            def use() -> None:
                file.outdated = None
                document.commit("Earlier Corrections", outdated)

            text = "This photo has changed since its corrections were saved, so they may no longer fit."
            self._banners.tell("sidecar", text, {"Use Them Anyway": use, "Start Afresh": lambda: None})
        if file.recovered and file.recovered.edit != file.saved:
            document.commit("Recovery", file.recovered.edit)
            changed = " The photo has changed since, so check that they fit." * (file.recovered.stamp != file.stamp)
            self._banners.tell("recovered", f"Your unsaved corrections were recovered.{changed}")

    def _offer(self, found: list[Orphan | EditError]) -> None:
        for each in found:
            if not isinstance(each, Orphan):
                self._banners.complain(str(each), topic="unreadable autosave")
            elif not (self.file and self.file.path == each.autosave.photo):
                choices: Choices = {
                    "Recover": partial(self.open, each.autosave.photo),
                    "Discard": each.discard,
                    "Later": lambda: None,
                }
                text = f"SoftShadow closed with unsaved work: {shown_name(each.autosave.photo)}"
                self._banners.tell("orphan", text, choices)
                return

    def _save_pasted(self, then: Then, path: Path) -> None:
        photo, edit = there(self.file).photo, self._edit

        def write() -> PhotoFile:
            write_photo(photo, path)
            write_sidecar(path, edit)
            return PhotoFile.read(path)

        def done(file: PhotoFile) -> None:
            pasted, self.file = there(self.file), file
            self.writing.run(lambda _: pasted.autosave.discard())
            self.writing.run(lambda _: file.autosave.claim())
            self._window.settings.remember(path)
            self._edited()
            then()

        self.writing.run(lambda _: write(), done)

    def _edited(self) -> None:
        if not self._pause.isActive():
            self._pause.start(AUTOSAVE_MS)
        self.changed.emit()

    def _autosave(self) -> None:
        file, edit = there(self.file), self._edit
        if self.unsaved or file.pasted:
            self.writing.run(lambda _: file.autosave.write(edit, file.stamp))
        else:
            self.writing.run(lambda _: file.autosave.clear())
