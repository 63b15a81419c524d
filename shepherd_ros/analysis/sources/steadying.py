"""Takes a camera's own motion out, by following the ground from frame to frame."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from shepherd_ros.core.geometry import Array, to_complex, to_points
from shepherd_ros.perception.detectors.networks.runtime import Sightings

_WIDTH = 960  # px at which it works
_FEATURES, _FEWEST = 300, 12
_RENEWED_BELOW = 0.7  # of the features that it began with
_FLOW = {"winSize": (21, 21), "maxLevel": 4}


class Steadier:
    """Ground is x + iy, in pixels of the first frame as it would look from straight above."""

    def __init__(self, level: Callable[[Array], Array]) -> None:
        """`level` redraws a frame's pixels as from straight above, with 0 under the camera."""
        self._level = level
        #: From levelled pixels to the ground: times the first, plus the second.
        self.turn, self.shift = 1 + 0j, 0j
        self.lost = 0
        self._grey: Array | None = None
        self._corners, self._ground, self._began_with = (
            np.empty((0, 2), "f4"),
            np.empty(0, complex),
            0,
        )

    def to_ground(self, pixels: Array) -> Array:
        return self.turn * to_complex(self._level(pixels)) + self.shift

    def magnify(self, factor: float) -> None:
        """Zooms the last frame to match the next, or a change of lens would lose the ground."""
        if self._grey is not None:
            middle = (np.array(self._grey.shape[::-1]) - 1) / 2
            warp = np.column_stack([factor * np.eye(2), (1 - factor) * middle])
            self._grey = cv2.warpAffine(self._grey, warp, self._grey.shape[::-1])
            self._corners = (middle + factor * (self._corners - middle)).astype("f4")

    def follow(self, bgr: Array, animals: Sightings) -> None:
        shrink = min(1.0, _WIDTH / bgr.shape[1])
        grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
        grey = cv2.resize(grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        bare = np.full(grey.shape, 255, np.uint8)  # animals and their shadows move by themselves
        for centre, size in zip(animals.centres * shrink, animals.sizes * shrink, strict=True):
            cv2.circle(bare, centre.astype(int).tolist(), math.ceil(1.3 * size.max()) + 8, 0, -1)
        if self._grey is not None and not self._moved(grey, bare, shrink):
            self.lost += 1
            self._corners = self._corners[:0]
        self._grey = grey
        if len(self._corners) <= max(_FEWEST, _RENEWED_BELOW * self._began_with):
            corners = cv2.goodFeaturesToTrack(grey, _FEATURES, 0.001, grey.shape[1] / 50, mask=bare)
            self._corners = np.empty((0, 2), "f4") if corners is None else corners.reshape(-1, 2)
            self._ground = self.to_ground((self._corners + 0.5) / shrink)
            self._began_with = len(self._corners)

    def _moved(self, grey: Array, bare: Array, shrink: float) -> bool:
        if len(self._corners) < _FEWEST:
            return False
        corners, found, _ = cv2.calcOpticalFlowPyrLK(self._grey, grey, self._corners, None, **_FLOW)
        kept = found.ravel().astype(bool) & ((corners > 4) & (corners + 4 < grey.shape[::-1])).all(
            axis=1
        )
        kept[kept] = bare[tuple(corners[kept].astype(int).T[::-1])] > 0
        corners, ground = corners[kept], self._ground[kept]
        if len(corners) < _FEWEST:
            return False
        levelled = self._level((corners + 0.5) / shrink)
        tolerance = 1.5 * abs(self.turn) / shrink
        fit, agree = cv2.estimateAffinePartial2D(
            levelled, to_points(ground), ransacReprojThreshold=tolerance
        )
        if fit is None or agree.sum() < max(_FEWEST, len(corners) / 4):
            return False
        self.turn, self.shift = complex(*fit[:, 0]), complex(*fit[:, 2])
        self._corners, self._ground = corners[agree.ravel() > 0], ground[agree.ravel() > 0]
        return True
