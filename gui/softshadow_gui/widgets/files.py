"""The questions and notices that go with opening, saving and leaving a photo."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtGui import QImage

from softshadow_gui.state.photo_file import PhotoFile, shown_name
from softshadow_gui.state.recovery import Orphan
from softshadow_gui.state.workspace import Failed, Objection, Then, Workspace, read_pasted, read_sample
from softshadow_gui.widgets import dialogs
from softshadow_gui.widgets.banners import Choices
from softshadow_gui.widgets.dialogs import Role
from softshadow_gui.widgets.editor_window import EditorWindow
from softshadow_gui.widgets.parts import there
from softshadow_plugin.core.edit import Edit
from softshadow_plugin.core.errors import EditError
from softshadow_plugin.core.sidecar import sidecar_path


class Files:
    def __init__(self, window: EditorWindow, workspace: Workspace) -> None:
        self._window, self._banners, self.workspace = window, window.banners, workspace
        workspace.failed.connect(self._banners.complain)
        workspace.replaced.connect(self._show)
        workspace.saved.connect(self._saved)

    @property
    def folder(self) -> Path:
        """Where a file dialog starts."""
        file = self.workspace.file
        if file and not file.unnamed:
            return file.path.parent
        return next((Path(path).parent for path in self._window.settings.now.recent), Path.home())

    def open(
        self, path: Path, then: Then = lambda: None, failed: Failed = None, album_edit: Edit | None = None
    ) -> None:
        """The open photo stays if this one cannot be read."""
        self._replace(partial(PhotoFile.read, path.absolute()), shown_name(path), then, failed, album_edit)

    def paste(self, image: QImage, then: Then) -> None:
        self._replace(partial(read_pasted, image), "the pasted picture", then)

    def open_sample(self, then: Then) -> None:
        self._replace(read_sample, "the sample", then)

    def offer_recovery(self) -> None:
        self.workspace.find_orphans(self._offer)

    def save(self, then: Then = lambda: None, failed: Failed = None) -> None:
        window, file, write = self._window, there(self.workspace.file), partial(self.workspace.save, then, failed)

        def save_as(path: Path) -> None:
            self.workspace.save_as(path, then)
            window.settings.remember(path)

        match self.workspace.objection:
            case Objection.UNNAMED:
                suggested = self.folder / f"{file.stem}.png"
                dialogs.choose_output(window, "Save the Picture and Its Corrections", suggested, "PNG", save_as)
            case Objection.OTHER_EDIT:
                name = sidecar_path(file.path).name
                detail = f"{name} holds corrections that are not in use here. They will be lost."
                dialogs.ask(window, "Replace the saved corrections?", detail, [("Replace", Role.AcceptRole, write)])
            case Objection.PHOTO_CHANGED:
                question = f"{file.path.name} has changed since you opened it. Save the corrections for it anyway?"
                dialogs.ask(window, question, "They may no longer fit.", [("Save", Role.AcceptRole, write)])
            case None:
                write()

    def leave(self, then: Then) -> None:
        """Call `then` once the open photo's edit is saved or given up. The user may cancel."""
        if self.workspace.may_leave:
            then()
        elif self.workspace.in_album and not self.workspace.objection:
            self._save_and_leave(then)
        else:
            self._ask_to_save(then)

    # Methods, since closures that name each other would hold `then`, and any photo in it, until a collection.
    def _save_and_leave(self, then: Then) -> None:
        self.save(partial(self.leave, then), partial(self._ask_to_save, then))

    def _ask_to_save(self, then: Then, trouble: str = "") -> None:
        def give_up() -> None:
            self.workspace.give_up()
            then()

        save = partial(self._save_and_leave, then)
        answers: list[dialogs.Answer] = [("Save", Role.AcceptRole, save), ("Don't Save", Role.DestructiveRole, give_up)]
        question = f"Save your corrections to {shown_name(there(self.workspace.file).path)}?"
        detail = trouble or "They go in a small file of their own. The photo is never changed."
        dialogs.ask(self._window, question, detail, answers)

    def _replace(
        self,
        source: Callable[[], PhotoFile],
        name: str,
        then: Then,
        failed: Failed = None,
        album_edit: Edit | None = None,
    ) -> None:
        def start() -> None:
            self._window.status.say(f"Opening {name}…")
            self.workspace.read(source, lambda file: self.leave(partial(swap, file)), fail)

        def swap(file: PhotoFile) -> None:
            self.workspace.show(file, album_edit)
            then()

        def fail(reason: str) -> None:
            self._window.status.say()
            (failed or self._banners.complain)(reason)

        self.leave(start)

    def _show(self) -> None:
        file = self.workspace.file
        self._banners.clear("sidecar", "kept", "recovered", "orphan", "trouble", "engine", "export")
        self._window.set_document(self.workspace.document)
        if not file:
            return
        if file.unreadable:
            self._banners.complain(f"The saved corrections are not in use. {file.unreadable}", topic="sidecar")
        elif file.outdated:
            text = "This photo has changed since its corrections were saved, so they may no longer fit."
            choices: Choices = {"Use Them Anyway": self.workspace.use_outdated, "Start Afresh": lambda: None}
            self._banners.tell("sidecar", text, choices)
        elif file.has_edit and not file.saved.holds_result:
            text = "These corrections were saved without their result, so it is worked out afresh. Check it, and save."
            self._banners.tell("sidecar", text, {"Save": self.save, "Later": lambda: None})
        self._tell_kept(file)
        if file.recovered and self.workspace.unsaved:
            text = "Your unsaved corrections were recovered."
            if file.recovered.stamp != file.stamp:
                text += " The photo has changed since, so check that they fit."
            self._banners.tell("recovered", text)

    def _saved(self, file: PhotoFile) -> None:
        if file is self.workspace.file:
            self._tell_kept(file)
            if file.has_edit and not (file.keeps_original or file.outdated):
                self._banners.clear("sidecar", "recovered", "trouble")
                self._window.status.say("Corrections saved beside the photo. Export writes the finished picture.")

    def _tell_kept(self, file: PhotoFile) -> None:
        self._banners.clear("kept")
        if file.keeps_original:
            text = "Albums keep this photo's original, not the result shown here."
            self._banners.tell("kept", text, {"Use This Result": self.save, "Dismiss": lambda: None})

    def _offer(self, found: list[Orphan | EditError]) -> None:
        file = self.workspace.file
        for each in found:
            if not isinstance(each, Orphan):
                self._banners.complain(str(each), topic="unreadable autosave")
            elif not (file and file.path == each.autosave.photo):
                choices: Choices = {
                    "Recover": partial(self.open, each.autosave.photo),
                    "Discard": each.discard,
                    "Later": lambda: None,
                }
                text = f"SoftShadow closed with unsaved work: {shown_name(each.autosave.photo)}"
                self._banners.tell("orphan", text, choices)
                return
