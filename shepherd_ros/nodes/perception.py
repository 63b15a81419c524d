"""Sensors in; detections, tracks and the flock's shape out."""

import functools
from importlib.util import find_spec
from typing import Any

from geometry_msgs.msg import PolygonStamped
from sensor_msgs.msg import PointCloud2

from shepherd_ros.core.errors import InputError
from shepherd_ros.core.geometry import NO_POINTS
from shepherd_ros.core.values import Pose, Reading, Scene, all_finite
from shepherd_ros.messages import driver, flock, motion
from shepherd_ros.nodes.base import (
    ERROR,
    LINK_QOS,
    OK,
    SENSOR_QOS,
    Outlet,
    StageNode,
    message_class,
)
from shepherd_ros.perception.perception import Perception
from shepherd_ros.perception.shape import flock_shape


class PerceptionNode(StageNode):
    def __init__(self) -> None:
        super().__init__("perception")
        self._perception = Perception(self.mission, self.robot)
        self._decode = driver.ReadingDecoder()
        self._faults: dict[str, str] = {}
        self._scene: Scene | None = None
        self._scenes = Outlet(self, PointCloud2, "scene")
        self._detections = Outlet(self, PointCloud2, "detections", 5)
        self._tracks = Outlet(self, PointCloud2, "flock/tracks")
        self._hulls = Outlet(self, PolygonStamped, "flock/hull")
        self._transforms: Outlet | None = None
        if find_spec("tf2_msgs"):
            from tf2_msgs.msg import TFMessage

            self._transforms = Outlet(self, TFMessage, "/tf", 100)

        positions = self.parameter(
            "use_positions", False, "Read `positions` in place of real sensors."
        )
        for topic in driver.sensor_topics(self.mission.profile, positions):
            kind = message_class(driver.SENSOR_KINDS[topic])
            self.create_subscription(
                kind, topic, functools.partial(self._on_sensor, topic), SENSOR_QOS
            )
        if self.mission.link:
            topics = [
                self.parameter(
                    f"link_{way}", "/shepherd/link", f"The topic of reports going {way}."
                )
                for way in ("out", "in")
            ]
            self._reports = Outlet(self, PointCloud2, topics[0], LINK_QOS)
            self.create_subscription(PointCloud2, topics[1], self._on_report, LINK_QOS)
        self.create_timer(1.0, self._report_health)

    def located(self, pose: Pose) -> None:
        self._perception.locate(pose)
        if self._transforms and all_finite(*pose):
            self._transforms.send(motion.encode_transforms(pose, self.robot, self.mission.profile))

    def _on_report(self, message: PointCloud2) -> None:
        try:
            self._perception.hear(flock.decode_report(message))
        except InputError as error:  # the robot can do without its teammates
            self.get_logger().warning(f"report ignored: {error}", throttle_duration_sec=10)

    def _on_sensor(self, topic: str, message: Any) -> None:
        try:
            reading = self._decode(topic, message)
        except InputError as error:  # the frame is dropped, and so the gate stops the robot
            self._faults[topic] = f"{topic}: {error}"
            return
        self._faults.pop(topic, None)
        if reading:
            self._use(reading)

    def _use(self, reading: Reading) -> None:
        detections = self._perception.read(reading)
        if scene := self._perception.scene():
            self._scene, animals = scene, scene.animals
            self._scenes.send(flock.encode_scene(scene))
            if self._tracks.listeners:
                self._tracks.send(flock.encode_tracks(scene.t, animals))
            if self._hulls.listeners:
                shape = flock_shape(animals.positions, animals.velocities) if len(animals) else None
                self._hulls.send(flock.encode_hull(scene.t, shape.hull if shape else NO_POINTS))
        if report := self._perception.link.report():
            self._reports.send(flock.encode_report(report))
        if detections and self._detections.listeners:
            self._detections.send(flock.encode_detections(detections))

    def _report_health(self) -> None:
        problems = [*self._faults.values(), *self._perception.silences(self.now)]
        self.report(ERROR if problems else OK, "; ".join(problems) or "tracking", self._describe)

    def _describe(self) -> dict[str, object]:
        if not (self._scene and len(self._scene.animals)):
            return {"animals": 0}
        shape = flock_shape(self._scene.animals.positions, self._scene.animals.velocities)
        return {
            "animals": len(self._scene.animals),
            "sub_flocks": shape.sub_flocks.max() + 1,
            "strays": shape.strays.sum(),
            "centroid_x": round(shape.centroid[0], 2),
            "centroid_y": round(shape.centroid[1], 2),
            "hull_area": round(shape.hull_area, 1),
            "heading": round(shape.heading, 2),
            "polarisation": round(shape.polarisation, 2),
        }
