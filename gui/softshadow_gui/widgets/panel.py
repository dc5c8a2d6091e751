"""The controls beside the photo."""

from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtCore import QSize, Qt, pyqtSignal
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QScrollArea, QWidget

from softshadow_gui.state.document import Document
from softshadow_gui.state.tools import SIZES, Brush, Prompt, Tool, Toolbox, prompts
from softshadow_gui.widgets.icons import icon
from softshadow_gui.widgets.marks import glyph_of
from softshadow_gui.widgets.parts import STRETCH, action_button, column, label, row
from softshadow_gui.widgets.slider import Slider
from softshadow_plugin.core.edit import Box

ADVICE = {
    Tool.REMOVE: ("Remove a shadow", "Click a shadow that is still there."),
    Tool.KEEP: ("Keep a shadow", "Click a shadow that should stay, or anything that was brightened by mistake."),
    Tool.BOX: ("Work inside a box", "Drag around a shadow. Everything outside your boxes stays as it was."),
    Tool.BRUSH: ("Brush a shadow away", "Paint over a shadow that clicks miss, right up to its edge."),
    Tool.ERASE: ("Erase the change", "Paint to bring the original back."),
    Tool.HAND: ("Move around", "Drag the photo. With any other tool, hold Space to do the same."),
}


class Panel(QScrollArea):
    prompt_chosen = pyqtSignal(object)

    def __init__(self, toolbox: Toolbox, delete: QAction, reset: QAction) -> None:
        super().__init__()
        self._toolbox = toolbox
        self._document: Document | None = None
        self._listed: list[Prompt] = []
        self._tool_name, self._advice = label(role="heading"), label(role="quiet", wrap=True)
        self._advice.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._advice.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.brush = {
            "size": Slider("Size", *SIZES, Brush.size, " px", "The brush's width on the screen. Press [ or ]."),
            "hardness": Slider("Hardness", 0, 100, 50, "%", "How sharp the brush's edge is."),
            "flow": Slider("Flow", 5, 100, 100, "%", "How much one stroke does."),
        }
        self.light = {
            "strength": Slider("Strength", 0, 100, 100, "%", "How much of the shadow goes."),
            "softness": Slider("Edge softness", 0, 100, 0, "%", "Blurs the edge of the relit area."),
            "warmth": Slider("Warmth", -100, 100, 0, tip="Makes the relit area bluer or more amber."),
            "tint": Slider("Tint", -100, 100, 0, tip="Makes the relit area greener or more magenta."),
        }
        for name, slider in self.brush.items():
            for signal in (slider.dragged, slider.dropped, slider.stepped):
                signal.connect(partial(self._set_brush, name))
        for name, slider in self.light.items():
            for how in ("dragged", "dropped", "stepped"):
                getattr(slider, how).connect(partial(self._set_light, name, how))
        self.prompts = QListWidget()
        self.prompts.setObjectName("plain")
        self.prompts.setAccessibleName("Clicks and boxes")
        self.prompts.setMinimumHeight(64)
        self.prompts.setIconSize(QSize(16, 16))
        self.prompts.setSizePolicy(self.prompts.sizePolicy().Policy.Ignored, self.prompts.sizePolicy().Policy.Ignored)
        self.prompts.itemSelectionChanged.connect(lambda: self.prompt_chosen.emit(self.chosen))
        self._summary, self._delete = label(role="quiet", wrap=True), action_button(delete, "link")
        footer = row(self._summary, self._delete)
        footer.setStretchFactor(self._summary, 1)
        layout = column(
            column(self._tool_name, self._advice, *self.brush.values(), 10),
            column(label("Light", "heading"), *self.light.values(), 10),
            row(label("Your corrections", "heading"), STRETCH, action_button(reset, "link")),
            self.prompts,
            footer,
            STRETCH,
            margin=14,
        )
        layout.setStretchFactor(self.prompts, 20)
        content = QWidget()
        content.setLayout(layout)
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedWidth(max(264, 17 * self.fontMetrics().height()))
        toolbox.changed.connect(self._show_tool)
        self._show_tool()

    @property
    def chosen(self) -> Prompt | None:
        rows = self.prompts.selectedIndexes()
        return self._listed[rows[0].row()] if rows else None

    def set_document(self, document: Document | None) -> None:
        self._document = document
        if document:
            document.committed.connect(self.show_edit)
            self.show_edit()

    def show_edit(self) -> None:
        if not self._document:
            return
        edit, (width, height) = self._document.edit, self._document.photo.size
        for name, slider in self.light.items():
            slider.show_value(round(getattr(edit, name) * 100))
        self.prompts.clearSelection()
        self.prompts.clear()
        self._listed = prompts(edit)
        for each in self._listed:
            if isinstance(each, Box):
                text = f"Box of {(each.right - each.left) * width:.0f} by {(each.bottom - each.top) * height:.0f}"
            else:
                text = f"{'Keep' if each.keep else 'Remove'} at {int(each.x * width)}, {int(each.y * height)}"
            QListWidgetItem(icon(glyph_of(each)), text, self.prompts)
        self.prompts.setMaximumHeight(max(len(self._listed) * (self.prompts.sizeHintForRow(0) + 1) + 6, 64))
        for widget in (self.prompts, self._delete):
            widget.setVisible(bool(self._listed))
        notes = [f"{count} brush stroke{'s' * (count > 1)}." for count in [len(edit.strokes)] if count]
        if edit.mask:
            notes.append("Working inside your selection.")
        self._summary.setText(" ".join(notes) or ("" if self._listed else "No clicks or brush strokes yet."))

    def _show_tool(self) -> None:
        tool, brush = self._toolbox.tool, self._toolbox.brush
        self._tool_name.setText(ADVICE[tool][0])
        self._advice.setText(ADVICE[tool][1])
        for name, slider in self.brush.items():
            slider.setVisible(tool.paints)
            slider.show_value(round(getattr(brush, name) * (1 if name == "size" else 100)))

    def _set_brush(self, name: str, value: int) -> None:
        change: dict[str, Any] = {name: value if name == "size" else value / 100}
        self._toolbox.set_brush(replace(self._toolbox.brush, **change))

    def _set_light(self, name: str, how: str, value: int) -> None:
        if self._document:
            change: dict[str, Any] = {name: value / 100}
            edit = replace(self._document.history.edit, **change)
            if how == "dragged":
                self._document.try_out(edit)
            else:
                self._document.commit(self.light[name].name.title(), edit, merge=how == "stepped")
