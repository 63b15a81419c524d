"""Remembers which ground has been seen, and chooses where to look next."""

import math

import cv2
import numpy as np

from shepherd_ros.core.geometry import Array, Region, direction, distance, norm, unit
from shepherd_ros.core.paddock import Site
from shepherd_ros.core.planner_config import SearchConfig
from shepherd_ros.planning.navigation.lattice import Grid, Lattice

_MOST_CELLS = 5000
_FINEST_CELL = 3.0  # m
_ROOM = 0.5  # m beyond the robot's margin from walls
# How much a look is worth, beside 1 for open ground.
_WALLED_OFF, _DONE, _SEEN_BEFORE, _TEAMMATES = 0.01, 0.1, 0.1, 0.2
_SWEPT = 0.4  # of the sensors' range, over which a look at one place takes in its neighbours
_ONWARD = 3.0  # a place straight ahead is worth (this + 1) / (this - 1) of one straight behind
_DETOUR = 3.0  # times the straight trip, which is allowed for getting there
_SCRAMBLE = 7.0  # rad/m, so that robots that start side by side lean different ways
_PATIENCE = 10.0  # s at a place that cannot be seen after all
_WORTH_A_TRIP = 0.01  # of the paddock


class Search:
    def __init__(
        self,
        site: Site,
        extent: Array,
        start: Array,
        margin: float,
        reach: float,
        done: Region | None = None,
        config: SearchConfig = SearchConfig(),
    ) -> None:
        """`extent` holds the corners of the ground to search, and `reach` is the sensors' range.

        Animals in `done` need no fetching, so it is looked at last, and only to count them.
        """
        self._low, span = extent.min(axis=0), np.ptp(extent, axis=0)
        self._cell = max(_FINEST_CELL, math.sqrt(span.prod() / _MOST_CELLS))
        columns, rows = np.maximum(np.ceil(span / self._cell).astype(int), 3)
        grid = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1)
        self._points = self._low + (grid.reshape(-1, 2) + 0.5) * self._cell
        self._open = site.has_room(self._points, margin + _ROOM)
        self._interest = self._open * 1.0
        if len(site.limits):
            lattice = Lattice(Grid(site.limits, self._low, extent.max(axis=0), self._cell), 0.0)
            costs, _ = lattice.costs_from(lattice.grid.cells(start[None]), np.ones(rows * columns))
            self._interest[np.isinf(costs)] *= (
                _WALLED_OFF  # walled off, as far as the grid can tell
            )
        if done:
            self._interest[done.contains(self._points)] *= _DONE
        # Robots that cannot see each other would search alike, but for a leaning of their own.
        middle = self._low + span / 2
        favoured = direction(_SCRAMBLE * start.sum())
        self._leaning = 1 + config.leaning * unit(self._points - middle) @ favoured
        self._seen_at = np.full((rows, columns), -1e9, np.float32)
        self._reach, self._config = reach, config
        self._started: float | None = None
        self._target: int | None = None
        self._chosen_at = self._give_up_at = 0.0

    def saw(self, t: float, outline: Array) -> None:
        if self._started is None:
            self._started = t  # float32 cannot hold a date to the second
        corners = ((outline - self._low) * (16 / self._cell) - 8).astype(np.int32)
        cv2.fillPoly(self._seen_at, [corners], t - self._started, shift=4)

    @property
    def unexplored(self) -> bool:
        return bool(self._unseen_cells > _WORTH_A_TRIP * np.count_nonzero(self._interest == 1))

    @property
    def _unseen_cells(self) -> int:
        return int(np.count_nonzero((self._seen_at.ravel() < 0) & (self._interest == 1)))

    def forget(self, before: float) -> None:
        """Ground last seen before then is unexplored again, since an animal may have gone there."""
        self._seen_at[self._seen_at < before - (self._started or 0.0)] = -1e9

    def gain(self, missing: int) -> float:
        """The animals that a metre of searching should yield, if they are on unseen ground."""
        return missing * self._reach / (self._unseen_cells * self._cell**2 + self._reach**2)

    def next_place(self, t: float, position: Array, teammates: Array, speed: float) -> Array:
        now = t - (self._started or 0.0)
        seen_at = self._seen_at.ravel()
        if self._target is not None and now > self._give_up_at:
            seen_at[self._target] = now
        if self._target is None or seen_at[self._target] > self._chosen_at:
            self._target, self._chosen_at = self._choose(now, position, teammates), now
            trip = distance(self._points[self._target], position) / speed
            self._give_up_at = now + _DETOUR * trip + _PATIENCE
        return self._points[self._target]

    def _choose(self, now: float, position: Array, teammates: Array) -> int:
        ages = now - self._seen_at.ravel().astype(float)
        staleness = np.minimum(ages / self._config.forgetting, 1.0) ** 2
        if self.unexplored:
            staleness *= np.where(self._seen_at.ravel() < 0, 1.0, _SEEN_BEFORE)
        staleness = ((staleness + 1e-6) * self._interest).reshape(self._seen_at.shape)
        blur = _SWEPT * self._reach / self._cell
        around = cv2.GaussianBlur(staleness, (0, 0), blur, borderType=cv2.BORDER_CONSTANT)
        gaps = norm(self._points - position)
        merit = self._leaning * (staleness * around).ravel() / (gaps + self._reach)
        if self._target is not None:  # carrying on is cheaper than turning back
            heading = self._points[self._target] - position
            onward = (self._points - position) @ heading / (gaps * math.hypot(*heading) + 1e-9)
            merit *= _ONWARD + onward
        for teammate in teammates:
            merit[norm(self._points - teammate) < gaps] *= _TEAMMATES
        return int(merit.argmax())
