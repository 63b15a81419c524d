"""What a shepherd can be asked to do. Each task owns its test of success."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shepherd_ros.core.errors import InputError
from shepherd_ros.core.geometry import Array, Walls, direction, norm
from shepherd_ros.core.schema import Angle, Length, Point


@dataclass(frozen=True, kw_only=True)
class Drive:
    """Bring every animal into a circle of open ground."""

    centre: Point
    radius: Length

    def holds(self, points: Array, margin: float = 0.0) -> Array:
        """Which points are home, by at least `margin`."""
        return norm(points - self.centre) <= self.radius - margin


@dataclass(frozen=True, kw_only=True)
class Pen:
    """Bring every animal into a walled rectangle.

    `size` is its depth and width. The mouth is in the middle of the side that looks along `facing`.
    """

    centre: Point
    size: tuple[Length, Length]
    mouth: Length
    facing: Angle = 0.0
    height: Length = 1.1

    def __post_init__(self) -> None:
        if self.mouth > self.size[1]:
            raise InputError(f"mouth: {self.mouth:g} m is wider than the pen ({self.size[1]:g} m)")

    @cached_property
    def axes(self) -> Array:
        """Rows: out of the mouth, and to the left of that."""
        return np.array([direction(self.facing), direction(self.facing + math.pi / 2)])

    @cached_property
    def outline(self) -> Array:
        """From one mouth post, round the back, to the other."""
        x, y, post = self.size[0] / 2, self.size[1] / 2, self.mouth / 2
        corners = np.array([(x, post), (x, y), (-x, y), (-x, -y), (x, -y), (x, -post)])
        return corners @ self.axes + self.centre

    @property
    def walls(self) -> Walls:
        return Walls.along(self.outline.tolist(), self.height)

    def in_front(self, distance: float) -> Array:
        """The point `distance` straight out from the middle of the mouth."""
        return self.axes[0] * (self.size[0] / 2 + distance) + self.centre

    def holds(self, points: Array, margin: float = 0.0) -> Array:
        """Which points are inside, and at least `margin` past the mouth."""
        local = (points - self.centre) @ self.axes.T
        depth_ok = np.abs(local[:, 0] + margin / 2) <= (self.size[0] - margin) / 2
        return depth_ok & (np.abs(local[:, 1]) <= self.size[1] / 2)


Task = Drive | Pen
