"""What Strömbom's and Jadhav's models share: a new heading each second, and a step of one metre."""

import math
from abc import ABC, abstractmethod

import numpy as np

from shepherd_ros.core.geometry import Array, norm
from shepherd_ros.sim.compiled import kernel
from shepherd_ros.sim.flocks.herd import Herd
from shepherd_ros.sim.grid import Grid, within

PERIOD = 1.0  # s
REPULSION_RANGE = 2.0  # m
INERTIA = 0.5
REPULSION = 2.0
NOISE = 0.3


class StepwiseModel(ABC):
    def __init__(self, count: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._steps = np.zeros((count, 2))
        self._until_next = 0.0

    @abstractmethod
    def _next_steps(self, positions: Array, threats: Array) -> Array:
        """Each animal's unit heading, or zero if it stands."""

    def steer(self, herd: Herd, threats: Array, dt: float) -> None:
        if self._until_next < dt / 2:
            self._until_next += PERIOD
            self._steps = self._next_steps(herd.positions, threats)
            moving = norm(self._steps) > 0
            np.arctan2(self._steps[:, 1], self._steps[:, 0], out=herd.headings, where=moving)
        self._until_next -= dt
        herd.velocities[:] = self._steps / PERIOD


@kernel
def normalised(x: float, y: float) -> tuple[float, float]:
    length = math.sqrt(x * x + y * y)
    return (x / length, y / length) if length > 0 else (0.0, 0.0)


@kernel
def crowding(grid: Grid, positions: Array, i: int, found: Array) -> tuple[bool, float, float]:
    """Whether any neighbour is too close, and the direction away from those that are."""
    count = within(grid, positions, i, REPULSION_RANGE, found)
    x = y = 0.0
    for j in found[:count]:
        east, north = normalised(
            positions[i, 0] - positions[j, 0], positions[i, 1] - positions[j, 1]
        )
        x, y = x + east, y + north
    x, y = normalised(x, y)
    return count > 0, x, y


@kernel
def fright(positions: Array, i: int, threats: Array, reach: float) -> tuple[bool, float, float]:
    """Whether any shepherd is within `reach`, and the direction away from those that are."""
    alarmed, x, y = False, 0.0, 0.0
    for k in range(len(threats)):
        east, north = positions[i, 0] - threats[k, 0], positions[i, 1] - threats[k, 1]
        if east * east + north * north + threats[k, 2] ** 2 < reach * reach:
            east, north = normalised(east, north)
            alarmed, x, y = True, x + east, y + north
    x, y = normalised(x, y)
    return alarmed, x, y
