"""One robot's planner: searches for the animals, has a tactic work them, and then holds them."""

import math
from collections.abc import Callable

import numpy as np

from shepherd_ros.core.geometry import NO_POINTS, Array, centroid, directions, distance, norm, unit
from shepherd_ros.core.paddock import Site
from shepherd_ros.core.tasks import Pen, Task
from shepherd_ros.core.values import Plan, Scene
from shepherd_ros.planning.approach import Approach
from shepherd_ros.planning.search import Search
from shepherd_ros.planning.tactic import Job, Shepherd, Situation, Tactic

_SETTLING_TIME = 20.0  # s at the mouth before leaving to look for more
_GUARD_DISTANCE = 9.0  # m in front of the mouth
_WIDE_BERTH = 18.0  # m from animals that are to be left alone
_STANDING_BY = 28.0  # m
_HOME_MARGIN = 0.5  # m
_OPEN_GROUND = 150.0  # m to search each way from the goal, where there is no boundary
_NEARBY = 20.0 * directions(np.linspace(0, math.tau, 12, endpoint=False))


class Planner:
    def __init__(
        self,
        site: Site,
        task: Task,
        shepherd: Shepherd,
        tactic: Callable[[Job], Tactic],
        expected_count: int | None,
    ) -> None:
        self._shepherd, self._make_tactic, self._expected = shepherd, tactic, expected_count
        self._search: Search | None = None
        #: Animals that are neither seen nor remembered, if the head count is known.
        self.missing: int | None = expected_count
        self.set_task(task, site)

    def set_task(self, task: Task, site: Site) -> None:
        approach = Approach(site.at_height(self._shepherd.height), self._shepherd.fence_margin)
        self._job = Job(task, site, self._shepherd, approach, self._expected)
        self._tactic = self._make_tactic(self._job)
        self._last_worked: float | None = None
        self._holding = False
        if site.boundary is None:
            self._search = None

    def step(self, position: Array, scene: Scene) -> Plan:
        t, animals, task = scene.t, scene.animals, self._job.task
        search = self._search = self._search or self._new_search(position)
        # If all is in view and some are still missing, the view was not what it was said to be.
        for outline in (position + _NEARBY,) if scene.views is None else scene.views:
            search.saw(t, outline)
        if self._expected is not None:
            self.missing = max(0, self._expected - len(animals))

        # Work them a little past the line, so that one step back does not start it all again.
        loose = ~task.holds(animals.positions, 0.0 if self._holding else _HOME_MARGIN)
        self._holding = not loose.any()
        if not self._holding:
            self._last_worked = t
            situation = Situation(t, position, animals, loose, scene.robots.positions)
            if plan := self._tactic.step(situation):
                return plan
            if not search.unexplored:
                return self._stand_by(position, scene, animals.positions[loose])
        elif len(animals):
            if self._last_worked is None:
                self._last_worked = t
            # A count made through a crowd can be too high, so unseen ground is searched anyway.
            unsure = self.missing or (scene.views is not None and search.unexplored)
            if not unsure or t - self._last_worked < _SETTLING_TIME:
                return self._hold(position, scene)
        place = search.next_place(t, position, scene.robots.positions, self._shepherd.max_speed)
        velocity = self._job.velocity_to(t, position, place, animals.positions, _WIDE_BERTH)
        reason = "looking for the flock"
        if len(animals):
            reason = f"looking for {self.missing} more" if self.missing else "checking for strays"
        return Plan(t, velocity, place, "searching", reason, place)

    def _stand_by(self, position: Array, scene: Scene, loose: Array) -> Plan:
        """Out of the way of the animals that teammates are bringing in, and of where they go."""
        job = self._job
        home = np.array(job.task.centre)
        avoided = np.vstack([loose, job.task.in_front(5.0) if isinstance(job.task, Pen) else home])
        spots = np.vstack([position, position + _NEARBY / 4])
        room = np.minimum(norm(spots[:, None] - avoided).min(axis=1), _STANDING_BY)
        room[1:] -= 0.5 + 100 * ~job.approach.site.has_room(spots[1:], 2 * job.approach.margin)
        spot = spots[room.argmax()]
        velocity = job.velocity_to(scene.t, position, spot, NO_POINTS, 0.0)
        return Plan(scene.t, velocity, centroid(loose), "waiting", "leaving it to teammates", spot)

    def _hold(self, position: Array, scene: Scene) -> Plan:
        job, animals = self._job, scene.animals.positions
        home = np.array(job.task.centre)
        if isinstance(job.task, Pen):
            spot = job.task.in_front(_GUARD_DISTANCE)
            mine = distance(position, spot)
            if (norm(scene.robots.positions - spot) < mine).any():
                spot = position  # a teammate has the mouth
        else:  # with no walls to hold them, any pressure would push them out of the far side
            middle = centroid(animals)
            away = max(distance(position, middle), norm(animals - middle).max() + _WIDE_BERTH)
            spot = middle + unit(position - middle) * away
        if not job.approach.site.has_room(spot[None], job.approach.margin)[0]:
            spot = position
        velocity = job.velocity_to(scene.t, position, spot, animals, _GUARD_DISTANCE)
        return Plan(scene.t, velocity, home, "holding", f"holding {len(animals)}", spot)

    def _new_search(self, position: Array) -> Search:
        site, home = self._job.approach.site, np.array(self._job.task.centre)
        if site.boundary:
            extent = site.boundary.outline
        else:
            half = _OPEN_GROUND + distance(position, home)
            extent = np.array([home - half, home + half])
        return Search(site, extent, self._shepherd.fence_margin, self._shepherd.sensor_range)
