"""Notices when looking a short way ahead has brought the robot to a stand.

Getting animals out of a corner, say, makes things worse before it makes them better.
"""

import math

from shepherd_ros.core.geometry import NO_POINTS, Array, distance

WAIT = 10.0  # s
_DAWDLING = 3.5  # m in that time
_GAIN = 0.7  # m for the average loose animal
_CLOSER = 0.75


class Insistence:
    def __init__(self) -> None:
        #: The share of the usual stand-off from which to work. Under 1, it goes straight there.
        self.share = 1.0
        self._since, self._place, self._way_home = -math.inf, NO_POINTS, math.inf

    def update(self, t: float, position: Array, way_home: float) -> None:
        if t - self._since < WAIT:
            return
        stalled = way_home > self._way_home - _GAIN
        if stalled and distance(position, self._place) < _DAWDLING:
            self.share *= _CLOSER
        else:
            self.share = 1.0
        self._since, self._place, self._way_home = t, position, way_home
