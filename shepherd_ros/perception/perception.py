"""One robot's whole perception: readings and poses in, a scene out."""

import math
import zlib
from collections import deque

import numpy as np

from shepherd_ros.core.geometry import Array, Region, norm
from shepherd_ros.core.mission import Mission
from shepherd_ros.core.values import (
    Detections,
    Image,
    Kind,
    Pose,
    Reading,
    Report,
    Scene,
    Tracks,
    View,
    all_finite,
)
from shepherd_ros.perception.camera import CameraDetector
from shepherd_ros.perception.lidar import LidarDetector
from shepherd_ros.perception.tracker import Tracker

TEAMMATE_MEMORY = 5.0  # s
REPORT_PERIOD = 0.4  # s
_OLD_NEWS = 2.0  # s
_SAME_ROBOT = 1.5  # m
_POSES_KEPT, _VIEWS_KEPT = 100, 40


class Perception:
    def __init__(self, mission: Mission, name: str = "") -> None:
        profile, site, body = mission.profile, mission.site, mission.body
        self._camera = profile.camera and CameraDetector(profile.camera, site, body)
        self._lidar = profile.lidar and LidarDetector(profile.lidar, site, body)
        self._animals = Tracker(site.solid, mission.head_count)
        self._robots = Tracker(site.solid, memory=TEAMMATE_MEMORY)
        self._stale_after = mission.safety.stale_after
        self._poses: deque[Pose] = deque(maxlen=_POSES_KEPT)
        self._views: deque[Array] = deque(maxlen=_VIEWS_KEPT)
        fitted = {"camera": profile.camera, "lidar": profile.lidar}
        self._read_at = {name: -math.inf for name, sensor in fitted.items() if sensor}
        self._scene_at = -math.inf
        self._sender, self._watching = zlib.crc32(name.encode()), mission.role == "watch"
        self._main_sensor = "lidar" if profile.lidar else "camera"
        self._news: Report | None = None
        self._own_view: View | None = None
        self._used_at: dict[int, float] = {}
        self._linked = mission.link
        self._reported_at = -math.inf
        self._heard_from: dict[int, Report] = {}

    def locate(self, pose: Pose) -> None:
        if all_finite(*pose):
            self._poses.append(pose)

    def read(self, reading: Reading) -> Detections | None:
        """Detects and tracks. A frame is skipped if the robot's pose at that time is unknown."""
        pose = self._pose_at(reading.t)
        if pose is None:
            return None
        if isinstance(reading, Detections):  # made elsewhere, in place of every sensor
            detections, sensors = reading, list(self._read_at)
        elif isinstance(reading, Image):
            assert self._camera
            detections, sensors = self._camera.detect(reading, pose), ["camera"]
        else:
            assert self._lidar
            detections, sensors = self._lidar.detect(reading, pose), ["lidar"]
        for sensor in sensors:
            self._read_at[sensor] = max(self._read_at[sensor], reading.t)
        for kind, tracker in ((Kind.ANIMAL, self._animals), (Kind.ROBOT, self._robots)):
            these = detections.kinds == kind.value
            positions, errors = detections.positions[these], detections.errors[these]
            tracker.update(detections.t, positions, errors, detections.view)
        if detections.view is None:
            return detections
        outline = detections.view.outline
        self._views.append(outline)
        due = reading.t - self._reported_at > REPORT_PERIOD - 0.01
        if self._linked and due and self._main_sensor in sensors:
            self._own_view = detections.view
            these = detections.kinds == Kind.ANIMAL.value
            found = detections.positions[these], detections.kinds[these], detections.errors[these]
            position = None if self._watching else pose.position
            self._news = Report(
                self._sender, position, Detections(reading.t, *found, Region(outline))
            )
            self._reported_at = reading.t
        return detections

    def report(self) -> Report | None:
        """What there is to tell teammates, once."""
        news, self._news = self._news, None
        return news

    def hear(self, report: Report) -> None:
        """A teammate's sight adds to ours, but never stands in for it: our own must stay fresh."""
        seen = report.animals
        timely = self._poses and abs(seen.t - self._poses[-1].t) <= self._stale_after
        if report.sender == self._sender or not (self._linked and timely):
            return
        assert seen.view
        # What we can see for ourselves is no news, though empty ground now and then may be.
        news = not (self._own_view and self._own_view.contains(seen.positions).all())
        if news or seen.t - self._used_at.get(report.sender, -math.inf) > _OLD_NEWS:
            self._used_at[report.sender] = seen.t
            self._animals.update(seen.t, seen.positions, seen.errors, seen.view, own=False)
        self._views.append(seen.view.outline)
        self._heard_from[report.sender] = report

    def scene(self) -> Scene | None:
        """A new scene once every sensor has moved on. It is as old as the slowest of them."""
        t = min(self._read_at.values())
        if t <= self._scene_at:
            return None
        self._scene_at = t
        views = tuple(self._views)
        self._views.clear()
        return Scene(t, self._animals.tracks(), self._teammates(t), views)

    def _teammates(self, t: float) -> Tracks:
        seen = self._robots.tracks()
        told = [
            report.position
            for report in self._heard_from.values()
            if report.position is not None
            and t - report.animals.t < TEAMMATE_MEMORY
            and not (norm(seen.positions - report.position) < _SAME_ROBOT).any()
        ]
        return seen + Tracks.standing(np.array(told)) if told else seen

    def silences(self, now: float) -> list[str]:
        """The sensors that have given nothing usable for too long, in words."""
        return [
            f"no {sensor} for {now - t:.1f} s" if math.isfinite(t) else f"no {sensor} yet"
            for sensor, t in self._read_at.items()
            if now - t > self._stale_after
        ]

    def _pose_at(self, t: float) -> Pose | None:
        nearest = None
        for pose in reversed(self._poses):
            if nearest and abs(pose.t - t) > abs(nearest.t - t):
                break
            nearest = pose
        return nearest.at(t) if nearest and abs(nearest.t - t) <= self._stale_after else None
