"""How close to stand: align first, then press. The flight distance is learned on the way."""

import math
from dataclasses import dataclass

import numpy as np

from shepherd_ros.core.geometry import Array, centroid, clamp, directions, norm, unit
from shepherd_ros.core.values import Tracks
from shepherd_ros.planning.tactic import Shepherd

FIRST_GUESS = 18.0  # m of flight distance
PACE = 0.9  # m/s: a calm walk
HURRYING = 1.6  # m/s
STIRRING = 0.25  # m/s
PROBE_SPEED = 0.7  # m/s
GAIN = 0.9
_WATCHED = 12  # nearest animals


@dataclass(frozen=True)
class Response:
    """What the animals nearest the robot are doing."""

    gap: float
    velocity: Array
    #: Their speed straight away from the robot.
    retreat: float
    #: How well they face the way they are wanted to go (-1 to 1), or None if it does not show.
    alignment: float | None

    @staticmethod
    def of(flock: Tracks, position: Array, push: Array) -> "Response":
        offsets = flock.positions - position
        gaps = norm(offsets)
        watched = np.argsort(gaps + 100.0 * (flock.unseen > 1.0))[:_WATCHED]
        watched = watched[gaps[watched] < gaps[watched[0]] + 5.0]
        velocity = centroid(flock.velocities[watched])
        headings = flock.headings[watched]
        known = headings[~np.isnan(headings)]
        shows = 2 * len(known) >= len(headings)
        alignment = float(centroid(directions(known)) @ push) if shows else None
        retreat = float(velocity @ unit(centroid(offsets[watched])))
        return Response(float(gaps.min()), velocity, retreat, alignment)


class Pressure:
    def __init__(self, shepherd: Shepherd) -> None:
        self._closest = shepherd.closest
        self._farthest = max(0.75 * shepherd.sensor_range, 2 * shepherd.closest)
        self._pace = min(PACE, 0.6 * shepherd.max_speed)
        #: The level distance at which the animals begin to give way.
        self.edge = clamp(
            math.sqrt(max(0.0, FIRST_GUESS**2 - shepherd.height**2)), self._closest, self._farthest
        )
        self.standoff = self.edge
        self.phase = "aligning"
        self._retreat = self._progress = self._speed = 0.0

    def start_afresh(self) -> None:
        """Other animals may be warier than these were."""
        self.standoff = self.edge

    def update(self, dt: float, response: Response, push: Array, placed: bool, care: float) -> None:
        """`placed` says that the robot is behind them, and `care` scales the pace."""
        blend = 1 - math.exp(-dt / 0.8)
        self._retreat += blend * (response.retreat - self._retreat)
        self._progress += blend * (float(response.velocity @ push) - self._progress)
        self._speed += blend * (math.hypot(*response.velocity) - self._speed)
        self._learn_edge(dt, response.gap)

        alignment = response.alignment
        if self._speed > HURRYING:
            self.phase, change = "easing", 1.5
        elif not placed:
            # Until it is behind them, any way that they give is the wrong way.
            self.phase, change = "flanking", 0.0
            if self._retreat > STIRRING and self._progress < 0.5 * self._speed:
                change = 1.0 if self.standoff < response.gap + 2.0 else 0.0
        elif self._speed < STIRRING and (alignment is None or alignment < 0.5):
            # Standing animals do not show which way they will go: a slow step in asks them.
            self.phase, change = "aligning", -PROBE_SPEED
        elif alignment is not None and alignment < 0.2:
            self.phase, change = "aligning", 0.2
        else:
            self.phase, change = "pressing", GAIN * (self._progress - care * self._pace)
        if placed and self._progress > STIRRING:
            self.standoff = max(self.standoff, response.gap - 3.0)  # it is working from here
        if change < 0 and response.gap > self.standoff + 2.0:
            change = 0.0  # the robot has yet to get there
        self.standoff = clamp(self.standoff + change * dt, self._closest, self._farthest)
        self.edge = max(self.edge, self.standoff)

    def _learn_edge(self, dt: float, gap: float) -> None:
        if self._retreat > STIRRING:
            # They give way from here, so the edge is farther out, the more so the faster they go.
            seen = gap * (1 + 0.6 * min(self._retreat, 1.2))
            if gap < 1.3 * self.edge:
                self.edge += (seen - self.edge) * dt / (6.0 if seen > self.edge else 20.0)
        elif gap < self.edge:
            self.edge += (gap - self.edge) * dt / 30.0
        self.edge = clamp(self.edge, self._closest + 2.0, self._farthest)
