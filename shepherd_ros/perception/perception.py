"""One robot's whole perception: readings and poses in, a scene out."""

import math
from collections import deque

from shepherd_ros.core.geometry import Array
from shepherd_ros.core.mission import Mission
from shepherd_ros.core.values import (
    Depth,
    Detections,
    Image,
    Kind,
    Pose,
    Reading,
    Report,
    Scene,
    all_finite,
)
from shepherd_ros.perception.camera import CameraDetector
from shepherd_ros.perception.lidar import LidarDetector
from shepherd_ros.perception.link import TEAMMATE_MEMORY, Link
from shepherd_ros.perception.networks.catalogue import finder_for
from shepherd_ros.perception.tracker import Tracker

_POSES_KEPT, _VIEWS_KEPT = 100, 40


class Perception:
    def __init__(self, mission: Mission, name: str = "") -> None:
        profile, site, body = mission.profile, mission.site, mission.body
        self._camera = profile.camera and CameraDetector(
            profile.camera, site, body, finder_for(mission)
        )
        self._lidar = profile.lidar and LidarDetector(profile.lidar, site, body)
        self._animals = Tracker(site.solid, mission.head_count)
        self._robots = Tracker(site.solid, memory=TEAMMATE_MEMORY)
        self._stale_after = mission.safety.stale_after
        self._poses: deque[Pose] = deque(maxlen=_POSES_KEPT)
        self._views: deque[Array] = deque(maxlen=_VIEWS_KEPT)
        fitted = {"camera": profile.camera, "lidar": profile.lidar}
        self._read_at = {name: -math.inf for name, sensor in fitted.items() if sensor}
        self._scene_at = -math.inf
        self.link = Link(mission, name)
        self._main_sensor = "lidar" if profile.lidar else "camera"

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
        elif isinstance(reading, Image | Depth):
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
        if detections.view is not None:
            self._views.append(detections.view.outline)
            if self._main_sensor in sensors:
                self.link.saw(detections, pose)
        return detections

    def hear(self, report: Report) -> None:
        """A teammate's sight adds to ours, but never stands in for it: our own must stay fresh."""
        if self._poses and self.link.admit(report, self._poses[-1].t):
            seen = report.animals
            assert seen.view
            if self.link.worth_tracking(report):
                self._animals.update(seen.t, seen.positions, seen.errors, seen.view, own=False)
            self._views.append(seen.view.outline)

    def scene(self) -> Scene | None:
        """A new scene once every sensor has moved on. It is as old as the slowest of them."""
        t = min(self._read_at.values())
        if t <= self._scene_at:
            return None
        self._scene_at = t
        views = tuple(self._views)
        self._views.clear()
        return Scene(
            t, self._animals.tracks(), self.link.teammates(t, self._robots.tracks()), views
        )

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
