"""The album view: a filmstrip under the editor, and the controls for going through it."""

from functools import partial

from PyQt6.QtWidgets import QFrame, QProgressBar, QSizePolicy

from softshadow_gui.state.album import Album
from softshadow_gui.state.album_choices import RunChoices
from softshadow_gui.state.album_entry import TO_CHECK, State
from softshadow_gui.state.photo_file import PhotoFile
from softshadow_gui.widgets import dialogs
from softshadow_gui.widgets.album_dialog import AlbumDialog
from softshadow_gui.widgets.album_words import FILTERS, filter_name, progress_text, summary_text, tell_finished
from softshadow_gui.widgets.editor_window import EditorWindow
from softshadow_gui.widgets.fields import Choice
from softshadow_gui.widgets.files import Files
from softshadow_gui.widgets.filmstrip import Filmstrip
from softshadow_gui.widgets.parts import action, action_button, column, label, row, there


class AlbumBar(QFrame):
    def __init__(self, window: EditorWindow, files: Files) -> None:
        super().__init__()
        self._window, self._files, self._workspace = window, files, files.workspace
        self.album: Album | None = None
        make = partial(action, window)
        self.previous = make("&Previous Photo", partial(self._step, -1), "PgUp", "Ctrl+Left")
        self.following = make("&Next Photo", partial(self._step, 1), "PgDown", "Ctrl+Right")
        self.next_to_check = make("Next to Chec&k", self._next_to_check, "N", tip="Go to a photo that needs a look")
        self.accept = make("&Accept", self._accept, "Y", tip="Use this result, and go to the next photo to check")
        self.keep = make("Keep the &Original", self._keep, "U", tip="Leave this photo as it is among the results")
        self.process = make("Process A&ll…", self._ask, "Ctrl+Shift+P", tip="Write every result to a folder")
        self.export = make("&Export Corrected", self._again, "Ctrl+U", tip="Bring the folder of results up to date")
        self.cancel = make("&Stop Processing", lambda: there(self.album).cancel())
        self.show_strip = make("Show the &Filmstrip", self._show_strip, "F")
        self.show_strip.setCheckable(True)
        self.show_strip.setChecked(True)
        self.strip, self.summary, self.progress = Filmstrip(), label(), QProgressBar()
        self.filter = Choice({name: name for name in FILTERS}, "All")
        self.filter.setAccessibleName("Photos to show")
        self.filter.setMinimumContentsLength(16)
        self.filter.changed.connect(self._filter)
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress.setTextVisible(False)
        self.progress.setFixedWidth(200)
        self.progress.setAccessibleName("Photos processed")
        self._buttons = {
            each: action_button(each, "primary" if each is self.export else "")
            for each in (self.cancel, self.keep, self.accept, self.next_to_check, self.export, self.process)
        }
        controls = row(self.filter, self.summary, self.progress, *self._buttons.values())
        controls.setContentsMargins(8, 6, 8, 2)
        controls.setStretchFactor(self.summary, 1)
        self.setLayout(column(controls, self.strip, gap=0))
        self.setProperty("role", "shelf")
        self._workspace.saved.connect(self._saved)
        self._workspace.changed.connect(self._refresh)
        window.model.changed.connect(self._follow_model)
        self._refresh()

    def set_album(self, album: Album | None) -> None:
        previous, self.album = self.album, album
        self._window.banners.clear("album")
        self.strip.setModel(album)
        self.filter.select("All")
        if previous is not None:
            previous.close()
        if album is not None:
            album.changed.connect(self._refresh)
            album.finished.connect(partial(tell_finished, self._window.banners, album))
            album.failed.connect(self._failed)
            there(self.strip.selectionModel()).currentChanged.connect(self._open_current)
            self.strip.show_only(FILTERS[self.filter.value])
            self._go(0)
        self._refresh()

    def _show_strip(self) -> None:
        self.strip.setVisible(self.show_strip.isChecked())

    def _follow_model(self) -> None:
        if self.album is not None and self._window.model.networks is None:
            self.album.cancel()
        self._refresh()

    def _failed(self, reason: str) -> None:
        if not self._window.model.stop_if_dead(reason):
            self._window.banners.complain(reason, topic="album")

    def _saved(self, file: PhotoFile) -> None:
        if self.album is not None:
            self.album.mark_saved(file.path, file.keeps_original, file.has_edit)

    def _filter(self) -> None:
        states, row = FILTERS[self.filter.value], self.strip.currentIndex().row()
        self.strip.show_only(states)
        if there(self.album).entries[row].state not in states:
            first = there(self.album).next_with(states, -1)
            self._go(row if first is None else first)

    def _go(self, row: int) -> None:
        self.strip.setCurrentIndex(index := there(self.album).index(row))
        self.strip.scrollTo(index, Filmstrip.ScrollHint.PositionAtCenter)

    def _step(self, by: int) -> None:
        self._go(self.strip.neighbour(by))

    def _open_current(self) -> None:
        album, workspace, row = there(self.album), self._workspace, self.strip.currentIndex().row()
        entry, banners = album.entries[row], self._window.banners

        def opened() -> None:
            if entry.error and not (workspace.file and (workspace.file.outdated or workspace.file.unreadable)):
                banners.complain(entry.error)

        def explain(reason: str) -> None:
            workspace.show(None)
            banners.complain(reason)

        def failed(reason: str) -> None:
            album.mark_failed(row, reason)
            self._files.leave(partial(explain, reason))

        self.strip.filter_rows()
        if workspace.file and workspace.file.path == entry.path:
            workspace.reading.cancel()
            self._window.status.say()
        else:
            self._files.open(entry.path, opened, failed, album.choices.edit)

    def _next_to_check(self) -> None:
        if self.album is not None:
            row = self.album.next_with(TO_CHECK, self.strip.currentIndex().row())
            if row is not None:
                self._go(row)

    def _accept(self) -> None:
        self._files.save(self._next_to_check)

    def _keep(self) -> None:
        """Corrections are saved first, and stay for a change of mind."""
        checking = there(self.album).entries[self.strip.currentIndex().row()].state in TO_CHECK
        then = self._next_to_check if checking else lambda: None
        self._files.leave(partial(self._workspace.keep_original, True, then))

    def _ask(self) -> None:
        dialog = AlbumDialog(self._window, there(self.album))
        dialog.accepted.connect(lambda: self._start(dialog.choices, dialog.overwrite.isChecked()))
        dialogs.present(dialog)

    def _again(self) -> None:
        self._start(there(self.album).choices, overwrite=False)

    def _start(self, choices: RunChoices, overwrite: bool) -> None:
        def start() -> None:
            settings, file = self._window.settings, self._workspace.file
            if (album := self.album) is None or not (networks := self._window.model.networks):
                return
            if file and not file.has_edit and choices.edit != album.choices.edit:
                self._files.open(file.path, album_edit=choices.edit)
            self._window.banners.clear("album")
            choices.remember(settings, album.inputs)
            album.process(networks, choices, settings.now.model, overwrite)

        self._files.leave(start)

    def _refresh(self) -> None:
        album, file = self.album, self._workspace.file
        self.setVisible(album is not None)
        if album is None:
            for each in (self.previous, self.following, self.show_strip, *self._buttons):
                each.setEnabled(False)
            return
        counts, running = album.counts, album.progress is not None
        idle = not running and self._window.model.networks is not None
        here = album.entries[self.strip.currentIndex().row()]
        is_open = file and file.path == here.path
        behind = self._workspace.unsaved or any(entry.behind for entry in album.entries)
        for each, enabled in (
            (self.previous, True),
            (self.following, True),
            (self.show_strip, True),
            (self.cancel, running),
            (self.process, idle),
            (self.export, idle and album.has_results and behind),
            (self.next_to_check, sum(counts[state] for state in TO_CHECK) > (here.state in TO_CHECK)),
            (self.accept, is_open and here.state in TO_CHECK),
            (self.keep, is_open and here.state is not State.KEPT),
        ):
            each.setEnabled(bool(enabled))
        for each, button in self._buttons.items():
            button.setVisible(each.isEnabled() or (each is self.process and not running))
        for index, name in enumerate(FILTERS):
            self.filter.setItemText(index, filter_name(name, counts))
        if self.filter.value != "All":
            self.strip.filter_rows()
        self.progress.setVisible(running)
        if album.progress:
            self.progress.setRange(0, album.progress.total)
            self.progress.setValue(album.progress.done)
        self.summary.setText(progress_text(album.progress) if album.progress else summary_text(counts))
