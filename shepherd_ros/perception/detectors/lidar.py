"""Finds animals, teammates, people and obstacles in a LaserScan or a PointCloud2."""

import math
from itertools import pairwise

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from shepherd_ros.core.frames import sensor_frame
from shepherd_ros.core.geometry import NO_POINTS, Array, centroid, clamp, directions, norm, unit
from shepherd_ros.core.grouping import sub_flocks
from shepherd_ros.core.mission import BodySize
from shepherd_ros.core.paddock import Site
from shepherd_ros.core.profile import Lidar
from shepherd_ros.core.values import Cloud, Detections, Kind, Pose, Scan
from shepherd_ros.perception.detectors.ground import AIMING_ERROR, heights_above_ground
from shepherd_ros.perception.detectors.views import RadialView, bearing_bins, bin_directions

_OWN_BODY = 0.6  # m
_FENCE_THICKNESS = 0.2  # m, with the error of the map and of our position
_ROBOT_RADIUS = 0.8  # m
_CANOPY = 2.6  # m
_OBSTACLES_WITHIN, _OBSTACLE_BEARINGS = 7.0, 120
_TALL_RADIUS = 0.45  # m round what is taller than any animal, such as a person
_TALL, _PERSON = 1.3, 1.7  # of an animal's height, which none reaches with its head up; m
_WIDEST_GROUP = 3.0  # m; what is tall and wider is a hedge, a wall or a vehicle
_LOW, _LOW_LOOKS = 0.92, -1.0  # of an animal's height; the log odds for what is under that
_MOST_RANKS = 3
_MOST_BEARINGS = 1440
_KINDS = Kind.ANIMAL.value, Kind.ROBOT.value, Kind.TALL.value


def person_range(lidar: Lidar, body: BodySize) -> float:
    """How far off some ring is sure to strike a grown person above the animals. It may be 0."""
    if lidar.rings == 1 or lidar.elevation[1] <= 0:
        return 0.0
    band = _PERSON - _TALL * body.height
    return clamp(band / (_ring_gap(lidar) + 2 * AIMING_ERROR), 0.0, lidar.range)


def _ring_gap(lidar: Lidar) -> float:
    return (lidar.elevation[1] - lidar.elevation[0]) / (lidar.rings - 1)


class LidarDetector:
    def __init__(self, lidar: Lidar, site: Site, body: BodySize) -> None:
        self._lidar, self._site, self._body = lidar, site, body
        self._bearings = min(lidar.beams, _MOST_BEARINGS)
        self._tells_height = person_range(lidar, body) > 0

    def detect(self, reading: Scan | Cloud, pose: Pose) -> Detections:
        origin, to_map = sensor_frame(pose, self._lidar.mount)
        offsets, intensities, heights, tall = self._standing_returns(reading, pose, origin, to_map)
        origin = origin[:2]
        ranges = norm(offsets)
        # Binned in the robot's own frame, so that each beam keeps a bin to itself.
        cos, sin = math.cos(pose.yaw), math.sin(pose.yaw)
        to_body = np.array([[cos, -sin], [sin, cos]])
        bins = bearing_bins(offsets @ to_body, self._bearings)
        reach = np.full(self._bearings, self._lidar.range)
        np.minimum.at(reach, bins, ranges)

        walls = self._site.solid.near(origin, self._lidar.range)
        unmapped = walls.clearance(offsets + origin) - _FENCE_THICKNESS - 0.003 * ranges
        # A fence that is not where we expect it is no animal, but it is still in the way.
        wanted = unmapped > 2 * (pose.error + pose.yaw_error * ranges)
        obstacles = _nearest_by_bearing(offsets[(unmapped > 0) & (ranges < _OBSTACLES_WITHIN)])
        tall = tall[walls.clearance(tall + origin) > _FENCE_THICKNESS + 0.1 + 2 * pose.error]
        if len(tall):
            wanted &= cKDTree(tall).query(offsets)[0] > _TALL_RADIUS
        uprights = _uprights(tall[norm(tall) <= self._lidar.range])
        robots = _teammates(offsets[wanted & (intensities >= self._lidar.reflector_intensity)])
        for robot in robots:
            wanted &= norm(offsets - robot) > _ROBOT_RADIUS
        animals = split_into_animals(bins[wanted], ranges[wanted], self._bearings, self._body)

        positions = np.concatenate([animals @ to_body.T, robots, uprights]) + origin
        kinds = np.repeat(_KINDS, [len(animals), len(robots), len(uprights)])
        looks = np.zeros(len(kinds))
        if self._tells_height:
            low = self._low(animals @ to_body.T, offsets[wanted], heights[wanted])
            looks[: len(animals)] = _LOW_LOOKS * low
        # A person beyond the fence may step over it.
        ours = self._site.contains(positions) | (kinds == Kind.TALL.value)
        errors = 0.4 * self._body.width + 0.003 * norm(positions - origin)
        # A beam that ends on an animal's flank has all but reached its centre.
        turn = round(pose.yaw * self._bearings / math.tau)
        reach = np.minimum(np.roll(reach, turn) + self._body.width, 0.9 * self._lidar.range)
        if len(walls):  # too far off, or too low, to return a beam, a wall still hides things
            rays = bin_directions(np.arange(self._bearings), self._bearings) * reach[:, None]
            eye = pose.z + self._lidar.mount[2]
            reach *= np.minimum(walls.first_crossing(origin, origin + rays, eye, 0.5), 1.0)
        view = RadialView(origin, reach)
        found = positions[ours], kinds[ours], errors[ours]
        return Detections(
            reading.t, *found, view, obstacles=obstacles + origin, looks=looks[ours], from_lidar=True
        )

    def _low(self, animals: Array, returns: Array, heights: Array) -> Array:
        """Which are too low to be standing: the next ring passed over them at a back's height."""
        level = heights + _ring_gap(self._lidar) * norm(returns) >= _LOW * self._body.height
        return cdist(animals, returns[level]).min(axis=1, initial=np.inf) > 0.6 * self._body.length

    def _standing_returns(
        self, reading: Scan | Cloud, pose: Pose, origin: Array, to_map: Array
    ) -> tuple[Array, Array, Array, Array]:
        """Level offsets of returns at an animal's height, their intensities and heights, and the
        offsets of those above."""
        tall = NO_POINTS
        if isinstance(reading, Scan):
            beams = np.isfinite(reading.ranges).nonzero()[0]
            angles = reading.first_angle + reading.angle_step * beams
            offsets = directions(angles) * reading.ranges[beams, None] @ to_map[:2, :2].T
            intensities, heights = reading.intensities[beams], np.zeros(len(beams))
        else:
            points, intensities = reading.points, reading.intensities
            if not np.isfinite(points).all():
                finite = np.isfinite(points).all(axis=1)
                points, intensities = points[finite], intensities[finite]
            if not len(points):
                return NO_POINTS, np.empty(0), np.empty(0), tall
            turned = (to_map.astype(points.dtype) @ points.T).T
            rise = self._expected_rise(turned[:, :2], pose, origin, to_map[:, 2])
            heights = heights_above_ground(turned[:, :2], turned[:, 2] + origin[2] - rise)
            grass = self._site.terrain.grass if self._site.terrain else 0.0
            doubt = 2 * AIMING_ERROR * np.abs(turned[:, :2]).max(axis=1)
            standing = heights > max(0.4 * self._body.height, grass + 0.08) + doubt
            above = standing & (heights >= _TALL * self._body.height)
            standing &= ~above
            above &= (heights > _TALL * self._body.height + doubt) & (heights < _CANOPY)
            if self._tells_height:  # what the top ring strikes may be of any height
                top = math.tan(self._lidar.elevation[1] - _ring_gap(self._lidar) / 2)
                rows = (heights > origin[2]).nonzero()[0]
                rows = rows[heights[rows] < _PERSON]
                above[rows[points[rows, 2] > top * norm(points[rows, :2])]] = True
            tall = turned[above, :2].astype(float)
            offsets, intensities = turned[standing, :2].astype(float), intensities[standing]
            heights = heights[standing]
        ranges = norm(offsets)
        usable = (ranges > _OWN_BODY) & (ranges <= self._lidar.range)
        return offsets[usable], intensities[usable], heights[usable], tall[norm(tall) > _OWN_BODY]

    def _expected_rise(self, offsets: Array, pose: Pose, origin: Array, up: Array) -> Array:
        """Of the ground, from under the robot to under each return."""
        if terrain := self._site.terrain:
            return terrain.height(offsets + origin[:2]) - terrain.height(pose.position[None])
        # A walking robot's body lies along the ground; a flying one's says nothing of it.
        return offsets @ (-up[:2] / up[2] if pose.z < 0.5 else np.zeros(2))


def _nearest_by_bearing(offsets: Array) -> Array:
    offsets = offsets[norm(offsets).argsort()]
    return offsets[np.unique(bearing_bins(offsets, _OBSTACLE_BEARINGS), return_index=True)[1]]


def _uprights(tall: Array) -> Array:
    """Where people may be. Several that stand together are at the nearest of them."""
    labels, uprights = sub_flocks(tall, _TALL_RADIUS), [NO_POINTS]
    for label in range(labels.max(initial=-1) + 1):
        points = tall[labels == label]
        if (width := float(norm(np.ptp(points, axis=0)))) < _WIDEST_GROUP:
            nearest = points[norm(points).argmin()]
            uprights.append((centroid(points) if width < 2 * _TALL_RADIUS else nearest)[None])
    return np.concatenate(uprights)


def _teammates(bright: Array) -> Array:
    if not len(bright):
        return bright
    labels = sub_flocks(bright, _ROBOT_RADIUS)
    faces = np.array([centroid(bright[labels == label]) for label in range(labels.max() + 1)])
    return faces + 0.2 * unit(faces)


def split_into_animals(bins: Array, ranges: Array, bearings: int, body: BodySize) -> Array:
    """Centres, from returns by bearing. On a slope, ranks of animals show one above another."""
    ranks: list[tuple[Array, Array]] = []
    while len(bins) and len(ranks) < _MOST_RANKS:
        nearest = np.full(bearings, np.inf)
        np.minimum.at(nearest, bins, ranges)
        ranks.append(_split_rank(nearest, body))
        behind = ranges > nearest[bins] + 0.8 * body.length
        bins, ranges = bins[behind], ranges[behind]
    if not ranks:
        return NO_POINTS
    faces, breadths = (np.concatenate(parts) for parts in zip(*ranks, strict=True))
    # Seen end on, the centre is farther behind the face than when seen side on.
    depths = np.interp(breadths, (body.width, body.length), (0.36 * body.length, 0.4 * body.width))
    centres = faces + unit(faces) * np.reshape(depths, (-1, 1))
    return _without_fragments(centres, faces, breadths, body)


def _split_rank(nearest: Array, body: BodySize) -> tuple[Array, Array]:
    """The middle and breadth of each animal's near side. Those that touch part at the crease."""
    count = len(nearest)
    bins = np.isfinite(nearest).nonzero()[0]
    # Starting after the widest gap keeps whole any animal that is straight behind the robot.
    bins = np.roll(bins, -int(np.diff(bins, prepend=bins[-1] - count).argmax()))
    ranges = nearest[bins]
    rays = bin_directions(bins, count)
    points = rays * ranges[:, None]
    spacing = ranges * (math.tau / count)

    apart = norm(np.diff(points, axis=0)) > 0.6 * body.width + 1.5 * spacing[1:]
    # A body is convex, so a return beyond the ones on both sides of it is where two meet.
    crease = np.zeros(len(bins), dtype=bool)
    for step in (1, 3):
        if len(bins) > 2 * step:
            sides = np.maximum(ranges[: -2 * step], ranges[2 * step :])
            crease[step:-step] |= ranges[step:-step] > sides + 0.15 * body.width
    edges = [0, *((apart | crease[1:]).nonzero()[0] + 1).tolist(), len(bins)]

    pieces = []  # how broad, first return, one past the last
    for start, end in pairwise(edges):
        breadth = math.dist(points[start], points[end - 1]) + spacing[start]
        animals = 1 if breadth < 1.4 * body.length else round(breadth / (0.8 * body.length))
        cuts = [start + (end - start) * part // animals for part in range(animals + 1)]
        pieces += [(breadth / animals, a, b) for a, b in pairwise(cuts) if b > a]
    breadths, starts, ends = np.array(pieces).T
    return np.add.reduceat(points, starts.astype(int)) / (ends - starts)[:, None], breadths


def _without_fragments(centres: Array, faces: Array, breadths: Array, body: BodySize) -> Array:
    """A head, or a sliver past a nearer animal, is not another animal beside its own body."""
    order = np.argsort(-breadths)
    centres, faces, slight = centres[order], faces[order], breadths[order] < 0.65 * body.width
    crowded = norm(centres[:, None] - centres) < 0.8 * body.width
    crowded[slight] |= norm(faces[slight, None] - centres) < 0.75 * body.length
    kept = np.tril(crowded, -1).sum(axis=1) == 0
    # A glimpse past a nearer animal says too little of where the rest of the body is.
    glimpsed = breadths[order] < 0.45 * body.width
    rays, ranges = unit(faces[glimpsed]), norm(faces[glimpsed])[:, None]
    along, aside = rays @ faces.T, rays[:, ::-1] * (-1, 1) @ faces.T
    in_front = (along > 0) & (along < ranges - body.length) & (np.abs(aside) < 0.8 * body.length)
    kept[glimpsed] &= ~in_front.any(axis=1)
    return centres[kept]
