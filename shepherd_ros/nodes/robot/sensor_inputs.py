"""What a real robot senses of the world, handed on under our own names."""

import contextlib
import functools
import math
import time
import zlib
from collections.abc import Callable
from typing import Any

from shepherd_ros.core.errors import InputError
from shepherd_ros.core.geometry import Array
from shepherd_ros.core.mission import Mission
from shepherd_ros.core.terrain import above_ground
from shepherd_ros.core.values import Pose
from shepherd_ros.messages import driver, flock, motion, sensors
from shepherd_ros.messages.camera_feed import CameraFeed, check_same_camera, gimbal_attitude
from shepherd_ros.messages.common import Fields, time_of
from shepherd_ros.messages.their_detections import TheirDetector, occupied_near
from shepherd_ros.nodes.robot.driver_topics import DriverTopics

_GIMBAL_PATIENCE = 1.0  # s
_RANGE, _GRID = "sensor_msgs/msg/Range", "nav_msgs/msg/OccupancyGrid"


class SensorInputs:
    def __init__(
        self,
        topics: DriverTopics,
        mission: Mission,
        robot: str,
        hand_on: Callable[[str, Any], None],
        to_map: Callable[[str, Pose], Array],
    ) -> None:
        """`to_map` gives the 4x4 matrix from a frame to the map, when the robot had a pose."""
        self._topics, self._mission, self._robot, self._hand_on = topics, mission, robot, hand_on
        profile, self.input_filter, self._to_map = mission.profile, topics.input_filter, to_map
        assert profile.driver
        self._driver = wiring = profile.driver
        self._aim: tuple[Fields, float] | None = None
        self.camera = (
            CameraFeed(mission, robot) if profile.camera and not wiring.detections else None
        )
        self._their_detector = wiring.detections and TheirDetector(mission)

        needed = 2 / mission.safety.stale_after
        if profile.camera and (images := wiring.camera):
            kind = driver.PACKED_IMAGE if images.topic.endswith("/compressed") else driver.IMAGE
            if self.camera:
                topics.listen("camera", images.topic, kind, needed, self._image)
            calibration = functools.partial(sensors.decode_lens, rectified=images.is_rectified)
            topics.listen("calibration", images.info, driver.LENS, 0.4, calibration)
            for index, (topic, kind) in enumerate(images.gimbal_topics.items()):
                with contextlib.suppress(InputError):  # an older MAVROS has no such type
                    topics.listen(f"gimbal{index or ''}", topic, kind, 0.0, self._gimbal)
        if profile.lidar and wiring.lidar:
            kind = driver.SCAN if profile.lidar.rings == 1 else driver.CLOUD
            topics.listen("lidar", wiring.lidar.topic, kind, needed, self._returns)
        if theirs := wiring.detections:
            kind = f"vision_msgs/msg/{theirs.type}"
            topics.listen("detections", theirs.topic, kind, needed, self._detections)
        if wiring.costmap:
            topics.listen("costmap", wiring.costmap.topic, _GRID, 0.4, self._costmap)
        if wiring.rangefinder and profile.flies:
            topics.listen("rangefinder", wiring.rangefinder.topic, _RANGE, 0.0, self._range)

    def _image(self, message: Any) -> None:
        info = self._topics.latest.get("calibration")
        if "calibration" in self.input_filter.faults or not (info and self.camera):
            return
        if not self._topics.is_wanted("camera", message, lambda: zlib.crc32(message.data)):
            return
        for topic, adapted in self.camera.adapted(message, info, self._fresh_aim()).items():
            self._hand_on(topic, adapted)

    def _fresh_aim(self) -> Fields | None:
        if self._aim and time.monotonic() - self._aim[1] > _GIMBAL_PATIENCE:
            raise InputError("the gimbal has stopped saying where it points, or has failed")
        return self._aim[0] if self._aim else None

    def _detections(self, message: Any) -> None:
        theirs, images = self._driver.detections, self._driver.camera
        info = self._topics.latest.get("calibration")
        assert theirs and self._their_detector
        if not self._topics.is_wanted("detections", message, lambda: None):
            return
        t = time_of(message) - (images.delay if images else 0.0)
        if not (pose := self.input_filter.pose_at(t)) or (theirs.flat and not info):
            return
        pose = above_ground(self._mission.paddock.terrain, pose)
        if images and theirs.flat:
            check_same_camera(message, info)
            attitude = self._fresh_aim()
            aim = motion.aim_of(attitude) if attitude else None
            lens = sensors.decode_lens(info, images.is_rectified)
            found = self._their_detector.in_image(t, message, pose, lens, aim)
        else:
            found = self._their_detector.in_space(
                t, message, pose, self._to_map(message.header.frame_id, pose)
            )
        self._hand_on("positions", flock.encode_sensed(found))

    def _costmap(self, message: Any) -> None:
        assert self._driver.costmap
        if pose := self.input_filter.pose:
            to_map, lethal = (
                self._to_map(message.header.frame_id, pose),
                self._driver.costmap.lethal,
            )
            places = occupied_near(message, to_map, pose.position, lethal)
            self._hand_on(driver.OBSTACLES, flock.encode_obstacles(pose.t, places))

    def _gimbal(self, message: Any) -> None:
        self._aim = self._aim or ({"w": math.nan}, -math.inf)  # so the camera is not taken as fixed
        if pose := self.input_filter.pose:
            self._aim = gimbal_attitude(message, pose.yaw), time.monotonic()

    def _range(self, message: Any) -> None:
        if max(message.min_range, 0.0) < message.range < message.max_range:
            self.input_filter.ranged(message.range)

    def _returns(self, message: Any) -> None:
        planar = hasattr(message, "ranges")

        def content() -> object:
            if planar and not any(0 < r < message.range_max for r in message.ranges):
                return None  # in an empty field, one scan is just like the last
            return zlib.crc32(message.ranges if planar else message.data)

        if self._topics.is_wanted("lidar", message, content):
            raw = sensors.decode_scan(message) if planar else sensors.decode_cloud(message)
            self.input_filter.check_sight(raw)
            if reading := self.input_filter.levelled(raw):
                encoded = driver.encode_reading(reading, self._robot, self._mission.profile)
                self._hand_on(*encoded.popitem())
