"""How far from home each place is for an animal, and which way home lies from there."""

import math

import numpy as np

from shepherd_ros.core.geometry import Array, norm, unit
from shepherd_ros.core.paddock import Site
from shepherd_ros.core.tasks import Pen, Task
from shepherd_ros.planning.lattice import Lattice

_MOST_CELLS = 150_000
_OPEN_MARGIN = 60.0  # m of lattice round the walls, where there is no boundary
_FENCE_AVERSION = 3.0


class Route:
    """A cost-to-go field. It keeps `berth` from walls where it can, and so meets gaps head on."""

    def __init__(self, site: Site, task: Task, berth: float) -> None:
        self._home = np.array(task.centre, dtype=float)
        self._lattice: Lattice | None = None
        if not len(site.limits):
            return
        corners = np.vstack([site.limits.table[:, :4].reshape(-1, 2), self._home])
        margin = 2.0 if site.boundary else _OPEN_MARGIN
        low, high = corners.min(axis=0) - margin, corners.max(axis=0) + margin
        cell = max(1.0, math.sqrt(np.prod(high - low) / _MOST_CELLS))
        lattice = self._lattice = Lattice(site.limits, low, high, cell, berth=0.0)

        sources = lattice.cells(self._home[None])
        weights = 1 + _FENCE_AVERSION * np.maximum(0, 1 - lattice.clearance / berth) ** 2
        if isinstance(task, Pen):
            weights[task.holds(lattice.points)] = 1.0
        self._costs, _ = lattice.costs_from(sources, weights)

        # Blending the steepest few edges gives directions finer than the lattice's own.
        reached = np.isfinite(self._costs[lattice.starts])
        a, b, lengths = lattice.starts[reached], lattice.ends[reached], lattice.lengths[reached]
        descent = np.maximum(0, (self._costs[a] - self._costs[b]) / lengths) ** 4 / lengths
        pulls = [(lattice.points[b, axis] - lattice.points[a, axis]) * descent for axis in (0, 1)]
        self._ways = unit(np.column_stack([np.bincount(a, p, len(weights)) for p in pulls]))

    def look_up(self, points: Array) -> tuple[Array, Array]:
        """The cost to go from each point, and the unit vector along which to set off."""
        homeward = self._home - points
        if self._lattice is None:
            return norm(homeward), unit(homeward)
        cells = self._lattice.cells(points)
        costs, ways = self._costs[cells], self._ways[cells]
        beyond = norm(points - self._lattice.points[cells]) - 2 * self._lattice.cell
        costs += np.maximum(beyond, 0)
        unknown = np.isinf(costs) | (beyond > 0)
        if unknown.any():
            ways[unknown] = unit(homeward[unknown])
            costs = np.where(np.isinf(costs), norm(homeward), costs)
        return costs, ways
