"""The flock's measures, frame by frame."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from shepherd_ros.analysis.subject import Moment, Subject
from shepherd_ros.core.geometry import Array, centroid, directions, norm
from shepherd_ros.perception.tracking.shape import convex_hull, spread

STRIDE_TIME = 1.0  # s over which speed is taken, since frame to frame it is mostly noise
MOVING, _FASTEST = 0.2, 4.0  # m/s
_JITTER = 0.15  # m


class Metrics(NamedTuple):
    """NaN where there is nothing to measure."""

    t: float
    animals: int
    hull_area: float = 0.0
    hull_vertices: int = 0
    centroid_x: float = math.nan
    centroid_y: float = math.nan
    spread: float = math.nan
    gate_distance: float = math.nan
    speed: float = math.nan
    polarisation: float = math.nan
    in_view: int = 0

    @staticmethod
    def of(moment: Moment, velocities: Array, subject: Subject) -> "Metrics":
        animals = moment.positions
        if not len(animals):
            return Metrics(moment.t, 0)
        hull, area = convex_hull(animals)
        x, y = centroid(animals).tolist()
        speeds = norm(velocities)
        known, moving = speeds[~np.isnan(speeds)], speeds > MOVING
        headings = velocities[moving] / speeds[moving, None]
        return Metrics(
            *(moment.t, len(animals), area, len(hull), x, y, spread(animals)),
            gate_distance=subject.distance_to_gate(x, y),
            speed=float(known.mean()) if len(known) else math.nan,
            polarisation=float(norm(centroid(headings))) if len(headings) > 1 else math.nan,
            in_view=len(animals) if moment.seen is None else int(moment.seen.sum()),
        )


COLUMNS = ("t", "count", *Metrics._fields[2:])


def carried(old_ids: Array, values: Array, ids: Array, missing: float) -> Array:
    """Each id's value from before."""
    result = np.full((len(ids), *values.shape[1:]), missing)
    if np.array_equal(old_ids, ids):
        result[:] = values
    else:
        _, old, new = np.intersect1d(old_ids, ids, return_indices=True)
        result[new] = values[old]
    return result


class Strides:
    def __init__(self) -> None:
        self._past: deque[tuple[float, Array, Array]] = deque()
        self._last: Moment | None = None

    def velocities(self, moment: Moment) -> Array:
        """NaN for an animal that is not in view now, or has not been for all of a stride."""
        past, t = self._past, moment.t
        if moment.after_gap:
            past.clear()
        while len(past) > 1 and t - past[1][0] >= STRIDE_TIME - 1e-6:
            past.popleft()
        places = moment.positions.astype(float)
        if moment.odometer is not None:
            places = np.column_stack([places, moment.odometer])
        if moment.seen is not None:
            places[~moment.seen] = np.nan
        self._forget_the_broken(moment)
        rates = np.full(places.shape, np.nan)
        if past and (dt := t - past[0][0]) >= STRIDE_TIME / 2:
            rates = (places - carried(*past[0][1:], moment.ids, np.nan)) / dt
        if not past or t - past[-1][0] >= STRIDE_TIME / 10 - 1e-6:
            past.append((t, moment.ids, places))
        if moment.odometer is None:
            return rates
        return rates[:, 2:] * directions(np.arctan2(rates[:, 1], rates[:, 0]))

    def _forget_the_broken(self, moment: Moment) -> None:
        """Nothing is known of a gap. A sensor's track that leaps may now be on another animal."""
        last, self._last = self._last, moment
        if last:
            steps = norm(moment.positions - carried(last.ids, last.positions, moment.ids, np.nan))
            steady = ~np.isnan(steps) if moment.resumed is None else ~moment.resumed
            if moment.seen is not None:
                steady = (steps < _FASTEST * (moment.t - last.t) + _JITTER) & moment.seen
            for _, ids, places in self._past if not steady.all() else ():
                places[np.isin(ids, moment.ids[~steady])] = np.nan
