"""The map of things that stand still and are probably not animals. It lasts the run.

Each is pinned to its place and takes its own detection before the tracker can, so a flock that
walks over a rock neither drags it off nor leaves a sheep's track on it.
"""

import numpy as np
from scipy.spatial import cKDTree

from shepherd_ros.core.geometry import Array, norm
from shepherd_ros.core.values import Tracks, View
from shepherd_ros.perception.tracking.matching import match

# Columns. REACH is the farthest that it has been seen from.
PLACE = slice(0, 2)
ID, SEEN_AT, MISSES, REACH, LOOKS = range(2, 7)

_GATE = 0.7  # m
_SETTLING = 0.08  # of the way to each detection, which keeps up with a sheep that grazes off
_MISSES_TO_DROP = 12
#: A low thing slips between a LIDAR's rings, so it is sure to be seen only this far into its reach.
_SURE_REACH = 0.6
#: Or within so many metres, since one that was pinned from close by has next to no reach.
_SURE_BY_LIDAR, _SURE_OTHERWISE = 8.0, 20.0
_WALKED_OFF = 2.5  # m
_MOST = 2000


class ClutterMap:
    def __init__(self) -> None:
        self.table = np.empty((0, 7))

    def pin(self, t: float, things: Tracks, looks: Array, robot: Array) -> None:
        reach = norm(things.positions - robot)
        rows = things.positions, things.ids, t - things.unseen, 0 * reach, reach, looks
        self.table = np.concatenate([self.table, np.column_stack(rows)])[-_MOST:]

    def unpin(self, ids: Array) -> None:
        self.table = self.table[~np.isin(self.table[:, ID], ids)]

    def unexplained(
        self, t: float, robot: Array, found: Array, view: View | None, from_lidar: bool
    ) -> Array:
        """A mask of the detections that are not of these things. What has gone is dropped."""
        table, free = self.table, np.ones(len(found), bool)
        if not len(table):
            return free
        places, gates = table[:, PLACE], np.full(len(table), _GATE)
        rows, columns = match(places, found, gates, 0 * gates)
        ranges, free[columns] = norm(places - robot), False
        places[rows] += _SETTLING * (found[columns] - places[rows])
        table[rows, SEEN_AT], table[rows, MISSES] = t, 0
        table[rows, REACH] = np.maximum(table[rows, REACH], ranges[rows])
        missed = np.delete(np.arange(len(table)), rows)
        if view is not None:
            missed = missed[view.contains(places[missed])]
        if len(missed):
            left = cKDTree(found[free]).query(places[missed])[0] < _WALKED_OFF
            sure = _SURE_BY_LIDAR if from_lidar else _SURE_OTHERWISE
            plain = view is None or ranges[missed] < (_SURE_REACH * table[missed, REACH]).clip(sure)
            table[missed[left | plain], MISSES] += 1
            self.table = table[table[:, MISSES] < _MISSES_TO_DROP]
        return free

    def tracks(self, t: float) -> Tracks:
        places, ids = self.table[:, PLACE].copy(), self.table[:, ID].astype(int)
        return Tracks(places, 0 * places, ids * np.nan, ids, t - self.table[:, SEEN_AT])
