"""Writes what the graph says into a bag, as it was sent."""

import functools
import json
from pathlib import Path

from rclpy.qos import QoSProfile

from shepherd_ros.bags import cdr
from shepherd_ros.bags.recording import DIAGNOSTICS, LINK, ROBOT_KINDS, STATUSES, Recording
from shepherd_ros.core import documents
from shepherd_ros.core.scenario import Scenario
from shepherd_ros.messages import driver, motion
from shepherd_ros.nodes.base import LINK_QOS, ShepherdNode, message_class

_EVERY_MESSAGE = QoSProfile(depth=100)


class RecorderNode(ShepherdNode):
    def __init__(self) -> None:
        super().__init__("recorder")
        scenario = documents.load(Scenario, self.file_parameter("scenario", "A resolved scenario."))
        self._result: Path = self.file_parameter("result", "Where the world writes the score.")
        self._recording = Recording(self.file_parameter("bag", "A new folder."), scenario, "ros2")
        self._listen(DIAGNOSTICS, STATUSES, _EVERY_MESSAGE)
        self._listen(LINK, driver.CLOUD, LINK_QOS)
        for robot in scenario.robots:
            sensors = driver.sensor_topics(robot.model, scenario.sensors == "positions")
            for topic, kind in (ROBOT_KINDS | {s: driver.SENSOR_KINDS[s] for s in sensors}).items():
                self._listen(f"/{robot.name}/{topic}", kind, _EVERY_MESSAGE)

    def _listen(self, topic: str, kind: str, qos: QoSProfile) -> None:
        keep = functools.partial(self._keep, topic, kind)
        self.create_subscription(message_class(kind), topic, keep, qos, raw=True)

    def _keep(self, topic: str, kind: str, data: bytes) -> None:
        # The bag's clock is the odometry's, which saves listening to every tick of /clock.
        t = 0.0
        if kind == driver.ODOMETRY:
            pose = motion.decode_odometry(cdr.deserialised(kind, data))
            self._recording.place(topic.split("/")[1], pose)
            t = pose.t
        self._recording.bag.write(topic, kind, t, data)

    def close(self) -> None:
        self._recording.close(
            json.loads(self._result.read_text()) if self._result.exists() else None
        )
