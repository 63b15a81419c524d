"""What a node that runs a simulated world does, whichever world it is: keeps score and reports."""

import functools
import json
import math
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import CompressedImage, PointCloud2
from std_msgs.msg import Empty, String

from shepherd_ros.analysis.outcome import verdict
from shepherd_ros.core.values import Pose
from shepherd_ros.messages.snapshots import SNAPSHOTS, keep_snapshot
from shepherd_ros.messages.status import HEARTBEAT, VERDICT, StatusListener
from shepherd_ros.nodes.base import LINK_QOS, SENSOR_QOS, FieldPublisher, ShepherdNode
from shepherd_ros.scenario import documents
from shepherd_ros.scenario.scenario import Scenario
from shepherd_ros.sim.flocks.herd import Herd
from shepherd_ros.sim.referee import Referee
from shepherd_ros.sim.run_output import RunOutput

_LINGERING = 20.0  # s of wall time, for a page to reconnect


class SimulationNode(ShepherdNode):
    def __init__(self) -> None:
        super().__init__("world")
        path = self.file_parameter("scenario", "A resolved scenario file.")
        self.scenario = documents.load(Scenario, path)
        self._result_file = self.file_parameter("result", "Where to write the score, as JSON.")
        out = self.parameter("out", "", "A folder for the run's pictures and tables.")
        self.referee = Referee(self.scenario)
        self._output = RunOutput(self.scenario, Path(out) if out else None)
        self.statuses = StatusListener()
        self._started: float | None = None
        self.create_subscription(DiagnosticArray, "/diagnostics", self.statuses.hear, 100)
        keep = functools.partial(keep_snapshot, self.referee.album)
        for robot in self.scenario.robots:
            self.create_subscription(CompressedImage, f"{robot.name}/{SNAPSHOTS}", keep, 20)
        self._watched_at, self._took = -math.inf, 0.0
        if self.parameter("operated", False, "Whether it stays open while a console is watched."):
            self.create_subscription(Empty, HEARTBEAT, self._on_heartbeat, SENSOR_QOS)
            self._verdicts, self._verdict = FieldPublisher(self, String, VERDICT, SENSOR_QOS), ""
        if self.scenario.link:  # the simulation stands in for the radio, so that it can fail
            self._radio = self.create_publisher(PointCloud2, "/shepherd/link", LINK_QOS)
            for robot in self.scenario.robots:
                relay = functools.partial(self._relay, robot.name)
                self.create_subscription(PointCloud2, f"{robot.name}/radio", relay, LINK_QOS)

    @property
    def over(self) -> bool:
        return self.referee.finished and time.monotonic() - self._watched_at > _LINGERING

    def _on_heartbeat(self, _: Empty) -> None:
        self._watched_at = time.monotonic()
        if self.referee.finished and not self._verdict:
            self._output.announce(result := self.referee.result(self._took))
            print("It stays open while the console's page does.", file=sys.stderr, flush=True)
            self._verdict = verdict(result, self.scenario)
        if self._verdict:
            self._verdicts.send({"data": self._verdict})

    def _relay(self, robot: str, message: PointCloud2) -> None:
        if self.scenario.is_linked(robot, self.referee.t):
            self._radio.publish(message)

    def score(self, t: float, herd: Herd, poses: Sequence[Pose]) -> None:
        if self.referee.finished:
            return
        self._started = self._started or time.perf_counter()
        self._took = time.perf_counter() - self._started
        self.referee.observe(t, herd.positions, herd.velocities, poses)
        if self.referee.frame_due:
            doing = [self.statuses.of(robot.name) for robot in self.scenario.robots]
            self._output.watch(self.referee.frame(herd, poses, doing))

    def extra_results(self) -> dict[str, Any]:
        return {}

    def close(self) -> None:
        if self._started:
            result = self.referee.result(self._took) | self.extra_results()
            self._output.finish(result)
            self._result_file.write_text(json.dumps(result))
