"""A second Krita plug-in, which does what a user would."""

import time
from pathlib import Path

from krita import Krita, Selection
from PyQt5.QtCore import QByteArray, QTimer
from PyQt5.QtWidgets import QApplication, QMessageBox, QProgressDialog

from .driver import answer

krita = Krita.instance()


def settle(seconds=0.15):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        QApplication.processEvents()
        time.sleep(0.005)
    if krita.activeDocument():
        krita.activeDocument().waitForDone()


def document():
    return krita.activeDocument()


def nodes(parent=None):
    for node in (parent or document().rootNode()).childNodes():
        if node.type() == "grouplayer":
            yield from nodes(node)
        elif node.type() == "paintlayer":
            yield node


def load(path):
    if document():
        document().setModified(False)
        document().close()
    settle()
    krita.setBatchmode(True)
    opened = krita.openDocument(path)
    krita.setBatchmode(False)
    krita.activeWindow().addView(opened)
    settle()


def save(stem):
    document().setBatchmode(True)
    document().saveAs(stem + ".kra")
    return stem + ".kra"


def trigger(entry):
    """Returns the message that the user gets, if any."""
    (action,) = [item for item in filter_menu().actions() if item.objectName() == f"softshadow_{entry}"]
    action.trigger()
    settle()
    for box in QApplication.topLevelWidgets():
        if isinstance(box, QMessageBox) and box.isVisible():
            text = box.text()
            box.accept()
            return text
    return None


def store(index, text):
    name = "softshadow-" + list(nodes())[index].uniqueId().toString().strip("{}")
    document().setAnnotation(name, "SoftShadow edit", QByteArray(text.encode()))


def stored():
    """The text of each edit in the document."""
    names = (name for name in document().annotationTypes() if name.startswith("softshadow-"))
    return [bytes(document().annotation(name)).decode() for name in names]


def filter_menu():
    return next(item for item in krita.activeWindow().qwindow().menuBar().actions() if item.text() == "Filte&r").menu()


def trigger_and_cancel(entry):
    """The timer fires only if Krita keeps handling events while it waits."""

    def cancel():
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QProgressDialog) and "Apply" in dialog.labelText():
            dialog.cancel()

    timer = QTimer(interval=50, timeout=cancel)
    timer.start()
    return trigger(entry)


def composite(path):
    document().refreshProjection()
    settle(0)
    width, height, depth = document().width(), document().height(), document().colorDepth()
    Path(path).write_bytes(bytes(document().pixelData(0, 0, width, height)))
    order = [0, 1] if document().colorModel() == "GRAYA" else [2, 1, 0, 3] if depth[0] == "U" else [0, 1, 2, 3]
    return [height, width, len(order)], {"U8": "u1", "U16": "u2", "F16": "f2", "F32": "f4"}[depth], order


def layers():
    settle(0.05)
    return [
        {"dodge": node.blendingMode() == "dodge", "opacity": node.opacity() / 255, "mask": bool(node.childNodes())}
        for node in nodes()
    ]


def activate(index):
    document().setActiveNode(list(nodes())[index])
    settle()


def set_opacity(index, opacity):
    list(nodes())[index].setOpacity(round(255 * opacity))
    document().refreshProjection()


def paint_mask(index, x, y, width, height):
    list(nodes())[index].childNodes()[0].setPixelData(bytes(width * height), x, y, width, height)


def select(*area):
    selection = Selection()
    selection.select(*area, 255)
    document().setSelection(selection)
    settle()


def deselect():
    krita.action("deselect").trigger()
    settle()


def convert(kind):
    space = {
        "unsupported": ("CMYKA", "U8", ""),
        "linear half": ("RGBA", "F16", "sRGB-elle-V2-g10.icc"),
        "linear float": ("RGBA", "F32", "sRGB-elle-V2-g10.icc"),
    }[kind]
    assert document().setColorSpace(*space)
    settle()


def widen_canvas(left, top, width, height):
    document().resizeImage(-left, -top, width, height)
    settle()


def add_black_patch(x, y, width, height):
    patch = document().createNode("patch", "paintlayer")
    patch.setPixelData(b"\0\0\0\xff" * width * height, x, y, width, height)
    document().rootNode().addChildNode(patch, None)
    settle()


def undo(name="edit_undo"):
    krita.action(name).trigger()
    settle()


def redo():
    undo("edit_redo")


def host_seconds():
    """For the benchmark: reading the pixels, and adding a Dodge layer of that size."""
    width, height, start = document().width(), document().height(), time.perf_counter()
    layer = document().createNode("bare", "paintlayer")
    layer.setBlendingMode("dodge")
    for top in range(0, height, 128):
        strip = 0, top, width, min(128, height - top)
        layer.setPixelData(document().pixelData(*strip), *strip)
    document().rootNode().addChildNode(layer, None)
    document().waitForDone()
    seconds = time.perf_counter() - start
    undo()
    return seconds


def entry_seconds():
    start = time.perf_counter()
    krita.action("softshadow_remove").trigger()
    document().waitForDone()
    seconds = time.perf_counter() - start
    assert any(layer["dodge"] for layer in layers())
    undo()
    return seconds


_timer = QTimer(interval=10, timeout=lambda: krita.activeWindow() and answer(globals()))
_timer.start()
