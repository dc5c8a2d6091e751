"""The sliders: the light for one shadow or for all, and the finish of the whole photo."""

from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QCheckBox, QWidget

from softshadow_gui.state.document import Change, Document
from softshadow_gui.widgets.parts import STRETCH, column, label, row, there
from softshadow_gui.widgets.slider import Slider


class Adjustments(QWidget):
    def __init__(self, whiten: QAction) -> None:
        super().__init__()
        self._document: Document | None = None
        self.light = {
            "strength": Slider("Strength", 0, 200, 100, "%", "How much light is put back."),
            "warmth": Slider("Warmth", -100, 100, 0, tip="Makes the relit area bluer or more amber."),
            "tint": Slider("Tint", -100, 100, 0, tip="Makes the relit area greener or more magenta."),
            "saturation": Slider("Saturation", -100, 100, 0, tip="Makes the relit area greyer or more vivid."),
        }
        self.finish = {
            "softness": Slider("Hide outline", 0, 100, 0, "%", "Hides a line that is left along the shadows' edges."),
            "calm": Slider("Calm noise", 0, 100, 0, "%", "Takes the relit area's grain down to the lit area's."),
        }
        self.sliders = self.light | self.finish
        for name, slider in self.sliders.items():
            slider.dragged.connect(partial(self._drag, name))
            slider.dropped.connect(partial(self._commit, name, False))
            slider.stepped.connect(partial(self._commit, name, True))
        self.whiten = QCheckBox("Whiten paper or backdrop")
        self.whiten.setToolTip(whiten.toolTip())
        self.whiten.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.whiten.clicked.connect(lambda: whiten.trigger())
        self._whose = label(role="quiet")
        light = column(row(label("Light", "heading"), STRETCH, self._whose), *self.light.values(), gap=3)
        finish = column(label("Finish", "heading"), *self.finish.values(), self.whiten, gap=3)
        self.setLayout(column(light, finish, gap=12))

    def set_document(self, document: Document | None) -> None:
        self._document = document
        if document:
            for signal in (document.committed, document.settled, document.pointed):
                signal.connect(self._refresh)
            self._refresh()

    def _refresh(self) -> None:
        edit, chosen = there(self._document).edit, there(self._document).chosen
        for name, slider in self.sliders.items():
            own = chosen if name in self.light else None
            slider.show_value(round(getattr(own or edit, name) * 100))
            slider.setEnabled(not own or own.on)
        self.whiten.setChecked(edit.whiten)
        if chosen:
            self._whose.setText(f"Shadow {chosen.id} only" if chosen.on else f"Shadow {chosen.id} is kept")
        else:
            self._whose.setText("All shadows")

    def _change(self, name: str, value: int) -> Change:
        setting: dict[str, Any] = {name: value / 100}
        if name in self.light and (chosen := there(self._document).chosen):
            return lambda edit: edit.with_shadow(chosen.id, **setting)
        return lambda edit: replace(edit, **setting)

    def _drag(self, name: str, value: int) -> None:
        if self._document:
            self._document.try_out(self._change(name, value))

    def _commit(self, name: str, merge: bool, value: int) -> None:
        if document := self._document:
            step = self.sliders[name].name.title()
            if name in self.light and document.chosen:
                step += f" of Shadow {document.chosen.id}"
            document.commit(step, self._change(name, value)(document.history.edit), merge)
