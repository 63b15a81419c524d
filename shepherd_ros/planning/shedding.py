"""Splits the flock in two: waits until it opens a gap by itself, and then walks into that gap."""

import math
from dataclasses import dataclass

import numpy as np

from shepherd_ros.core.geometry import Array, centroid, clamp, directions, norm, unit
from shepherd_ros.core.tasks import Shed
from shepherd_ros.core.values import Plan
from shepherd_ros.planning import posts
from shepherd_ros.planning.clearance import Clearance
from shepherd_ros.planning.tactic import Job, Situation

OPENING = 5.0  # m
CLOSED = 1.0  # m
IMPATIENCE = 150.0  # s
_AXES = directions(np.linspace(0, math.tau, 72, endpoint=False))


@dataclass(frozen=True)
class Cut:
    #: The width of open ground between the two lots, and the unit vector from one to the other.
    gap: float
    axis: Array
    #: The middle of the gap.
    place: Array
    first: Array
    second: Array


def best_cut(animals: Array, task: Shed) -> Cut:
    """The widest straight lane that has the right number on one side of it."""
    along = _AXES @ animals.T
    ranked = np.sort(along, axis=1)
    most = len(animals) - 1
    counts = np.arange(task.count - task.tolerance, task.count + task.tolerance + 1).clip(1, most)
    gaps = ranked[:, counts] - ranked[:, counts - 1]
    row, column = np.unravel_index(gaps.argmax(), gaps.shape)
    behind = along[row] <= ranked[row, counts[column] - 1]
    behind[along[row].argmax()] = False
    first, second, axis = animals[behind], animals[~behind], _AXES[row]
    middle = (centroid(first) + centroid(second)) / 2
    line = ranked[row, counts[column]] - gaps[row, column] / 2
    return Cut(
        float(gaps[row, column]), axis, middle + axis * (line - middle @ axis), first, second
    )


class Shedding:
    def __init__(self, job: Job, task: Shed) -> None:
        self._job, self._task = job, task
        self._kept_clear = Clearance(job)
        self._going_in = False
        self._since: float | None = None

    def begun(self, count: int) -> bool:
        return count > self._task.count

    def step(self, situation: Situation) -> Plan:
        job, t, position = self._job, situation.t, situation.position
        animals = situation.animals.positions
        if self._since is None:
            self._since = t
        if len(animals) < 2:
            return Plan(t, np.zeros(2), animals[0], "waiting", "one animal cannot be shed")
        cut, waited = best_cut(animals, self._task), t - self._since
        if self._going_in != (
            cut.gap > (CLOSED if self._going_in else OPENING / (1 + waited / IMPATIENCE))
        ):
            self._going_in, self._since = not self._going_in, t
        if self._going_in:
            spot, state, reason = cut.place, "shedding", f"walking into a gap of {cut.gap:.0f} m"
            velocity = (
                job.shepherd.max_speed * unit(spot - position) * clamp(norm(spot - position), 0, 1)
            )
        else:
            spot = posts.away_from(job, position, animals, 28.0)
            state, reason = "waiting", "waiting for a gap to open"
            velocity = job.approach.velocity(t, position, spot, animals[:0], 0.0)
        return Plan(t, self._kept_clear(velocity, situation), cut.place, state, reason, spot)
