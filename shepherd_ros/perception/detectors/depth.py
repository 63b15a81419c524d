"""Finds animals in a stereo camera's depth image, as whatever stands at their height."""

import cv2
import numpy as np

from shepherd_ros.core.geometry import NO_POINTS, Array, norm
from shepherd_ros.core.mission import BodySize
from shepherd_ros.core.paddock import Site
from shepherd_ros.perception.detectors import blobs
from shepherd_ros.perception.detectors.ground import heights_above_ground
from shepherd_ros.perception.detectors.projection import Projection
from shepherd_ros.perception.detectors.ranks import split_into_animals
from shepherd_ros.perception.detectors.views import bearing_bins

_MOST_COLUMNS = 400
_FARTHEST = 60.0  # m
_FENCE_THICKNESS = 0.3  # m
_BEARINGS = 720


def animals_in(
    metres: Array, projection: Projection, body: BodySize, site: Site, overhead: bool
) -> tuple[Array, Array]:
    """Their positions, and a mask of the pixels that stand above the ground."""
    step, eye = 1 + metres.shape[1] // _MOST_COLUMNS, projection.eye
    sampled = metres[::step, ::step]
    rows, columns = ((sampled > 0) & (sampled < _FARTHEST)).nonzero()
    levels = np.zeros(sampled.shape, np.uint8)
    if not len(rows):
        return NO_POINTS, np.zeros(metres.shape, np.uint8)
    places, heights = projection.lifted(
        step * np.column_stack([columns, rows]), sampled[rows, columns]
    )
    if overhead:  # a drone's height is seldom right to within a sheep's
        heights -= np.percentile(heights, 25)
    else:
        heights = heights_above_ground(places - eye[:2], heights)
    standing = ((heights > 0.45 * body.height) & (heights < 1.5 * body.height)).nonzero()[0]
    walls = site.solid.near(eye, _FARTHEST)
    standing = standing[walls.clearance(places[standing]) > _FENCE_THICKNESS]
    levels[rows[standing], columns[standing]] = 170 * heights[standing] / body.height
    mask = cv2.resize(levels, None, fx=step, fy=step, interpolation=cv2.INTER_NEAREST)
    mask = mask[: metres.shape[0], : metres.shape[1]]
    if overhead:
        return blobs.from_above(mask, projection, body, _FARTHEST), mask
    offsets = places[standing] - eye[:2]
    bins = bearing_bins(offsets, _BEARINGS)
    return eye[:2] + split_into_animals(bins, norm(offsets), _BEARINGS, body), mask
