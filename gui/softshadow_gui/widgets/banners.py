"""Messages across the top of the window, which leave the user free to go on."""

from collections.abc import Callable, Mapping
from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QProgressBar, QWidget

from softshadow_gui.state.model import Model
from softshadow_gui.widgets.parts import button, column, label, row, there

Choices = Mapping[str, Callable[[], object]]


class Banner(QFrame):
    def __init__(self, text: str, role: str, choices: Choices, close: Callable[[], object]) -> None:
        super().__init__()
        self.setProperty("role", role)
        self.setAccessibleName(text)
        self.text = label(text, wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setMinimumWidth(1)  # or a long path would widen the window
        self.progress = QProgressBar(self)
        self.progress.setTextVisible(False)
        self.progress.setFixedWidth(220)
        self.progress.setAccessibleName("Progress")
        self.progress.hide()

        def choose(choice: Callable[[], object]) -> None:
            close()
            choice()

        self.buttons = {name: button(name, partial(choose, choice)) for name, choice in choices.items()}
        layout = row(6, self.text, self.progress, *self.buttons.values(), margin=8)
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)


class Banners(QWidget):
    """One banner a topic: a new one replaces the last."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: dict[str, Banner] = {}
        self.setLayout(column(gap=1))
        self.setSizePolicy(self.sizePolicy().Policy.Preferred, self.sizePolicy().Policy.Maximum)

    def tell(self, topic: str, text: str, choices: Choices | None = None, role: str = "notice") -> Banner:
        self.clear(topic)
        banner = Banner(text, role, choices or {"Dismiss": lambda: None}, partial(self.clear, topic))
        self.shown[topic] = banner
        there(self.layout()).addWidget(banner)
        return banner

    def complain(self, text: str, choices: Choices | None = None, topic: str = "trouble") -> None:
        self.tell(topic, text, {**(choices or {}), "Dismiss": lambda: None}, "trouble")

    def clear(self, *topics: str) -> None:
        for topic in topics:
            if banner := self.shown.pop(topic, None):
                banner.hide()
                banner.deleteLater()


def follow_model(banners: Banners, model: Model, open_settings: Callable[[], object]) -> None:
    """Show the first run's download, and any failure of the model, with the way on."""

    def retry() -> None:
        model.restart()
        progress("Starting the model", 0, 0)

    def stopped(reason: str) -> None:
        def settings() -> None:
            stopped(reason)
            open_settings()

        banners.tell(
            "model", f"The model is not running: {reason}", {"Try Again": retry, "Settings…": settings}, "trouble"
        )

    def cancel() -> None:
        model.stop("")
        banners.tell("model", "Shadows can be removed once the model is ready. It was paused.", {"Resume": retry})

    def progress(step: str, done: int, total: int) -> None:
        banner = banners.shown.get("model")
        if not banner or "Cancel" not in banner.buttons:
            banner = banners.tell("model", step, {"Cancel": cancel})
            banner.progress.show()
        measure = (
            f": {done / 1e6:.0f} of {total / 1e6:.0f} MB. This happens once, and your photos stay on this computer."
        )
        banner.text.setText(step + (measure if total else "…"))
        banner.progress.setRange(0, 1000 if total else 0)
        banner.progress.setValue(1000 * done // max(total, 1))

    model.progressed.connect(progress)
    model.stopped.connect(stopped)
    model.ready.connect(lambda: banners.clear("model"))
    model.warned.connect(lambda warning: banners.tell("device", f"SoftShadow {warning}."))
