"""The app's own window: the editor, with files and albums."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QByteArray, QMimeData, Qt
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QImage, QKeySequence
from PyQt6.QtWidgets import QApplication, QMenu

from softshadow_gui.state.album import Album
from softshadow_gui.state.album_choices import RunChoices
from softshadow_gui.state.album_entry import Entry, list_photos
from softshadow_gui.state.exporter import Exporter
from softshadow_gui.state.photo_file import shown_name
from softshadow_gui.state.recovery import is_unnamed
from softshadow_gui.state.settings import SettingsFile
from softshadow_gui.state.workspace import Workspace
from softshadow_gui.widgets import dialogs
from softshadow_gui.widgets.album_bar import AlbumBar
from softshadow_gui.widgets.editor_window import EditorWindow
from softshadow_gui.widgets.exports import Exports
from softshadow_gui.widgets.files import Files
from softshadow_gui.widgets.help_menu import add_help_menu
from softshadow_gui.widgets.parts import action, action_button, literal, there
from softshadow_gui.widgets.welcome import Welcome
from softshadow_plugin.core.files.formats import PHOTO_EXTENSIONS
from softshadow_plugin.core.sidecar import SUFFIX
from softshadow_plugin.engine.runtime.process import NetworkProcess

Standard = QKeySequence.StandardKey


class MainWindow(EditorWindow):
    def __init__(self, settings: SettingsFile, process: NetworkProcess) -> None:
        super().__init__(settings, process)
        self.workspace = Workspace(self.model)
        self.files, self.exporter = Files(self, self.workspace), Exporter(self.workspace)
        self.exports, self.album_bar = Exports(self, self.files, self.exporter), AlbumBar(self, self.files)
        self._closing = False
        make, exports, album = partial(action, self), self.exports, self.album_bar
        self.open_photo = make("&Open a Photo…", self._choose_photo, Standard.Open, glyph="open", short="Open")
        self.open_folder = make("Open a &Folder…", self._choose_folder, "Ctrl+Shift+O", glyph="folder", short="Folder")
        self.open_sample = make("Try a Sa&mple", self._open_sample, tip="Open a rendered picture to practise on")
        self.save = make("&Save Corrections", self.files.save, Standard.Save, tip="Keep the corrections for later")
        self.close_photo = make("&Close", partial(self._when_free, self._empty), "Ctrl+W", Standard.Close)
        self.paste = make("&Paste a Photo", self._paste, Standard.Paste)
        leave = make("&Quit", self.close, "Ctrl+Q", Standard.Quit)
        self.recent = QMenu("Open &Recent", self)
        opening = [self.open_photo, self.open_folder, there(self.recent.menuAction()), self.open_sample]
        self.add_menu(
            "&File", opening, [self.save], [exports.flat, exports.layers, exports.mask], [self.close_photo, leave]
        )
        self.add_editor_menus([exports.copy, self.paste])
        steps = [album.previous, album.following, album.show_strip], [album.next_to_check, album.accept, album.keep]
        self.add_menu("&Album", *steps, [album.process, album.export, album.cancel])
        self.help_lane = add_help_menu(self)
        self._top = self.add_top_bar(
            [self.open_photo, self.open_folder], [action_button(self.save), action_button(exports.flat, "primary")]
        )
        self.welcome = Welcome(self.open_photo, self.open_folder, self.open_sample, self.open)
        self.pages.addWidget(self.welcome)
        self.body.addWidget(self.album_bar)
        self.setAcceptDrops(True)
        self.restoreGeometry(QByteArray.fromBase64(settings.now.geometry.encode()))
        self.workspace.changed.connect(self._refresh)
        self.exporter.lane.busy_changed.connect(self._close_if_asked)
        self._list_recent()
        self._refresh()
        self.files.offer_recovery()

    def open(self, *paths: Path) -> None:
        """A photo, or as an album a folder or several photos. A sidecar stands for its photo."""
        inputs = list(dict.fromkeys(Path(str(path.absolute()).removesuffix(SUFFIX)) for path in paths))

        if len(inputs) == 1 and not os.path.isdir(inputs[0]):  # noqa: PTH112 - Path.is_dir raises for a long name
            self._when_free(partial(self.files.open, inputs[0], partial(self._opened, inputs)))
        else:
            self._open_album([Path(os.path.normpath(path)) for path in inputs])

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        data = there(there(event).mimeData())
        if _local_paths(data) or data.hasImage():
            _accept_as_copy(there(event))

    def dropEvent(self, event: QDropEvent | None) -> None:
        if self._take(there(event).mimeData()):
            _accept_as_copy(there(event))

    def closeEvent(self, event: QCloseEvent | None) -> None:
        album = self.album_bar.album
        if not self.workspace.may_leave or (album is not None and album.progress):
            there(event).ignore()
            self._when_free(self.close)
        elif self.exporter.lane.busy:
            there(event).ignore()
            self._closing = True
        else:
            self.settings.change(geometry=self.saveGeometry().toBase64().data().decode())
            self.album_bar.set_album(None)
            self.workspace.close()
            for lane in (self.exporter.lane, self.help_lane):
                lane.close()
            super().closeEvent(event)

    def _open_album(self, inputs: list[Path]) -> None:
        choices = RunChoices.remembered(self.settings, inputs)

        def listed(entries: list[Entry]) -> None:
            self.workspace.show(None)
            self._opened(inputs, Album(inputs, entries, choices))

        self.workspace.reading.cancel()
        self.workspace.reading.run(
            lambda _: list_photos(inputs, Path(choices.output)), lambda found: self._when_free(partial(listed, found))
        )

    def _open_sample(self) -> None:
        self._when_free(partial(self.files.open_sample, self._opened))

    def _close_if_asked(self) -> None:
        """A close waits for an export, and is called off if that fails."""
        if self._closing and not self.exporter.lane.busy:
            self._closing = False
            if not self.exporter.last_failed:
                self.close()

    def _when_free(self, then: Callable[[], object]) -> None:
        """Once the photo and the album may be left."""
        album = self.album_bar.album
        if album is None or not album.progress:
            self.files.leave(then)
            return

        def stop() -> None:
            album.cancel()
            self.files.leave(then)

        detail = "Finished results are kept, and Process All will go on from there."
        dialogs.ask(self, "Stop processing the album?", detail, [("Stop", dialogs.Role.AcceptRole, stop)])

    def _opened(self, inputs: Sequence[Path] = (), album: Album | None = None) -> None:
        self._set_album(album)
        self.canvas.setFocus()
        if len(inputs) == 1 and not is_unnamed(inputs[0]):
            self.settings.remember(inputs[0])
            self._list_recent()

    def _set_album(self, album: Album | None) -> None:
        self.album_bar.set_album(album)
        self.exporter.originals = [] if album is None else [entry.path for entry in album.entries]
        self._refresh()

    def _empty(self) -> None:
        self.workspace.reading.cancel()
        self._set_album(None)
        self.workspace.show(None)

    def _choose_photo(self) -> None:
        patterns = " ".join(f"*{extension} *{extension.upper()}" for extension in sorted(PHOTO_EXTENSIONS))
        dialogs.choose_file(self, "Open a Photo", self.files.folder, f"Photos ({patterns})", self.open)

    def _choose_folder(self) -> None:
        dialogs.choose_folder(self, "Open a Folder", self.files.folder, self.open)

    def _paste(self) -> None:
        if not self._take(there(QApplication.clipboard()).mimeData()):
            self.banners.complain("There is no picture on the clipboard.")

    def _take(self, data: QMimeData | None) -> bool:
        if data and (paths := _local_paths(data)):
            self.open(*paths)
        elif data and isinstance(image := data.imageData(), QImage) and not image.isNull():
            self._when_free(partial(self.files.paste, image, self._opened))
        else:
            return False
        return True

    def _forget(self) -> None:
        self.settings.forget_paths()
        self._list_recent()

    def _list_recent(self) -> None:
        paths = self.settings.now.recent
        self.welcome.show_recent(paths)
        self.recent.clear()
        self.recent.setEnabled(bool(paths))
        for path in map(Path, paths):
            self.recent.addAction(literal(path.name), partial(self.open, path))
        self.recent.addSeparator()
        self.recent.addAction("Clear This List", self._forget)

    def _refresh(self) -> None:
        file = self.workspace.file
        editing = bool(file) or self.album_bar.album is not None
        self.pages.setCurrentWidget(self.editor if editing else self.welcome)
        self._top.setVisible(editing)
        self.panel.setEnabled(bool(file))
        self.save.setEnabled(bool(file))
        self.close_photo.setEnabled(editing)
        name = shown_name(file.path).replace("[*]", "[*][*]") if file else ""
        self.setWindowTitle(f"{name}[*] \N{EN DASH} SoftShadow" if file else "SoftShadow[*]")
        self.setWindowModified(self.workspace.unsaved)


def _local_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def _accept_as_copy(event: QDropEvent) -> None:
    """A file manager deletes what it believes was moved."""
    event.setDropAction(Qt.DropAction.CopyAction)
    event.accept()
