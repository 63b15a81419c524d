"""Finds animals, teammates, people and obstacles in a LaserScan or a PointCloud2."""

import math
from typing import NamedTuple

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
from shepherd_ros.perception.detectors.ranks import broad_bodies, split_into_animals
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
_LYING, _AMONG = 0.15, 6.0  # of an animal's height, above which one may lie; m from others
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


class _Returns(NamedTuple):
    """Level offsets of those at an animal's height, with their intensities and heights."""

    offsets: Array = NO_POINTS
    intensities: Array = np.empty(0)
    heights: Array = np.empty(0)
    #: The offsets of those that are higher, and of those that are lower but clear of the grass.
    tall: Array = NO_POINTS
    low: Array = NO_POINTS


class LidarDetector:
    def __init__(self, lidar: Lidar, site: Site, body: BodySize) -> None:
        self._lidar, self._site, self._body = lidar, site, body
        self._bearings = min(lidar.beams, _MOST_BEARINGS)
        self._tells_height = person_range(lidar, body) > 0

    def detect(self, reading: Scan | Cloud, pose: Pose) -> Detections:
        origin, to_map = sensor_frame(pose, self._lidar.mount)
        offsets, intensities, heights, tall, low = self._returns(reading, pose, origin, to_map)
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
        if len(animals) and len(low):
            low = low[walls.clearance(low + origin) > 2 * (_FENCE_THICKNESS + pose.error)]
            animals = np.concatenate([animals, self._lying_among(animals, low @ to_body, reach)])

        positions = np.concatenate([animals @ to_body.T, robots, uprights]) + origin
        kinds = np.repeat(_KINDS, [len(animals), len(robots), len(uprights)])
        looks = np.zeros(len(kinds))
        if self._tells_height:
            is_low = self._low(animals @ to_body.T, offsets[wanted], heights[wanted])
            looks[: len(animals)] = _LOW_LOOKS * is_low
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
            reading.t,
            *found,
            view,
            obstacles=obstacles + origin,
            looks=looks[ours],
            from_lidar=True,
        )

    def _lying_among(self, standing: Array, low: Array, reach: Array) -> Array:
        """From afar, one ring strikes a lying animal, and low. Alone, that would be a tussock."""
        bins, ranges = bearing_bins(low, self._bearings), norm(low)
        own = ranges < reach[bins] - 0.75 * self._body.length  # and not under one that stands
        centres = broad_bodies(bins[own], ranges[own], self._bearings, self._body)
        gaps = cdist(centres, standing).min(axis=1)
        return centres[(gaps > self._body.length) & (gaps < _AMONG)]

    def _low(self, animals: Array, returns: Array, heights: Array) -> Array:
        """Which are too low to be standing: the next ring passed over them at a back's height."""
        level = heights + _ring_gap(self._lidar) * norm(returns) >= _LOW * self._body.height
        return cdist(animals, returns[level]).min(axis=1, initial=np.inf) > 0.6 * self._body.length

    def _returns(self, reading: Scan | Cloud, pose: Pose, origin: Array, to_map: Array) -> _Returns:
        tall = low = NO_POINTS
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
                return _Returns()
            turned = (to_map.astype(points.dtype) @ points.T).T
            rise = self._expected_rise(turned[:, :2], pose, origin, to_map[:, 2])
            heights = heights_above_ground(turned[:, :2], turned[:, 2] + origin[2] - rise)
            grass = self._site.terrain.grass if self._site.terrain else 0.0
            doubt = 2 * AIMING_ERROR * np.abs(turned[:, :2]).max(axis=1)
            standing = heights > max(0.4 * self._body.height, grass + 0.08) + doubt
            low = turned[(heights > max(_LYING * self._body.height, grass) + doubt) & ~standing, :2]
            above = standing & (heights >= _TALL * self._body.height)
            standing &= ~above
            above &= (heights > _TALL * self._body.height + doubt) & (heights < _CANOPY)
            if self._tells_height:  # what the top ring strikes may be of any height
                top = math.tan(self._lidar.elevation[1] - _ring_gap(self._lidar) / 2)
                rows = (heights > origin[2]).nonzero()[0]
                rows = rows[heights[rows] < _PERSON]
                above[rows[points[rows, 2] > top * norm(points[rows, :2])]] = True
            tall = turned[above, :2]
            offsets, intensities = turned[standing, :2].astype(float), intensities[standing]
            heights = heights[standing]
        ranges = norm(offsets)
        usable = (ranges > _OWN_BODY) & (ranges <= self._lidar.range)
        tall, low = (each[norm(each) > _OWN_BODY].astype(float) for each in (tall, low))
        return _Returns(offsets[usable], intensities[usable], heights[usable], tall, low)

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
