"""The album view: a filmstrip under the editor, and the controls for going through it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QFrame, QProgressBar, QSizePolicy

from softshadow_gui.state.album import Album, State
from softshadow_gui.widgets import dialogs
from softshadow_gui.widgets.album_dialog import AlbumDialog
from softshadow_gui.widgets.editor_window import EditorWindow
from softshadow_gui.widgets.files import Files
from softshadow_gui.widgets.filmstrip import Filmstrip
from softshadow_gui.widgets.parts import action, action_button, column, label, row, there
from softshadow_plugin.engine.album import Options, Progress


class AlbumBar(QFrame):
    def __init__(self, window: EditorWindow, files: Files) -> None:
        super().__init__()
        self._window, self._files = window, files
        self.album: Album | None = None
        make = partial(action, window)
        self.previous = make("&Previous Photo", partial(self._step, -1), "PgUp", "Ctrl+Left")
        self.following = make("&Next Photo", partial(self._step, 1), "PgDown", "Ctrl+Right")
        self.doubtful = make("Next &Doubtful", self._next_doubtful, "N", tip="Go to a photo that needs checking")
        self.accept = make("&Accept", self._accept, "Y", tip="Use this result, and go to the next doubtful photo")
        self.process = make("Process A&ll…", self._ask, "Ctrl+Shift+P", tip="Write every result to a folder")
        self.export = make("&Export Corrected", self._again, "Ctrl+U", tip="Bring the folder of results up to date")
        self.cancel = make("&Stop Processing", lambda: there(self.album).cancel())
        self.strip, self.summary, self.progress = Filmstrip(), label(), QProgressBar()
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress.setTextVisible(False)
        self.progress.setFixedWidth(200)
        self.progress.setAccessibleName("Photos processed")
        self._buttons = {
            each: action_button(each, "primary" if each is self.export else "")
            for each in (self.cancel, self.accept, self.doubtful, self.export, self.process)
        }
        controls = row(4, self.summary, self.progress, *self._buttons.values(), margin=8)
        controls.setStretchFactor(self.summary, 1)
        self.setLayout(column(controls, self.strip, gap=0))
        self.setProperty("role", "shelf")
        files.saved.connect(self._saved)
        files.changed.connect(self._refresh)
        window.model.changed.connect(self._follow_model)
        self._refresh()

    def set_album(self, album: Album | None) -> None:
        previous, self.album = self.album, album
        self._files.saves_on_leaving = album is not None
        self._window.banners.clear("album")
        self.strip.setModel(album)
        if previous is not None:
            previous.close()
        if album is not None:
            album.changed.connect(self._refresh)
            album.finished.connect(self._finished)
            album.failed.connect(self._failed)
            there(self.strip.selectionModel()).currentChanged.connect(self._open_current)
            self._go(0)
        self._refresh()

    def _follow_model(self) -> None:
        if self.album is not None and self._window.model.networks is None:
            self.album.cancel()
        self._refresh()

    def _failed(self, reason: str) -> None:
        if not self._window.model.stop_if_dead(reason):
            self._window.banners.complain(reason, topic="album")

    def _saved(self, photo: Path) -> None:
        if self.album is not None:
            self.album.mark_corrected(photo)

    def _go(self, row: int) -> None:
        self.strip.setCurrentIndex(index := there(self.album).index(row))
        self.strip.scrollTo(index, Filmstrip.ScrollHint.PositionAtCenter)

    def _step(self, by: int) -> None:
        self._go(min(max(self.strip.currentIndex().row() + by, 0), len(there(self.album).entries) - 1))

    def _open_current(self) -> None:
        album, files, banners = there(self.album), self._files, self._window.banners
        entry = album.entries[self.strip.currentIndex().row()]

        def opened() -> None:
            if entry.error and not (files.file and (files.file.outdated or files.file.unreadable)):
                banners.complain(entry.error)

        def explain(reason: str) -> None:
            files.show(None)
            banners.complain(reason)

        def failed(reason: str) -> None:
            album.mark(entry.path, State.FAILED, reason)
            files.leave(partial(explain, reason))

        if files.file and files.file.path == entry.path:
            files.reading.cancel()
            self._window.status.say()
        else:
            files.open(entry.path, opened, failed)

    def _next_doubtful(self) -> None:
        row = there(self.album).next_with(State.DOUBTFUL, self.strip.currentIndex().row())
        if row is not None:
            self._go(row)

    def _accept(self) -> None:
        self._files.save(self._next_doubtful)

    def _ask(self) -> None:
        dialog = AlbumDialog(self._window, there(self.album))
        dialog.accepted.connect(lambda: self._start(dialog.output, dialog.options))
        dialogs.present(dialog)

    def _again(self) -> None:
        album = there(self.album)
        self._start(album.output, replace(there(album.options), overwrite=False))

    def _start(self, output: Path, options: Options) -> None:
        def start() -> None:
            if self.album is not None and (networks := self._window.model.networks):
                self._window.banners.clear("album")
                self.album.process(networks, output, replace(options, model=self._window.settings.now.model))

        self._files.leave(start)

    def _finished(self) -> None:
        album = there(self.album)
        counts = album.counts
        text = f"The results are in {album.output}."
        choices = {"Show Folder": lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(str(album.output)))}
        if counts[State.DOUBTFUL]:
            text += " Doubtful photos stay as they were until you accept or correct them."
        if counts[State.FAILED]:
            text += " Select a failed photo to see why."
        self._window.banners.tell("album", text, choices | {"Dismiss": lambda: None})

    def _refresh(self) -> None:
        album, file = self.album, self._files.file
        self.setVisible(album is not None)
        if album is None:
            for each in (self.previous, self.following, *self._buttons):
                each.setEnabled(False)
            return
        counts, running = album.counts, album.progress is not None
        idle = not running and self._window.model.networks is not None
        here = album.entries[self.strip.currentIndex().row()]
        behind = counts[State.CORRECTED] or self._files.unsaved
        for each, enabled in (
            (self.previous, True),
            (self.following, True),
            (self.cancel, running),
            (self.process, idle),
            (self.export, idle and album.options and behind),
            (self.doubtful, counts[State.DOUBTFUL] > (here.state is State.DOUBTFUL)),
            (self.accept, here.state is State.DOUBTFUL and file and file.path == here.path),
        ):
            each.setEnabled(bool(enabled))
        for each, button in self._buttons.items():
            button.setVisible(each.isEnabled() or (each is self.process and not running))
        self.progress.setVisible(running)
        if album.progress:
            self.progress.setRange(0, album.progress.total)
            self.progress.setValue(album.progress.done)
            self.summary.setText(progress_text(album.progress))
        else:
            states = [f"{counts[state]} {state.value.lower()}" for state in State if counts[state]]
            total = f"{len(album.entries)} photo{'s' * (len(album.entries) > 1)}"
            self.summary.setText(
                total if counts[State.WAITING] == len(album.entries) else f"{total}: {', '.join(states)}"
            )


def progress_text(progress: Progress) -> str:
    text, seconds = f"Processed {progress.done} of {progress.total}", progress.seconds_left
    if seconds is None:
        return text + "…"
    return f"{text}, about {f'{seconds / 60:.0f} min' if seconds >= 90 else f'{max(seconds, 1):.0f} s'} left"
