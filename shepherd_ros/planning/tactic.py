"""What every tactic is given, and what it gives back."""

from dataclasses import dataclass
from typing import Protocol

from shepherd_ros.core.geometry import Array, distance, limit_length, unit
from shepherd_ros.core.paddock import Site
from shepherd_ros.core.tasks import Task
from shepherd_ros.core.values import Plan, Tracks
from shepherd_ros.planning.approach import Approach

_ARRIVAL_GAIN = 0.8  # 1/s


@dataclass(frozen=True)
class Shepherd:
    """What the planner must know of the robot that it steers."""

    max_speed: float
    height: float = 0.0
    sensor_range: float = 40.0
    #: Level distances to keep from animals and from fences.
    closest: float = 2.0
    fence_margin: float = 0.9


@dataclass(frozen=True)
class Job:
    """What stays fixed while a task is worked."""

    task: Task
    site: Site
    shepherd: Shepherd
    approach: Approach
    expected_count: int | None

    def velocity_to(
        self, t: float, position: Array, spot: Array, animals: Array, zone: float
    ) -> Array:
        """Along a clear way to the spot, slowing on arrival."""
        waypoint = self.approach.waypoint(t, position, spot, animals, zone)
        speed = _ARRIVAL_GAIN * (distance(position, waypoint) + distance(waypoint, spot))
        return limit_length(unit(waypoint - position) * speed, self.shepherd.max_speed)


@dataclass(frozen=True)
class Situation:
    t: float
    position: Array
    animals: Tracks
    #: Which animals are not yet home. At least one is not.
    loose: Array
    teammates: Array


class Tactic(Protocol):
    def step(self, situation: Situation) -> Plan | None:
        """None if teammates have all the work in hand."""
