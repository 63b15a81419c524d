"""A robot sheepdog. The public Python surface is `Herder`, and the tasks that it takes."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shepherd_ros.herder import Drive, Gather, Herder, Pen, Shed

__all__ = ["Drive", "Gather", "Herder", "Pen", "Shed"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that each node and command loads only what it needs.
    if name in __all__:
        return getattr(importlib.import_module("shepherd_ros.herder"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
