"""The lie of the land, from a survey or an elevation model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from scipy import ndimage

from shepherd_ros.core.errors import InputError
from shepherd_ros.core.geometry import Array
from shepherd_ros.core.schema import Length, Point, Range
from shepherd_ros.core.values import Pose, all_finite

_SMOOTH_CELLS = 600  # at most, across
_NUDGES = np.array([(0.5, 0.0), (0.0, 0.5), (-0.5, 0.0), (0.0, -0.5)])


@dataclass(frozen=True, kw_only=True)
class Terrain:
    """Heights on a grid: rows run east from `corner`, and follow each other northward."""

    corner: Point
    cell: Length
    heights: tuple[tuple[Annotated[float, Range(-500, 9000, "m")], ...], ...]
    #: How tall the grass stands.
    grass: Annotated[float, Range(0, 1, "m")] = 0.0

    def __post_init__(self) -> None:
        widths = {len(row) for row in self.heights}
        if len(self.heights) < 2 or len(widths) != 1 or min(widths) < 2:
            raise InputError("heights: expected at least 2 rows, all of one length of 2 or more")

    @cached_property
    def _smoothed(self) -> tuple[Array, float]:
        """A finer grid through the same heights, and its cell."""
        coarse = np.array(self.heights)
        finer = max(1, min(round(self.cell), _SMOOTH_CELLS // max(coarse.shape)))
        rows, columns = (np.arange((size - 1) * finer + 1) / finer for size in coarse.shape)
        where = np.meshgrid(rows, columns, indexing="ij")
        return ndimage.map_coordinates(coarse, where, order=3, mode="nearest"), self.cell / finer

    def height(self, points: Array) -> Array:
        """Beyond the grid, its edge carries on level."""
        grid, cell = self._smoothed
        where = ((points - self.corner) / cell).T[::-1]
        return ndimage.map_coordinates(grid, where, order=1, mode="nearest")

    def gradient(self, points: Array) -> Array:
        """The rise for a metre east, and for a metre north."""
        around = self.height((points[:, None] + _NUDGES).reshape(-1, 2)).reshape(-1, 4)
        return around[:, :2] - around[:, 2:]


def ground_height(terrain: Terrain | None, points: Array) -> Array:
    return terrain.height(points) if terrain else np.zeros(len(points))


def above_ground(terrain: Terrain | None, odometry: Pose) -> Pose:
    """Odometry gives altitude in the map. The stages want height above the ground."""
    if terrain is None or not all_finite(odometry.x, odometry.y):
        return odometry
    return odometry._replace(z=odometry.z - float(terrain.height(odometry.position[None])[0]))
