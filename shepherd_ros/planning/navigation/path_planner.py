"""Gets the robot to a spot: round walls, people who stand, and the animals' flight zone."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from shepherd_ros.core.geometry import NO_POINTS, Array, distance, norm, unit
from shepherd_ros.core.paddock import Site
from shepherd_ros.core.reach import Reach
from shepherd_ros.core.tasks import Pen
from shepherd_ros.planning.navigation.lattice import Grid, Lattice

_REPLAN_PERIOD = 2.0  # s
_REPLAN_SHIFT = 5.0  # m that the spot may move before then
_WINDOW_CELLS = 1600
_FINEST_CELL = 1.5  # m
_WINDOW_SNAP = 16.0  # m, so that one window serves for a while
_DISTURBANCE = 25.0  # the cost of a metre among the animals, in metres of open ground
_INTRUSION = 200.0  # the same, within a person's berth
_ARRIVAL_GAIN = 0.8  # 1/s
_LOOK_AHEAD = 6.0  # m
_GRAZE = 0.1  # m


class PathPlanner:
    def __init__(
        self, site: Site, margin: float, max_speed: float, passable: Site | None = None
    ) -> None:
        """`site` is where this robot may work, and `margin` the room to leave beside walls.

        `passable` is where it may travel, if that is more: it can cross a wire, but from so high
        that no animal heeds it.
        """
        self.site, self.passable = self._open = site, passable or site
        #: A pen that it must keep out of for now.
        self.closed: Pen | None = None
        self.margin, self.max_speed = margin, max_speed
        self._window = self._last_window = np.zeros(4)
        self._lattice: Lattice | None = None
        self._reach: Reach | None = None
        self._path = NO_POINTS
        self._planned_at = -math.inf
        self._planned_from = self._planned_for = np.zeros(2)
        self._people, self._berth = NO_POINTS, 0.0

    def keep_clear_of(self, people: Array, berth: float) -> None:
        """Those who stand. Steering alone would not find the way round two of them."""
        self._people, self._berth = people, berth

    def close(self, pen: Pen | None) -> None:
        """None opens it again."""
        if pen is not self.closed:
            self.site, self.passable = (s.without(pen.outline) if pen else s for s in self._open)
            self.closed, self._lattice, self._reach, self._planned_at = pen, None, None, -math.inf

    def person_between(self, position: Array, spot: Array) -> bool:
        passing, at_ends = _passing(position, spot, self._people)
        return bool((passing < np.minimum(at_ends - _GRAZE, self._berth)).any())

    def velocity(
        self, t: float, position: Array, spot: Array, animals: Array, zone: float
    ) -> Array:
        """Along a clear way to the spot, slowing on arrival."""
        waypoint = self.waypoint(t, position, spot, animals, zone)
        speed = _ARRIVAL_GAIN * (distance(position, waypoint) + distance(waypoint, spot))
        return unit(waypoint - position) * min(speed, self.max_speed)

    def waypoint(
        self, t: float, position: Array, spot: Array, animals: Array, zone: float
    ) -> Array:
        """Where to head now: the spot itself if the way is clear."""
        if not self._in_the_way(position, spot, animals, zone):
            self._planned_at = -math.inf
            return spot
        moved = distance(spot, self._planned_for) > _REPLAN_SHIFT
        if moved or not 0 <= t - self._planned_at <= _REPLAN_PERIOD:
            self._planned_at, self._planned_from, self._planned_for = t, position, spot
            self._path = self._plan(position, spot, animals, zone)
        gaps = norm(self._path - position)
        passed = int(gaps[:6].argmin())
        self._path, gaps = self._path[passed:], gaps[passed:]
        ahead = self._path[: max(2, np.searchsorted(np.maximum.accumulate(gaps), _LOOK_AHEAD) + 1)]
        # The way to where it already stood is always open, and it would stay there for ever.
        onward = (ahead != self._planned_from).any(axis=1)
        open_to = (onward & ~self._walled(position, ahead)).nonzero()[0]
        return ahead[open_to[-1] if len(open_to) else min(1, len(ahead) - 1)]

    def length(self, position: Array, spot: Array) -> float:
        """Of the way there round the walls, and at least the straight line."""
        if not self.passable.limits.between(position, spot):
            return distance(position, spot)
        path = np.vstack([self._plan(position, spot, NO_POINTS, 0.0), spot])
        return float(norm(np.diff(path, axis=0)).sum())

    def nearest_approach(self, position: Array, points: Array) -> float:
        """How near it could get to any of them, by any way."""
        self._reach = self._reach or Reach(self.passable.limits, self.margin, position)
        return self._reach.gap_to(points)

    def _walled(self, position: Array, ends: Array) -> Array:
        """Whether a strip as wide as the robot needs, to each end, meets a wall."""
        side = unit(ends - position)[:, ::-1] * (0.8 * self.margin, -0.8 * self.margin)
        starts = np.concatenate([position + side, position - side, position + 0 * side])
        ends = np.concatenate([ends + side, ends - side, ends])
        return np.logical_or.reduce(self.passable.limits.blocks(starts, ends).reshape(3, -1))

    def _in_the_way(self, position: Array, spot: Array, animals: Array, zone: float) -> bool:
        if len(self.passable.limits) and self._walled(position, spot[None])[0]:
            return True
        # An animal is in the way if the line passes it much closer than either end is.
        passing, at_ends = _passing(position, spot, animals)
        through = (passing < 0.8 * np.minimum(at_ends, zone)).any()
        return bool(through) or self.person_between(position, spot)

    def _plan(self, position: Array, spot: Array, animals: Array, zone: float) -> Array:
        ends = np.array([position, spot])
        path = ends[:1]  # if it is walled off, it stays
        for room in (zone + 8.0, 3 * zone + 60.0, 1000.0):
            lattice = self._lattice_round(ends, room)
            depth = np.maximum(0, 1 - lattice.grid.distances_to(animals) / max(zone, 1.0))
            weights = 1 + _DISTURBANCE * depth**2
            weights += _INTRUSION * self._intrudes(lattice.grid.points, lattice.grid.cell / 2)
            here, there = lattice.grid.cells(ends)
            costs, following = lattice.costs_from(np.array([there]), weights)
            if math.isfinite(costs[here]):
                cells = [here]
                while cells[-1] != there:
                    cells.append(following[cells[-1]])
                path = np.vstack([position, lattice.grid.points[cells[1:-1]], spot])
                if not self._pinched(path[2:-2]):
                    break
        return path

    def _pinched(self, path: Array) -> bool:
        steps = np.diff(path, axis=0)
        along = np.concatenate([path[:-1] + share * steps for share in (0, 0.25, 0.5, 0.75)])
        squeezed = self.passable.limits.clearance(along) < 0.9 * self.margin
        return bool((squeezed | self._intrudes(along)).any())

    def _intrudes(self, points: Array, slack: float = 0.0) -> Array:
        return cdist(points, self._people).min(axis=1, initial=np.inf) < self._berth + slack

    def _lattice_round(self, ends: Array, room: float) -> Lattice:
        low = np.floor((ends.min(axis=0) - room) / _WINDOW_SNAP) * _WINDOW_SNAP
        high = np.ceil((ends.max(axis=0) + room) / _WINDOW_SNAP) * _WINDOW_SNAP
        if self.passable.boundary:
            outline = self.passable.boundary.outline
            low, high = np.maximum(low, outline.min(0) - 1), np.minimum(high, outline.max(0) + 1)
        window = np.concatenate([-low, high])
        spare = self._window - window
        # A new grid can tip the choice between two ways round. If each way led back to the other
        # grid the robot would pace for ever, so it does not go back to one a little smaller.
        back = (
            window == self._last_window
        ).all() and 0 <= spare.min() <= spare.max() <= _WINDOW_SNAP
        if self._lattice is None or (spare.any() and not back):
            self._window, self._last_window = window, self._window
            cell = max(_FINEST_CELL, math.sqrt(abs(np.prod(high - low)) / _WINDOW_CELLS))
            walls = self.passable.limits.near((low + high) / 2, distance(low, high) / 2)
            self._lattice = Lattice(Grid(walls, low, high, cell), self.margin)
        return self._lattice


def _passing(start: Array, end: Array, points: Array) -> tuple[Array, Array]:
    """How near a straight walk comes to each point, and how near it is at the nearer end."""
    line, offsets = end - start, points - start
    if not len(points) or (length := math.hypot(*line)) < 2.0:
        return np.empty(0), np.empty(0)
    along = np.minimum(np.maximum(offsets @ line / length**2, 0), 1)
    return norm(offsets - along[:, None] * line), np.minimum(norm(offsets), norm(offsets - line))
