"""Remove shadows from photos. Importing this is instant: the engine loads on first use."""

from typing import TYPE_CHECKING, Any

from softshadow_plugin.core.errors import SoftShadowError

if TYPE_CHECKING:
    from softshadow_plugin.api import Result, remove_shadows

__all__ = ["Result", "SoftShadowError", "remove_shadows"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from softshadow_plugin import api

    return getattr(api, name)
