"""The editor: all that the app's own window and a host's window have in common."""

import gc
import sys
from collections.abc import Sequence
from functools import partial

from PyQt6.QtCore import QEvent, QEventLoop, QSize, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QAction, QCloseEvent, QKeySequence
from PyQt6.QtWidgets import QApplication, QFrame, QGridLayout, QMainWindow, QMenu, QSizePolicy, QStackedWidget, QWidget

from softshadow_gui.state.display import display_space
from softshadow_gui.state.document import Document
from softshadow_gui.state.lane import sentence
from softshadow_gui.state.model import Model
from softshadow_gui.state.settings import SettingsFile
from softshadow_gui.state.tools import Toolbox
from softshadow_gui.widgets import dialogs
from softshadow_gui.widgets.banners import Banners, follow_model
from softshadow_gui.widgets.canvas import Canvas
from softshadow_gui.widgets.commands import Commands
from softshadow_gui.widgets.icons import app_icon, recolour_icons
from softshadow_gui.widgets.notice import Notice
from softshadow_gui.widgets.panel import Panel
from softshadow_gui.widgets.parts import STRETCH, action, column, fill_menu, frame, row, there, tool_button
from softshadow_gui.widgets.settings_dialog import SettingsDialog
from softshadow_gui.widgets.status import StatusBar
from softshadow_gui.widgets.theme import apply_theme
from softshadow_plugin.core.errors import SoftShadowError
from softshadow_plugin.engine.runtime.process import NetworkProcess

Style = Qt.ToolButtonStyle
TOOLS_ACROSS = 2


class EditorWindow(QMainWindow):
    closed = pyqtSignal()

    def __init__(self, settings: SettingsFile, process: NetworkProcess) -> None:
        apply_theme(settings.now.theme)
        super().__init__()
        self.settings, self.model = settings, Model(settings, process)
        self.document: Document | None = None
        self.canvas, self.banners, self.pages = Canvas(Toolbox()), Banners(), QStackedWidget()
        self.commands = Commands(self, self.canvas)
        self.panel, self.notice = Panel(self.canvas, self.commands), Notice(self.canvas)
        self.status = StatusBar(self.canvas, self.commands, self.model)
        self.open_settings = action(self, "Se&ttings…", self._open_settings, "Ctrl+,")
        self.open_settings.setMenuRole(QAction.MenuRole.PreferencesRole)
        self.shortcuts = action(
            self, "&Keyboard Shortcuts", self._list_shortcuts, "F1", QKeySequence.StandardKey.HelpContents, "?"
        )
        self.menus: list[QMenu] = []
        self.editor = QWidget()
        self.editor.setLayout(row(self._tool_rail(), self.canvas, self.panel, gap=0))
        self.canvas.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.pages.addWidget(self.editor)
        self.body = column(self.banners, self.pages, gap=0)
        self.body.setStretchFactor(self.pages, 1)
        self.setCentralWidget(QWidget())
        there(self.centralWidget()).setLayout(self.body)
        self.setStatusBar(self.status)
        self.setWindowIcon(app_icon())
        self.resize(QSize(1280, 840).boundedTo(there(self.screen()).availableSize() * 0.92))
        follow_model(self.banners, self.model, self._open_settings)
        there(QApplication.styleHints()).colorSchemeChanged.connect(self._follow_system)
        self._use_display_profile()
        if settings.refusal:
            self.banners.tell("settings", settings.refusal)

    def run(self) -> None:
        """Show the window until it is closed."""
        loop, hook = QEventLoop(), sys.excepthook
        self.closed.connect(loop.quit)
        # Without a hook, PyQt aborts on any error in a slot, and the window's work goes with it.
        sys.excepthook = lambda _, error, __: self.banners.complain(sentence(error))
        gc.freeze()  # a collection then skips every module, and is too short to feel
        try:
            self.show()
            loop.exec()
        finally:
            sys.excepthook = hook
            gc.unfreeze()
            # A host's engine goes on with no event loop, which would leave the window in memory or on the screen.
            self.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            QApplication.processEvents()

    def set_document(self, document: Document | None) -> None:
        """Its owner closes the previous one."""
        self.document = document
        for part in (self.canvas, self.panel, self.notice, self.status):
            part.set_document(document)
        self.commands.refresh()
        if document:
            document.committed.connect(self.commands.refresh)
            document.settled.connect(self.commands.refresh)
            document.failed.connect(lambda why: self.banners.complain(why, {"Try Again": document.retry}, "engine"))
            document.relit.connect(lambda: self.banners.clear("engine"))
            self.pages.setCurrentWidget(self.editor)

    def add_menu(self, title: str, *groups: Sequence[QAction]) -> QMenu:
        self.menus.append(fill_menu(there(there(self.menuBar()).addMenu(title)), *groups))
        return self.menus[-1]

    def add_editor_menus(self, clipboard: Sequence[QAction] = ()) -> None:
        commands = self.commands
        edits = (
            [commands.undo, commands.redo],
            clipboard,
            [commands.delete, commands.reset, commands.recompute],
            [self.open_settings],
        )
        self.add_menu("&Edit", *filter(None, edits))
        self.add_menu("&Tools", list(commands.tools.values()), commands.sizes, [commands.whiten])
        views = list(commands.views.values())
        self.add_menu("&View", views, [commands.original, *commands.wipes, commands.pins], commands.zooms)

    def add_top_bar(self, before: Sequence[QAction], after: Sequence[QWidget]) -> QFrame:
        """Not a `QToolBar`, which would fold Export away first in a narrow window."""
        commands, named = self.commands, partial(tool_button, style=Style.ToolButtonTextBesideIcon)
        start = row(*map(named, before), tool_button(commands.undo), tool_button(commands.redo), gap=3)
        views, original = row(*map(named, commands.views.values()), gap=3), named(commands.original_button)
        original.pressed.connect(partial(self.canvas.peek, True))
        original.released.connect(partial(self.canvas.peek, False))
        bar = frame("top", row(start, STRETCH, views, 8, original, STRETCH, *after, margin=7))
        self.body.insertWidget(0, bar)
        return bar

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self.set_document(None)
        self.model.close()
        self.closed.emit()

    def _tool_rail(self) -> QFrame:
        grid = QGridLayout()
        grid.setSpacing(2)
        for index, tool in enumerate(self.commands.tools.values()):
            each = tool_button(tool, Style.ToolButtonTextUnderIcon)
            each.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Fixed)
            grid.addWidget(each, *divmod(index, TOOLS_ACROSS))
        return frame("tools", column(grid, STRETCH, margin=5))

    def _list_shortcuts(self) -> None:
        dialogs.show_shortcuts(self, self.menus)

    def _open_settings(self) -> None:
        dialog = SettingsDialog(self, self.settings.now)
        dialog.accepted.connect(lambda: self._change_settings(dialog.values))
        dialogs.present(dialog)

    def _change_settings(self, values: dict[str, str]) -> None:
        before = self.settings.now
        self.settings.change(**values)
        self._use_theme()
        self._use_display_profile()
        if (before.model, before.device) != (self.settings.now.model, self.settings.now.device):
            self.banners.clear("model", "device")
            self.model.restart()

    def _follow_system(self) -> None:
        if self.settings.now.theme == "system":
            QTimer.singleShot(0, self._use_theme)

    def _use_theme(self) -> None:
        apply_theme(self.settings.now.theme)
        recolour_icons(self)
        self.panel.corrections.refresh()

    def _use_display_profile(self) -> None:
        try:
            self.canvas.set_display(display_space(self.settings.now.display_profile))
        except SoftShadowError as error:
            self.banners.complain(str(error), {"Settings…": self._open_settings})
