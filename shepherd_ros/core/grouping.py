"""Splits animals into sub-flocks, in time that grows with their number and no faster."""

import cv2
import numpy as np

from shepherd_ros.core.geometry import Array

_REACH = 3  # cells painted round each animal
_MAX_CELLS_ACROSS = 1000
_DISC = (np.hypot(*np.ogrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1]) < _REACH + 0.3).astype(
    "u1"
)


def sub_flocks(positions: Array, gap: float) -> Array:
    """A label from 0 up for each animal. Those chained by steps of about `gap` share one."""
    if not len(positions):
        return np.empty(0, dtype=int)
    offsets = positions - positions.min(axis=0)
    cell = max(gap / (2 * _REACH + 1), offsets.max() / _MAX_CELLS_ACROSS)
    columns, rows = (offsets / cell).astype(int).T
    ground = np.zeros((rows.max() + 1, columns.max() + 1), dtype=np.uint8)
    ground[rows, columns] = 1
    _, labels = cv2.connectedComponents(cv2.dilate(ground, _DISC), connectivity=4)
    return labels[rows, columns] - 1
