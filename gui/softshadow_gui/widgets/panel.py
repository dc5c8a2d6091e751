"""The controls beside the photo."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QScrollArea, QWidget

from softshadow_gui.state.document import Document
from softshadow_gui.widgets.adjustments import Adjustments
from softshadow_gui.widgets.canvas import Canvas
from softshadow_gui.widgets.commands import Commands
from softshadow_gui.widgets.corrections import Corrections
from softshadow_gui.widgets.parts import STRETCH, action_button, column, label, row
from softshadow_gui.widgets.shadow_list import ShadowList
from softshadow_gui.widgets.tool_options import ToolOptions


class Panel(QScrollArea):
    def __init__(self, canvas: Canvas, commands: Commands) -> None:
        super().__init__()
        self._document: Document | None = None
        self.tool, self.shadows, self.adjustments = (
            ToolOptions(canvas.toolbox),
            ShadowList(),
            Adjustments(commands.whiten),
        )
        self.corrections = Corrections(commands.delete, commands.reset)
        self._no_shadows = label("None found.", "quiet")
        other = row(label("Found by another model.", "quiet"), STRETCH, action_button(commands.recompute, "link"))
        self.other_model = QWidget()
        self.other_model.setLayout(other)
        shadows = column(label("Shadows", "heading"), self.other_model, self._no_shadows, self.shadows, gap=5)
        content = QWidget()
        content.setLayout(column(self.tool, shadows, self.adjustments, self.corrections, STRETCH, margin=12, gap=12))
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedWidth(max(304, 19 * self.fontMetrics().height()))
        self.shadows.pointed.connect(canvas.outline)
        self.corrections.chose.connect(canvas.choose)
        self.corrections.chose.connect(commands.refresh)
        self.set_document(None)

    def set_document(self, document: Document | None) -> None:
        self._document = document
        for part in (self.tool, self.shadows, self.adjustments, self.corrections):
            part.set_document(document)
        if document:
            document.committed.connect(self._refresh)
            document.settled.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        document = self._document
        self.other_model.setVisible(bool(document and document.by_another_model))
        self._no_shadows.setVisible(self.shadows.isHidden())
        self._no_shadows.setText("None found." if document and document.outcome else "None yet.")
