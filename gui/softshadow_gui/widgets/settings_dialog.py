"""The settings."""

from collections.abc import Mapping
from pathlib import Path

from PyQt6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QWidget

from softshadow_gui.state.settings import Settings
from softshadow_gui.widgets.dialogs import choose_file
from softshadow_gui.widgets.parts import column, label
from softshadow_models.checkpoint import SHIPPED

THEMES = {"system": "Same as the system", "light": "Light", "dark": "Dark"}
DEVICES = {"auto": "Automatic", "cpu": "Processor", "cuda": "NVIDIA graphics card", "mps": "Apple silicon graphics"}


class Choice(QComboBox):
    """One of some named values or, if `files` describes them, a file."""

    def __init__(self, names: Mapping[str, str], value: str, files: str = "") -> None:
        super().__init__()
        self._files = files
        for each, name in names.items():
            self.addItem(name, each)
        if files:
            self.addItem("Choose a file…")
        self._select(value)
        self.activated.connect(self._picked)

    def _select(self, value: str) -> None:
        if self.findData(value) < 0 and self._files:
            self.insertItem(self.count() - 1, Path(value).name, value)
        self.setCurrentIndex(max(self.findData(value), 0))
        self.value: str = self.currentData()

    def _picked(self) -> None:
        if self.currentData() is None:
            choose_file(self, "Choose a File", Path.home(), self._files, lambda path: self._select(str(path)))
        self._select(self.value if self.currentData() is None else self.currentData())


class SettingsDialog(QDialog):
    def __init__(self, parent: QWidget, settings: Settings) -> None:
        super().__init__(parent)
        self.setWindowTitle("Settings")
        models = {name: name.capitalize() for name in SHIPPED}
        self.choices = {
            "theme": Choice(THEMES, settings.theme),
            "display_profile": Choice({"": "sRGB"}, settings.display_profile, "Colour profiles (*.icc *.icm)"),
            "model": Choice(models, settings.model, "SoftShadow models (*.safetensors)"),
            "device": Choice(DEVICES, settings.device),
        }
        form = QFormLayout()
        form.setSpacing(10)
        for name, choice in zip(
            ("&Theme", "Display &profile", "&Model", "&Run on"), self.choices.values(), strict=True
        ):
            choice.setAccessibleName(name.replace("&", ""))
            form.addRow(name, choice)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        advice = "Choose a display profile only if your system does not already match colours to your screen."
        self.setLayout(column(form, label(advice, "quiet", wrap=True), buttons, margin=18, gap=14))
        self.setMinimumWidth(420)

    @property
    def values(self) -> dict[str, str]:
        return {name: choice.value for name, choice in self.choices.items()}
