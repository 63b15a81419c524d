"""Where on Earth a bag's frame is, from the GNSS fixes that its robot took in it."""

import cmath
from typing import Any

import numpy as np

from shepherd_ros.core.geometry import Array, to_complex, to_points
from shepherd_ros.core.map_frame import MapFrame
from shepherd_ros.core.paddock import Origin

_LEAST_SPREAD = 1.5  # m from the middle of its path, for the path to show which way north is


class Georeference:
    def __init__(self) -> None:
        self._frame: MapFrame | None = None
        self._first = 0j
        # Sums for the best turn and shift: count, ours, theirs, their product, ours squared.
        self._sums = np.zeros(5, complex)

    def __bool__(self) -> bool:
        return self._frame is not None

    def add(self, fix: Any, position: Array) -> None:
        if fix.status.status < 0 or not (abs(fix.latitude) <= 90 and abs(fix.longitude) <= 180):
            return
        if not self._frame:
            self._frame = MapFrame(Origin(latitude=fix.latitude, longitude=fix.longitude))
            self._first = complex(*position)
        ours = complex(*position) - self._first
        theirs = complex(*self._frame.to_map(np.array([[fix.longitude, fix.latitude]]))[0])
        self._sums += 1, ours, theirs, ours.conjugate() * theirs, abs(ours) ** 2

    @property
    def oriented(self) -> bool:
        """If not, the frame is taken to be east-north-up."""
        _, ours, _, _, squared = self._sums / self._sums[0]
        return bool(squared.real - abs(ours) ** 2 > _LEAST_SPREAD**2)

    def to_geographic(self, points: Array) -> Array:
        assert self._frame
        turn, shift = self._fit()
        return self._frame.to_geographic(to_points(turn * to_complex(points) + shift))

    def from_geographic(self, places: Array) -> Array:
        assert self._frame
        turn, shift = self._fit()
        return to_points((to_complex(self._frame.to_map(places)) - shift) / turn)

    def _fit(self) -> tuple[complex, complex]:
        _, ours, theirs, product, _ = self._sums / self._sums[0]
        turn = cmath.rect(1, cmath.phase(product - ours.conjugate() * theirs) * self.oriented)
        return turn, theirs - turn * (ours + self._first)
