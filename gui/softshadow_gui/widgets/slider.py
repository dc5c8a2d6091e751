"""A slider with its name and value."""

from PyQt6.QtCore import QEvent, QObject, Qt, pyqtSignal
from PyQt6.QtWidgets import QSlider, QWidget

from softshadow_gui.widgets.parts import label, row, there

LONGEST_NAME, LONGEST_READING = "Hide outline ", "400 px"


class Slider(QWidget):
    dragged = pyqtSignal(int)
    dropped = pyqtSignal(int)
    stepped = pyqtSignal(int)
    """Moved by a key, the wheel or a click beside the handle."""

    def __init__(self, name: str, low: int, high: int, default: int, unit: str = "", tip: str = "") -> None:
        super().__init__()
        self.name, self.default = name, default
        self._form = "{:+d}" if low < 0 else "{:d}" + unit
        self._reading = label(role="quiet")
        self.bar = QSlider(Qt.Orientation.Horizontal)
        self.bar.setObjectName(name.lower())
        self.bar.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.bar.setProperty("role", "" if low < 0 else "filled")
        self.bar.setAccessibleName(name)
        self.bar.setAccessibleDescription(tip)
        self.bar.setRange(low, high)
        self.bar.installEventFilter(self)
        self.setToolTip(f"{tip} Double-click to reset.")
        title, metrics = label(name), self.fontMetrics()
        title.setFixedWidth(metrics.horizontalAdvance(LONGEST_NAME))
        self._reading.setFixedWidth(metrics.horizontalAdvance(LONGEST_READING))
        self._reading.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(row(title, self.bar, self._reading, gap=4))
        self.show_value(default)
        self.bar.valueChanged.connect(self._moved)
        self.bar.sliderReleased.connect(lambda: self.dropped.emit(self.bar.value()))

    def show_value(self, value: int) -> None:
        self.bar.blockSignals(True)
        self.bar.setValue(value)
        self.bar.blockSignals(False)
        self._reading.setText(self._form.format(value).replace("+0", "0"))

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if there(event).type() == QEvent.Type.Wheel and not self.bar.hasFocus():
            there(event).ignore()  # the wheel scrolls the panel, and changes only a slider that was clicked
            return True
        if there(event).type() != QEvent.Type.MouseButtonDblClick:
            return False
        self.show_value(self.default)
        self.dropped.emit(self.default)
        return True

    def _moved(self, value: int) -> None:
        self.show_value(value)
        (self.dragged if self.bar.isSliderDown() else self.stepped).emit(value)
