"""What each animal notices around it, for flock models that are written on whole arrays."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from shepherd_ros.core.geometry import Array, norm
from shepherd_ros.sim.compiled import kernel
from shepherd_ros.sim.flocks.herd import Herd
from shepherd_ros.sim.grid import build_grid, nearest

PERIOD = 0.2  # s between decisions


class Survey(NamedTuple):
    """One row an animal. Single values are columns, so that they scale the vectors."""

    #: Slant range to the nearest robot, and the unit vector away from the robots.
    gap: Array
    away: Array
    #: To the middle of its neighbours, and their mean velocity.
    toward: Array
    flow: Array
    #: Away from those within its personal space, the more the deeper they are in it.
    apart: Array


class SurveyingModel(ABC):
    """Its parameters are drawn at random, once for each flock."""

    reach: float
    neighbours, sight, space = 6, 25.0, 1.3

    def __init__(self, herd: Herd, rng: np.random.Generator) -> None:
        self._rng, self._count = rng, len(herd)
        self._start = herd.positions.copy()
        self._wanted = np.zeros_like(self._start)
        self._until_next = 0.0
        self._draw(rng)

    @abstractmethod
    def _draw(self, rng: np.random.Generator) -> None: ...

    @abstractmethod
    def _velocities(self, herd: Herd, around: Survey) -> Array: ...

    def steer(self, herd: Herd, threats: Array, dt: float) -> None:
        if self._until_next < dt / 2:
            self._until_next += PERIOD
            ranges = self.neighbours, self.sight, self.space
            around = Survey(*_survey(herd.positions, herd.velocities, threats, *ranges))
            wanted = self._wanted = self._velocities(herd, around)
            np.arctan2(wanted[:, 1], wanted[:, 0], out=herd.headings, where=norm(wanted) > 0.1)
        self._until_next -= dt
        herd.velocities[:] = self._wanted

    def _each(self, low: float, high: float) -> Array:
        return self._rng.uniform(low, high, (self._count, 1))

    def _noise(self, size: float) -> Array:
        return self._rng.normal(0, size, (self._count, 2))

    def _happens(self, rate: Array | float) -> Array:
        return self._rng.random((self._count, 1)) < rate * PERIOD

    def _eased(self, wanted: Array, lag: float, top_speed: float) -> Array:
        return capped(self._wanted + (wanted - self._wanted) * min(1.0, PERIOD / lag), top_speed)


def lengths(vectors: Array) -> Array:
    return norm(vectors)[:, None]


def capped(vectors: Array, limit: float) -> Array:
    return vectors * (limit / np.maximum(lengths(vectors), limit))


@kernel
def _survey(
    positions: Array, velocities: Array, threats: Array, neighbours: int, sight: float, space: float
) -> tuple[Array, Array, Array, Array, Array]:
    count = len(positions)
    grid, found = build_grid(positions, 3 * space), np.empty(count, np.int64)
    gap, vectors = np.full((count, 1), 1e6), np.zeros((4, count, 2))
    away, toward, flow, apart = vectors[0], vectors[1], vectors[2], vectors[3]
    for i in range(count):
        x = y = 0.0
        for k in range(len(threats)):
            east, north = positions[i, 0] - threats[k, 0], positions[i, 1] - threats[k, 1]
            slant = math.sqrt(east * east + north * north + threats[k, 2] ** 2) + 1e-6
            gap[i, 0], x, y = min(gap[i, 0], slant), x + east / slant**3, y + north / slant**3
        length = math.sqrt(x * x + y * y) + 1e-30
        away[i, 0], away[i, 1] = x / length, y / length
        seen = nearest(grid, positions, i, neighbours, sight, found)
        for j in found[:seen]:
            east, north = positions[j, 0] - positions[i, 0], positions[j, 1] - positions[i, 1]
            push = max(0.0, 1 / (math.sqrt(east * east + north * north) + 1e-9) - 1 / space)
            for axis, offset in enumerate((east, north)):
                toward[i, axis] += offset / seen
                flow[i, axis] += velocities[j, axis] / seen
                apart[i, axis] -= push * offset
    return gap, away, toward, flow, apart
