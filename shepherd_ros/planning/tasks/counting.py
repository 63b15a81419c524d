"""Walks round a grazing flock to count it, since once it is driven half of it is hidden."""

import numpy as np

from shepherd_ros.core.geometry import NO_POINTS, Array, centroid, clamp, norm, unit
from shepherd_ros.core.reasons import Code, State
from shepherd_ros.core.tally import Count
from shepherd_ros.core.values import IN_SIGHT, Plan
from shepherd_ros.planning.context import PlannerContext, Situation

_IN_RANGE, _WELL_IN_RANGE = 0.6, 0.85  # of the sensors' range
_HIDING = 0.1  # of those in range; with fewer out of sight, another view would add nothing
_TOGETHER = 20.0  # m from the nearest animal
_SEVERAL = 5  # animals; any fewer hardly hide each other
_DISTURBED = 0.45  # m/s
_EASING = 6.0  # m from the circle, within which it begins to turn along it
_AHEAD = 5.0  # m


def short_sighted(context: PlannerContext) -> bool:
    """Whether it walks, and cannot see a whole flock without coming near enough to move it."""
    robot = context.robot
    return not robot.height and _IN_RANGE * robot.sensor_range < context.config.count.distance


class Counting:
    def __init__(self) -> None:
        self._spent, self._side, self._turns = 0.0, 0.0, 0

    def step(
        self, context: PlannerContext, dt: float, situation: Situation, count: Count, home: Array
    ) -> Plan | None:
        """None if there is no more to be learned this way."""
        config, robot, position = context.config.count, context.robot, situation.position
        narrow = count.high - count.low <= config.enough * count.estimate
        if self._spent >= config.longest or robot.height or short_sighted(context) or narrow:
            return None
        animals = situation.animals[situation.loose]
        gaps = norm(animals.positions - position)
        in_range = animals.unseen[gaps < _WELL_IN_RANGE * robot.sensor_range]
        hiding = np.count_nonzero(in_range > IN_SIGHT) > max(1, _HIDING * len(in_range))
        if not (hiding or self._side) or not len(animals):
            return None
        flock = animals[norm(animals.positions - animals.positions[gaps.argmin()]) < _TOGETHER]
        seen = flock.velocities[flock.unseen < IN_SIGHT]
        if len(seen) < _SEVERAL:
            return None
        if norm(centroid(seen)) > _DISTURBED or self._turns > 1:
            self._spent = config.longest
            return None
        middle, beyond = centroid(flock.positions), float(gaps.min()) - config.distance
        outward = unit(position - middle)
        round_it = outward[::-1] * (-1, 1)
        # Toward the side from which it will drive them.
        self._side = self._side or float(np.copysign(1.0, round_it @ (middle - home)))
        closing = clamp(beyond / _EASING, -1.0, 1.0)
        self._spent += dt * (closing < 1)
        way = self._side * round_it * (1 - closing**2) ** 0.5 - closing * outward
        spot, site = position + _AHEAD * way, context.paths.site
        if not site.has_room(spot[None], context.paths.margin)[0] or site.limits.between(
            position, spot
        ):
            self._side, self._turns = -self._side, self._turns + 1
        velocity = context.paths.velocity(situation.t, position, spot, NO_POINTS, 0.0)
        return Plan(
            situation.t, velocity, middle, State.COLLECTING, Code.COUNTING(count=count), spot
        )
