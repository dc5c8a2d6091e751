"""Questions and notices. None blocks: each calls back, so that work in progress goes on behind it."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QKeySequence
from PyQt6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QMenu,
    QMessageBox,
    QPlainTextEdit,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from softshadow_gui.widgets.icons import icon
from softshadow_gui.widgets.parts import column, there

Role = QMessageBox.ButtonRole
Answer = tuple[str, Role, Callable[[], object]]
GESTURES = {
    "Pointer": (
        ("Zoom to the pointer", "Wheel, or pinch"),
        ("Move the photo", "Space+drag, middle drag, or two fingers"),
        ("Use the tool's partner", "Right button, or Alt"),
        ("Delete a click or box", "Click its pin"),
    ),
    "On the photo, without a mouse": (
        ("Move the pointer", "Arrows; faster with Shift"),
        ("Click; start or end a box or stroke", "Enter"),
        ("Abandon a box or stroke; choose all shadows", "Esc"),
    ),
}


def present(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def ask(parent: QWidget, question: str, detail: str, answers: Sequence[Answer]) -> None:
    """The first answer is the default unless it loses work, and Cancel is always offered."""
    box = QMessageBox(parent)
    box.setWindowTitle("SoftShadow")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{question}\n\n{detail}")
    buttons = [(there(box.addButton(text, role)), then) for text, role, then in answers]
    cancel = box.addButton("Cancel", Role.RejectRole)
    box.setDefaultButton(cancel if answers[0][1] == Role.DestructiveRole else buttons[0][0])
    box.finished.connect(lambda: [then() for each, then in buttons if each is box.clickedButton()])
    present(box)


def choose_file(parent: QWidget, title: str, start: Path, kinds: str, then: Callable[[Path], object]) -> None:
    dialog = QFileDialog(parent, title, str(start), f"{kinds};;All files (*)")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    _pick(dialog, then)


def choose_folder(parent: QWidget, title: str, start: Path, then: Callable[[Path], object]) -> None:
    dialog = QFileDialog(parent, title, str(start))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    _pick(dialog, then)


def choose_output(parent: QWidget, title: str, suggested: Path, kind: str, then: Callable[[Path], object]) -> None:
    """`kind` names the format that `suggested` has."""
    dialog = QFileDialog(parent, title, str(suggested.parent), f"{kind} (*{suggested.suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggested.suffix)
    dialog.selectFile(suggested.name)
    _pick(dialog, then)


def _pick(dialog: QFileDialog, then: Callable[[Path], object]) -> None:
    dialog.accepted.connect(lambda: then(Path(dialog.selectedFiles()[0])))
    present(dialog)
    # Where the system has no dialog of its own, Qt's has black arrows, which the dark theme would hide.
    for name, glyph in (("backButton", "back"), ("forwardButton", "forward"), ("toParentButton", "up")):
        if arrow := dialog.findChild(QToolButton, name):
            arrow.setIcon(icon(glyph))


def show_lines(parent: QWidget, title: str, lines: Sequence[str]) -> None:
    text = QPlainTextEdit()
    text.setPlainText("\n".join(lines))
    text.setReadOnly(True)
    text.setTabChangesFocus(True)
    _show(parent, title, text, (640, min(170 + 22 * len(lines), 520)))


def show_shortcuts(parent: QWidget, menus: Sequence[QMenu]) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    groups = {
        menu.title().replace("&", ""): tuple(
            (each.text().replace("&", "").rstrip("…"), each.shortcut().toString(native))
            for each in menu.actions()
            if not each.shortcut().isEmpty()
        )
        for menu in menus
    }
    tree = QTreeWidget()
    tree.setColumnCount(2)
    tree.setHeaderHidden(True)
    tree.setRootIsDecorated(False)
    for title, entries in (groups | GESTURES).items():
        heading = QTreeWidgetItem(tree, [title])
        font = heading.font(0)
        font.setBold(True)
        heading.setFont(0, font)
        heading.addChildren([QTreeWidgetItem(entry) for entry in entries])
    tree.expandAll()
    tree.resizeColumnToContents(0)
    tree.setColumnWidth(0, tree.columnWidth(0) + 24)
    _show(parent, "Keyboard Shortcuts", tree, (620, 640))


def _show(parent: QWidget, title: str, content: QWidget, size: tuple[int, int]) -> None:
    dialog, buttons = QDialog(parent), QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    dialog.setWindowTitle(title)
    content.setAccessibleName(title)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column(content, buttons, margin=14))
    dialog.resize(*size)
    present(dialog)
