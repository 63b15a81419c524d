"""Finds animals in a colour image by their coats, which are grey where grass is green."""

import math

import cv2
import numpy as np
from scipy.spatial import cKDTree

from shepherd_ros.core.geometry import NO_POINTS, Array, norm, unit
from shepherd_ros.core.mission import BodySize
from shepherd_ros.core.paddock import Site
from shepherd_ros.core.profile import Camera
from shepherd_ros.core.values import Detections, Image, Kind, Pose, View
from shepherd_ros.perception.projection import Projection, Undistorter
from shepherd_ros.perception.views import Footprint, RadialView, bearing_bins, bin_directions

_OVERHEAD = 3.0  # animal heights, above which a camera looks down on their backs
_CELLS_PER_WIDTH = 4.5  # of an animal, in the plan view
_BACK = 0.88  # of an animal's height: where its brightest part is
_FLANK = 0.52  # of an animal's height: how deep its body looks from the side
_ROBOT_FLANK = 0.45  # m
_SIDE_RANGE_ERROR = 0.25
_BEARINGS = 180
_CUBES = np.linspace(0, 1, 256, dtype=np.float32) ** 3
_EDGE = np.linspace(0, 1, 6, endpoint=False)
_BORDER = np.column_stack(
    [
        np.concatenate([_EDGE, np.ones(6), 1 - _EDGE, np.zeros(6)]),
        np.concatenate([np.zeros(6), _EDGE, np.ones(6), 1 - _EDGE]),
    ]
)


class CameraDetector:
    def __init__(self, camera: Camera, site: Site, body: BodySize) -> None:
        self._camera, self._site, self._body = camera, site, body
        self._undistort = Undistorter()

    def detect(self, image: Image, pose: Pose) -> Detections:
        projection = Projection(self._camera, image.lens, pose, self._site.terrain)
        eye = projection.eye
        blue, green, red = cv2.split(self._undistort(image))
        coats, wraps = _coats(blue, green, red), _wraps(green, red)
        view: View
        if eye[2] > _OVERHEAD * self._body.height:
            animals = self._from_above(cv2.bitwise_and(green, coats), projection)
            robots = projection.to_ground(_blob_centres(wraps), 0.6, 2 * self._camera.range)
            view = self._footprint(image, projection)
            error_per_metre = 0.08 / eye[2]
        else:
            animals = self._from_the_side(coats, _FLANK * self._body.height, image, projection)
            robots = self._from_the_side(wraps, _ROBOT_FLANK, image, projection)
            view = self._wedge(image, projection, cv2.bitwise_or(coats, wraps))
            error_per_metre = _SIDE_RANGE_ERROR

        positions = np.concatenate([animals, robots])
        kinds = np.repeat([Kind.ANIMAL.value, Kind.ROBOT.value], [len(animals), len(robots)])
        ranges = norm(positions - eye[:2])
        ours = (ranges < self._camera.range) & self._site.has_room(positions, 0.1)
        errors = 0.25 * self._body.width + error_per_metre * ranges
        return Detections(image.t, positions[ours], kinds[ours], errors[ours], view)

    def _from_above(self, brightness: Array, projection: Projection) -> Array:
        """In a plan view every back is one size, and its own hill of light even in a crowd."""
        left, top, width, height = cv2.boundingRect(brightness)
        if not width:
            return NO_POINTS
        body, back = self._body, _BACK * self._body.height
        box = _BORDER * (width, height) + (left, top)
        extent = projection.to_ground(box, back, self._camera.range + body.length)
        corner, cell = extent.min(axis=0) - body.length, body.width / _CELLS_PER_WIDTH
        size = np.ceil((extent.max(axis=0) + body.length - corner) / cell).astype(int)
        plan = projection.plan_view(brightness, corner, size, cell, back)

        # Cubing deepens the shade between backs that touch.
        hills = cv2.GaussianBlur(cv2.LUT(plan, _CUBES), (7, 7), 0.22 * _CELLS_PER_WIDTH)
        highest_near = cv2.dilate(hills, np.ones((3, 3), np.uint8))
        # Heads, legs and specks are too narrow to fill their surroundings.
        bright = cv2.compare(plan, cv2.dilate(plan, np.ones((9, 9), np.uint8)) >> 1, cv2.CMP_GT)
        broad = cv2.GaussianBlur(bright, (9, 9), 0.3 * _CELLS_PER_WIDTH) > 0.73 * 255
        tops = cv2.findNonZero(((hills >= highest_near) & broad).view(np.uint8))
        if tops is None:
            return NO_POINTS
        tops = tops.reshape(-1, 2)
        return _thinned(tops * cell + corner, hills[tops[:, 1], tops[:, 0]], 0.85 * body.width)

    def _from_the_side(
        self, mask: Array, depth: float, image: Image, projection: Projection
    ) -> Array:
        """So low, the ground's slope would swamp a projected range: apparent size gives it."""
        thickness = (cv2.reduce(mask, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0] // 255).tolist()
        focal = image.lens.matrix[1, 1]
        thinnest = max(2.0, 0.6 * depth * focal / self._camera.range)
        solid = np.array([0, *thickness, 0]) >= thinnest
        edges = np.diff(solid).nonzero()[0].tolist()
        columns, depths = [], []
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            run = sorted(thickness[start:end])
            pixels_per_metre = run[len(run) // 2] / depth
            breadth = (end - start) / pixels_per_metre
            if breadth > 0.5 * self._body.width:
                count = max(1, round(breadth / self._body.length))
                columns += [start + (end - start) * (i + 0.5) / count for i in range(count)]
                depths += [focal / pixels_per_metre] * count
        if not columns:
            return NO_POINTS
        rays = projection.rays(np.column_stack([columns, [image.lens.matrix[1, 2]] * len(columns)]))
        return projection.eye[:2] + rays[:, :2] * np.array(depths)[:, None]

    def _footprint(self, image: Image, projection: Projection) -> Footprint:
        # Short of the frame's edge and the range, where an animal may or may not be found.
        border = (0.04 + 0.92 * _BORDER) * (image.lens.width, image.lens.height)
        outline = projection.to_ground(border, _BACK * self._body.height, 0.9 * self._camera.range)
        walls = self._site.solid.near(projection.eye, self._camera.range)
        return Footprint(outline, projection.eye, walls, self._body.height)

    def _wedge(self, image: Image, projection: Projection, mask: Array) -> RadialView:
        """Only bearings with nothing on them: ranges are too rough to clear ground by."""
        eye, lens = projection.eye[:2], image.lens
        rays = bin_directions(np.arange(_BEARINGS), _BEARINGS)
        ahead = unit(projection.rays(lens.matrix[None, :2, 2])[0, :2])
        half_angle = math.atan(lens.width / 2 / lens.matrix[0, 0])
        reach = np.where(rays @ ahead > math.cos(0.9 * half_angle), 0.7 * self._camera.range, 0.0)
        columns = (cv2.reduce(mask, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0] > 255).nonzero()[0]
        taken = projection.rays(
            np.column_stack([columns, np.full(len(columns), lens.matrix[1, 2])])
        )
        reach[bearing_bins(taken, _BEARINGS)] = 0.0
        walls = self._site.solid.near(eye, self._camera.range)
        reach *= np.minimum(walls.first_crossing(eye, eye + rays * reach[:, None]), 1.0)
        return RadialView(eye, reach)


def _coats(blue: Array, green: Array, red: Array) -> Array:
    """Pixels much nearer to grey than this frame's ground is, in sun or shade, and not sky."""
    ratios = blue[::16, ::16] / (green[::16, ::16] + 1.0)
    ground = float(np.partition(ratios, ratios.size // 4, axis=None)[ratios.size // 4])
    threshold = min(0.85, max(0.72, (ground + 0.95) / 2))
    greyish = cv2.compare(blue, cv2.convertScaleAbs(green, alpha=threshold), cv2.CMP_GT)
    not_sky = cv2.compare(blue, cv2.convertScaleAbs(red, alpha=1.12, beta=4), cv2.CMP_LT)
    return cv2.bitwise_and(greyish, not_sky)


def _wraps(green: Array, red: Array) -> Array:
    """The orange that teammates wear."""
    return cv2.compare(red, cv2.convertScaleAbs(green, alpha=1.5, beta=20), cv2.CMP_GT)


def _blob_centres(mask: Array) -> Array:
    if not cv2.countNonZero(mask):
        return NO_POINTS
    _, _, stats, centres = cv2.connectedComponentsWithStats(mask)
    return centres[1:][stats[1:, cv2.CC_STAT_AREA] >= 6]


def _thinned(points: Array, levels: Array, spacing: float) -> Array:
    """Of any two that are closer than `spacing`, the brighter."""
    first, second = cKDTree(points).query_pairs(spacing, output_type="ndarray").T
    return np.delete(points, np.where(levels[first] < levels[second], first, second), axis=0)
