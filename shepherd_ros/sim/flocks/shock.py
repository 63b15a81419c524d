"""A fright that is none of the robots' doing, laid over any flock model."""

import math

import numpy as np

from shepherd_ros.core.geometry import Array, centroid, directions
from shepherd_ros.sim.flocks.herd import FlockModel, Herd
from shepherd_ros.sim.flocks.sheep import ACCELERATION
from shepherd_ros.sim.flocks.survey import capped

BOLTING_SPEED = 3.0  # m/s
_BUNCHES = 5


class Shocked:
    """For a while the flock bursts outward in a few bunches."""

    def __init__(
        self, model: FlockModel, at: float, duration: float, rng: np.random.Generator
    ) -> None:
        self._model, self.reach, self._rng = model, model.reach, rng
        self._until, self._duration = at, duration
        self._courses: Array | None = None

    def steer(self, herd: Herd, threats: Array, dt: float) -> None:
        before = herd.velocities.copy()
        self._model.steer(herd, threats, dt)
        self._until -= dt
        if not -self._duration <= self._until < 0:
            return
        if self._courses is None:
            east, north = (herd.positions - centroid(herd.positions)).T
            turn, wedge = self._rng.uniform(0, math.tau), math.tau / _BUNCHES
            bunches = np.round((np.arctan2(north, east) - turn) / wedge)
            self._courses = turn + wedge * bunches + self._rng.normal(0, 0.12, len(herd))
        herd.headings[:] = self._courses
        change = BOLTING_SPEED * directions(self._courses) - before
        herd.velocities[:] = before + capped(change, ACCELERATION * dt)
