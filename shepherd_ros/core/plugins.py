"""Users' own tactics and flock models, found through their packages' entry points."""

import functools
from importlib import metadata
from typing import Any

from shepherd_ros.core.errors import InputError

TACTICS, FLOCKS = "shepherd_ros.tactics", "shepherd_ros.flocks"


@functools.cache
def installed(group: str) -> dict[str, metadata.EntryPoint]:
    return {entry.name: entry for entry in metadata.entry_points(group=group)}


def load(group: str, name: str) -> Any:
    entry = installed(group)[name]
    try:
        return entry.load()
    except Exception as error:
        raise InputError(f"the plug-in {name!r} ({entry.value}) does not load: {error!r}") from None
