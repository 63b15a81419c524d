"""One robot's whole perception: readings and poses in, a scene out."""

import heapq
import math
from collections import deque
from dataclasses import replace

import numpy as np

from shepherd_ros.core.density import Density
from shepherd_ros.core.geometry import NO_POINTS, Array, Region, centroid
from shepherd_ros.core.mission import Mission
from shepherd_ros.core.results import Snapshot
from shepherd_ros.core.values import (
    CLOCK_TOLERANCE,
    Cloud,
    Depth,
    Detections,
    Image,
    Kind,
    Pose,
    Reading,
    Report,
    Scan,
    Scene,
    Tracks,
    all_finite,
)
from shepherd_ros.perception.detectors.camera import CameraDetector
from shepherd_ros.perception.detectors.lidar import LidarDetector, person_range
from shepherd_ros.perception.detectors.networks.catalogue import finder_for
from shepherd_ros.perception.snapshots import Snapshots
from shepherd_ros.perception.tracking.belief import Belief
from shepherd_ros.perception.tracking.link import TEAMMATE_MEMORY, Link
from shepherd_ros.perception.tracking.tracker import ROBOTS, Tracker

_POSES_KEPT, _VIEWS_KEPT, _SNAPSHOTS_KEPT = 100, 40, 20
#: Seconds by which a network's frames may trail the LIDAR's, which keep the robot clear meanwhile.
NETWORK_GRACE = 2.0
_ON_A_FENCE = 0.4  # m
_NOWHERE = Region([(1e9, 1e9), (1e9 + 1, 1e9), (1e9, 1e9 + 1)])


def _no_opinion(places: Array) -> Array:
    return np.full(len(places), np.nan)


class Perception:
    def __init__(self, mission: Mission, name: str = "") -> None:
        profile, site, body = mission.profile, mission.site, mission.body
        finder = finder_for(mission)
        self._camera = profile.camera and CameraDetector(profile.camera, site, body, finder)
        self._lidar = profile.lidar and LidarDetector(profile.lidar, site, body)
        self._mission, self._name = mission, name
        self._stale_after = mission.safety.stale_after
        self._main_sensor = "lidar" if profile.lidar else "camera"
        late = profile.driver and profile.driver.camera and profile.driver.camera.delay
        slow = (profile.camera and (finder or late)) or profile.has_own_detector
        self.camera_may_trail = bool(slow and profile.lidar)
        self._snapshots = Snapshots(mission)
        #: Pictures that have been taken, for whoever keeps them to collect.
        self.snapshots: deque[Snapshot] = deque(maxlen=_SNAPSHOTS_KEPT)
        self._forget()

    def _forget(self) -> None:
        mission = self._mission
        reach = person_range(mission.profile.lidar, mission.body) if mission.profile.lidar else 0.0
        self._belief = Belief(mission.site.solid, mission.closest, mission.pen, reach)
        self._robots = Tracker(mission.site.solid, TEAMMATE_MEMORY, ROBOTS)
        self._obstacles = self._mapped_obstacles = NO_POINTS
        self._density: Density | None = None
        self._poses: deque[Pose] = deque(maxlen=_POSES_KEPT)
        self._views: deque[Array] = deque(maxlen=_VIEWS_KEPT)
        fitted = {"camera": self._camera or mission.profile.has_own_detector, "lidar": self._lidar}
        self._read_at = {name: -math.inf for name, sensor in fitted.items() if sensor}
        self._scene = Scene(-math.inf, Tracks.none())
        self.link = Link(mission, self._name)

    def locate(self, pose: Pose) -> None:
        if not all_finite(*pose):
            return
        last = self._poses[-1] if self._poses else pose
        # What was seen by another clock, or on a wrong heading, is of no use now.
        if pose.t < last.t - CLOCK_TOLERANCE or pose.knows_heading != last.knows_heading:
            self._forget()
        self._poses.append(pose)

    def read(self, reading: Reading) -> Detections | None:
        """Detects and tracks. A frame is skipped if the robot's pose at that time is unknown."""
        pose = self.pose_at(reading.t)
        if pose is None:
            return None
        self.track(reading, pose, detections := self.detect(reading, pose))
        return detections

    def detect(self, reading: Reading, pose: Pose) -> Detections:
        """It changes no track, so one sensor's frames may go through it on another thread."""
        if isinstance(reading, Detections):  # made elsewhere
            beside_lidar = self._mission.profile.has_own_detector and self._lidar
            # As our own camera's would, they then add to what the LIDAR sees, and refute nothing.
            return replace(reading, view=_NOWHERE, cover=_no_opinion) if beside_lidar else reading
        if isinstance(reading, Image | Depth):
            assert self._camera
            return self._camera.detect(reading, pose)
        assert self._lidar
        return self._lidar.detect(reading, pose)

    def track(self, reading: Reading, pose: Pose, detections: Detections) -> None:
        sensors = ["lidar" if isinstance(reading, Scan | Cloud) else "camera"]
        if isinstance(reading, Detections) and not self._mission.profile.has_own_detector:
            sensors = list(self._read_at)  # the simulator's, in place of every sensor
        for sensor in sensors:
            self._read_at[sensor] = max(self._read_at[sensor], reading.t)
        self._belief.update(pose.position, detections)
        robots = detections.kinds == Kind.ROBOT.value
        positions, errors = detections.positions[robots], detections.errors[robots]
        self._robots.update(detections.t, positions, errors, detections.view)
        self._density = detections.density
        if isinstance(reading, Image):
            self.snapshots += self._snapshots.take(reading, pose, self._scene)
        if detections.obstacles is not None:
            self._obstacles = detections.obstacles
        if detections.view not in (None, _NOWHERE):
            assert detections.view
            self._views.append(detections.view.outline)
            if self._main_sensor in sensors and pose.knows_heading:
                self.link.saw(detections, pose)

    def hear_obstacles(self, places: Array) -> None:
        """From another map, which has our own fences in it too."""
        self._mapped_obstacles = places[self._mission.site.solid.clearance(places) > _ON_A_FENCE]

    def hear(self, report: Report) -> None:
        """A teammate's sight adds to ours, but never stands in for it: our own must stay fresh."""
        if self._poses and self.link.admit(report, self._poses[-1].t):
            seen = report.animals
            assert seen.view
            if self.link.worth_tracking(report):
                self._belief.update(centroid(seen.view.outline), seen, own=False)
            self._views.append(seen.view.outline)

    def scene(self) -> Scene | None:
        """A new scene once every sensor has moved on. It is as old as the slowest of them."""
        t = min(self._good_until.values())
        if t <= self._scene.t:
            return None
        views = tuple(self._views)
        self._views.clear()
        scene, robots = self._belief.scene(t), self.link.teammates(t, self._robots.tracks())
        obstacles = np.concatenate([self._obstacles, self._mapped_obstacles, scene.obstacles])
        self._scene = replace(
            scene, robots=robots, views=views, obstacles=obstacles, density=self._density
        )
        return self._scene

    @property
    def _good_until(self) -> dict[str, float]:
        if not self.camera_may_trail:
            return self._read_at
        return self._read_at | {"camera": self._read_at["camera"] + NETWORK_GRACE}

    def silences(self, now: float) -> list[str]:
        """The sensors that have given nothing usable for too long, in words."""
        return [
            f"no {sensor} for {now - t:.1f} s" if math.isfinite(t) else f"no {sensor} yet"
            for sensor, t in self._read_at.items()
            if now - self._good_until[sensor] > self._stale_after
        ]

    def pose_at(self, t: float) -> Pose | None:
        """Its height and tilt are from the two poses nearest in time, since it may be rocking."""
        two = heapq.nsmallest(2, self._poses, lambda pose: abs(pose.t - t))
        if not two or abs(two[0].t - t) > self._stale_after:
            return None
        nearest, other, pose = two[0], two[-1], two[0].at(t)
        if other.t == nearest.t or t == nearest.t:
            return pose
        share = max(-1.0, (t - nearest.t) / (other.t - nearest.t))
        z, pitch, roll = (
            (1 - share) * getattr(nearest, name) + share * getattr(other, name)
            for name in ("z", "pitch", "roll")
        )
        return pose._replace(z=z, pitch=pitch, roll=roll)
