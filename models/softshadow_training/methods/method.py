"""What the trainer asks of a way of learning."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from torch import Tensor, nn

from softshadow_models.checkpoint import ModelInfo
from softshadow_models.contracts import ShadowModel
from softshadow_training.data.stream import Stream
from softshadow_training.recipe import Recipe


class Method(nn.Module, ABC):
    """It holds the model, and any networks that only training needs."""

    SAMPLES: ClassVar[type[Stream[Any]]]
    STAGES: ClassVar[tuple[str, ...]]
    """The names that a recipe's stages may have."""
    BETAS: ClassVar[tuple[float, float]] = (0.9, 0.999)
    """For plain Adam."""

    def __init__(self, model: ShadowModel, info: ModelInfo, recipe: Recipe) -> None:
        super().__init__()
        self.model, self.stage = model, ""

    @abstractmethod
    def forward(self, batch: Any) -> dict[str, Tensor]:
        """Losses, by the names that a recipe weighs them under. Weights that they do not reach stay as they are."""

    def enter(self, stage: str, resumed: bool) -> None:
        self.stage = stage

    def rate_name(self, weight_name: str) -> str:
        """Which of a recipe's rates a weight learns at."""
        if weight_name.startswith("model.remover."):
            return "remover"
        if "lora_" in weight_name:
            return "encoder"
        return "decoder" if ".sam." in weight_name else "head"

    def memory(self) -> dict[str, Any]:
        """All that resuming needs besides the model's weights."""
        return {}

    def recall(self, memory: dict[str, Any]) -> None:
        """Take back what `memory` gave."""
