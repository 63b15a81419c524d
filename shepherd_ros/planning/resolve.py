"""Notices when two choices are so even that the robot goes to and fro, and sticks to one."""

import math
from collections import deque

from shepherd_ros.core.geometry import Array, distance

WINDOW = 16.0  # s
STRAIGHTNESS = 0.35  # net distance over distance walked, below which it is dithering
HOLD = 45.0  # s
_BUSY = 0.6  # m/s
_GAIN = 1.0  # m for the average loose animal
_ARRIVED = 3.0  # m


class Resolve:
    def __init__(self) -> None:
        self._trail: deque[tuple[float, Array, float, float]] = deque()
        self._walked = 0.0
        self._spot: Array | None = None
        self._until = -math.inf

    def spot(self, t: float, position: Array, way_home: float, wanted: Array) -> Array | None:
        """The spot to go to before thinking again, if it has been dithering."""
        if self._spot is not None:
            if t < self._until and distance(position, self._spot) > _ARRIVED:
                return self._spot
            self._spot = None
        trail = self._trail
        self._walked += distance(position, trail[-1][1]) if trail else 0.0
        trail.append((t, position, self._walked, way_home))
        while len(trail) > 1 and t - trail[1][0] >= WINDOW:
            trail.popleft()
        then, place, walked, way_then = trail[0]
        walked = self._walked - walked
        stalled = t - then >= WINDOW and way_home > way_then - _GAIN
        to_and_fro = walked > _BUSY * WINDOW and distance(position, place) < STRAIGHTNESS * walked
        if stalled and to_and_fro and distance(position, wanted) > 3 * _ARRIVED:
            self._spot, self._until = wanted, t + HOLD
            trail.clear()
        return self._spot
