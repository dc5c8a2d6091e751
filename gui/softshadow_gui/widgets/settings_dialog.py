"""The settings."""

from PyQt6.QtWidgets import QDialog, QWidget

from softshadow_gui.state.settings import Settings
from softshadow_gui.widgets.fields import Choice, confirming, form
from softshadow_gui.widgets.parts import column, label
from softshadow_models.checkpoint import SHIPPED

THEMES = {"system": "Same as the system", "light": "Light", "dark": "Dark"}
DEVICES = {"auto": "Automatic", "cpu": "Processor", "cuda": "NVIDIA graphics card", "mps": "Apple silicon graphics"}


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
        rows = dict(zip(("&Theme", "Display &profile", "&Model", "&Run on"), self.choices.values(), strict=True))
        buttons, _ = confirming(self, "OK")
        advice = "Choose a display profile only if your system does not already match colours to your screen."
        self.setLayout(column(form(rows), label(advice, "quiet", wrap=True), buttons, margin=18, gap=14))
        self.setMinimumWidth(420)

    @property
    def values(self) -> dict[str, str]:
        return {name: choice.value for name, choice in self.choices.items()}
