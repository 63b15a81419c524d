"""Sensors in; detections, tracks and the flock's shape out."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from geometry_msgs.msg import PolygonStamped
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, LaserScan, PointCloud2

from shepherd_ros.core.errors import InputError
from shepherd_ros.core.geometry import NO_POINTS
from shepherd_ros.core.values import Lens, Pose, Reading, Scene, all_finite
from shepherd_ros.messages import flock, motion, sensors
from shepherd_ros.nodes.base import ERROR, LINK_QOS, OK, SENSOR_QOS, Outlet, StageNode
from shepherd_ros.perception.perception import Perception
from shepherd_ros.perception.shape import flock_shape


class PerceptionNode(StageNode):
    def __init__(self) -> None:
        super().__init__("perception")
        self._perception = Perception(self.mission, self.robot)
        self._camera_info: CameraInfo | None = None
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

        profile = self.mission.profile
        if self.parameter("use_positions", False, "Read `positions` in place of real sensors."):
            self._listen(PointCloud2, "positions", flock.decode_sensed)
        else:
            if profile.camera:
                self.create_subscription(
                    CameraInfo, "camera/camera_info", self._on_info, SENSOR_QOS
                )
                suffix, kind = (
                    ("/compressed", CompressedImage) if profile.camera.compressed else ("", Image)
                )
                self._listen(kind, "camera/image_raw" + suffix, self._decode_image)
            if profile.lidar and profile.lidar.rings == 1:
                self._listen(LaserScan, "scan", sensors.decode_scan)
            elif profile.lidar:
                self._listen(PointCloud2, "points", sensors.decode_cloud)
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

    def _on_info(self, message: CameraInfo) -> None:
        self._camera_info = message

    def _decode_image(self, message: Any) -> Reading:
        if self._camera_info is None:
            raise InputError("no camera_info has arrived")
        lens: Lens = sensors.decode_lens(self._camera_info)
        return sensors.decode_image(message, lens)

    def _listen(self, kind: Any, topic: str, decode: Callable[[Any], Reading]) -> None:
        def on_message(message: Any) -> None:
            try:
                reading = decode(message)
            except InputError as error:  # the frame is dropped, and so the gate stops the robot
                self._faults[topic] = f"{topic}: {error}"
                return
            self._faults.pop(topic, None)
            self._use(reading)

        self.create_subscription(kind, topic, on_message, SENSOR_QOS)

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
