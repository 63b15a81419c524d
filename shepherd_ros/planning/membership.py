"""Keeps track of which animals are in a lot, though tracks change hands and animals change lots."""

import numpy as np
from scipy.spatial import cKDTree

from shepherd_ros.core.geometry import Array
from shepherd_ros.core.values import Tracks

_NEIGHBOURS, _COMPANY = 8, 8.0  # that an animal goes with; m


class Membership:
    def __init__(self, animals: Tracks, lot: Array) -> None:
        self._known, self._members = animals.ids, animals.ids[lot]

    def gone_over(self, animals: Tracks, lot: Array) -> int:
        """How many more of those it knew have left than have joined, if `lot` is the lot now."""
        known = np.isin(animals.ids, self._known)
        return int(np.isin(animals.ids, self._members).sum() - (known & lot).sum())

    def among(self, animals: Tracks) -> tuple[Array, Array]:
        """Each goes with most of its neighbours. The second mask is of new ones that have none."""
        lot, known = np.isin(animals.ids, self._members), np.isin(animals.ids, self._known)
        tree = cKDTree(animals.positions[known])
        gaps, mates = tree.query(animals.positions, _NEIGHBOURS, distance_upper_bound=_COMPANY)
        votes = np.append(2 * lot[known] - 1, 0)[mates].sum(axis=1)
        return np.where(votes, votes > 0, lot), np.isinf(gaps[:, 0])
