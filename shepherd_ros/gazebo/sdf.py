"""SDF as an element tree, so that whatever a user named stays text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np


def add(parent: Element, tag: str, /, **contents: Any) -> Element:
    """Keywords become children, and dictionaries nest. `name`, and `_x` for x, are attributes."""
    return _fill(SubElement(parent, tag), contents)


def _fill(element: Element, contents: Any) -> Element:
    if not isinstance(contents, dict):
        element.text = _text(contents)
        return element
    for key, value in contents.items():
        if key == "name" or key.startswith("_"):
            element.set(key.removeprefix("_"), _text(value))
        else:
            _fill(SubElement(element, key), value)
    return element


def _text(value: Any) -> str:
    if isinstance(value, tuple | list | np.ndarray):
        return " ".join(map(_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def plugin(parent: Element, library: str, system: str, **settings: Any) -> Element:
    filename, name = f"gz-sim-{library}-system", f"gz::sim::systems::{system}"
    return add(parent, "plugin", _filename=filename, name=name, **settings)


def paint(rgb: Sequence[float] | np.ndarray, texture: Path | None = None) -> dict[str, Any]:
    """A matt material, from a colour as a screen shows it (0 to 255)."""
    linear = [round((channel / 255) ** 2.2, 4) for channel in rgb]
    surface = {"metalness": 0, "roughness": 1} | ({"albedo_map": texture} if texture else {})
    return {"ambient": [*linear, 1], "diffuse": [*linear, 1], "pbr": {"metal": surface}}


def mesh(path: Path, scale: float = 1.0) -> dict[str, Any]:
    return {"mesh": {"uri": path, "scale": [scale] * 3}}


def inertial(mass: float, xx: float, yy: float, zz: float) -> dict[str, Any]:
    return {"mass": mass, "inertia": {"ixx": xx, "iyy": yy, "izz": zz}}
