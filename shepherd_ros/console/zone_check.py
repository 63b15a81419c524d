"""What the operator's no-go zones keep a robot from."""

import numpy as np

from shepherd_ros.core.geometry import Array, Region, centroid, distance
from shepherd_ros.core.mission import Mission
from shepherd_ros.core.reach import Reach
from shepherd_ros.core.tasks import Drive, Goal
from shepherd_ros.scenario.feasibility import FELT_FROM

_STRIDE, _MOST_STRIDES = 4.0, 100  # m


class ZoneCheck:
    def __init__(self, mission: Mission, zones: int, place: Array) -> None:
        """The last `zones` of the mission's are the operator's. `place` is a robot's."""
        self._mission, self._zones = mission, [Region(z) for z in mission.paddock.no_go[-zones:]]
        self._reach = Reach(mission.own_site.limits, mission.safety.fence_distance, place)

    def warning(self, animals: Array, waypoints_passed: int) -> str:
        task = self._mission.task
        loose = animals[~task.holds(animals)] if isinstance(task, Goal) else animals
        if len(loose) and (gap := self._reach.gap_to(loose[:: 1 + len(loose) // 100])) > FELT_FROM:
            return f"a no-go zone keeps it {gap:.0f} m from the animals"
        if not isinstance(task, Goal):
            return ""
        home = np.array([task.centre])
        for number, zone in enumerate(self._zones, 1):
            if zone.contains(home)[0]:
                return f"zone {number} covers the goal, so it may not get them there"
        if (gap := self._reach.gap_to(home)) > FELT_FROM:
            return f"a no-go zone keeps it {gap:.0f} m from the goal"
        if not len(loose):
            return ""
        via = task.via[waypoints_passed:] if isinstance(task, Drive) else ()
        start, end = centroid(loose), np.array(via[0] if via else task.centre)
        way = np.linspace(start, end, min(_MOST_STRIDES, 2 + int(distance(start, end) / _STRIDE)))
        for number, zone in enumerate(self._zones, 1):
            if zone.contains(way).any():
                return (
                    f"zone {number} is between the flock and the goal, and it cannot follow them in"
                )
        return ""
