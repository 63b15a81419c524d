"""The operator's console: the page's server, on a thread of its own, joined to the graph."""

import asyncio
import contextlib
import functools
import secrets
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import Executor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Empty, String
from std_srvs.srv import Trigger

from shepherd_ros.console.address import Address
from shepherd_ros.console.board import SERVICES, Board
from shepherd_ros.console.server import Server
from shepherd_ros.core.activity import Activity
from shepherd_ros.core.brief import Brief
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.mission import Mission
from shepherd_ros.messages.plan_summary import (
    PLAN_SUMMARY,
    PREVIEW,
    PREVIEW_WANTED,
    decode_plan_summary,
)
from shepherd_ros.messages.status import BRIEF, ERROR, ESTOP, HEARTBEAT, VERDICT, decode_status
from shepherd_ros.nodes.base import SENSOR_QOS, FieldPublisher, ShepherdNode
from shepherd_ros.scenario import documents

# Best effort, so that no robot ever waits on the console or resends to it.
_STATUSES = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)


class ConsoleNode(ShepherdNode):
    def __init__(self) -> None:
        super().__init__("console")
        mission = documents.load(Mission, self.file_parameter("mission", "The team's mission."))
        robots = self.parameter("robots", "", "The team's names.").split()
        filming = self.parameter("cameras", "", "Those of them that have a camera.").split()
        title = self.parameter("title", "", "What to call the job.")
        real = self.parameter("real", False, "Whether the robots are real.")
        address = Address(
            self.parameter("host", Address.host, "Where to listen."),
            self.parameter("port", Address.port, "The port."),
        )
        # Not a parameter, which anyone on the graph could read. A restart keeps the link.
        secret = self.file_parameter("token_file", "Where the token is kept.")
        if not secret.exists():
            secret.write_text(secrets.token_urlsafe(18))

        self._loop = asyncio.new_event_loop()
        self._board = Board(title, mission, {name: name in filming for name in robots}, real, self)
        if picture := self.parameter("picture", "", "The aerial picture behind the map, as JSON."):
            self._board.show_picture(Path(picture).read_text())
        self._server = Server(self._board, address, secret.read_text())
        self._estops, self._briefs = (
            FieldPublisher(self, Empty, ESTOP, 10),
            FieldPublisher(self, String, BRIEF, 10),
        )
        self._heartbeats = FieldPublisher(self, Empty, HEARTBEAT)
        self._wishes = {
            name: FieldPublisher(self, Empty, f"/{name}/{PREVIEW_WANTED}") for name in filming
        }
        self._triggers = {
            service: {name: self.create_client(Trigger, f"/{name}/{service}") for name in robots}
            for service in SERVICES
        }
        self._calls: list[tuple[Any, Any]] = []
        self._listen(DiagnosticArray, "/diagnostics", self._on_statuses, _STATUSES)
        if not real:
            self._listen(String, VERDICT, lambda message: self._board.hear_verdict(message.data))
        for name in robots:
            self._listen(
                String, f"/{name}/{PLAN_SUMMARY}", functools.partial(self._on_plan_summary, name)
            )
        for name in filming:
            heard = functools.partial(self._on_preview, name)
            self._listen(CompressedImage, f"/{name}/{PREVIEW}", heard)

    def _listen(
        self, kind: Any, topic: str, hear: Callable[[Any], None], qos: Any = SENSOR_QOS
    ) -> None:
        """The board is only ever touched on the server's thread."""
        self.create_subscription(
            kind, topic, lambda message: self._loop.call_soon_threadsafe(hear, message), qos
        )

    def _on_statuses(self, message: DiagnosticArray) -> None:
        for status in message.status:
            self._board.hear_node(status.name, ord(status.level), *decode_status(status))

    def _on_plan_summary(self, robot: str, message: String) -> None:
        try:
            self._board.hear_plan_summary(robot, decode_plan_summary(message))
        except InputError as error:
            self._board.hear_node(f"{robot}/report", ERROR, Activity(words=str(error)), {})

    def _on_preview(self, robot: str, message: CompressedImage) -> None:
        self._board.hear_preview(robot, bytes(message.data))

    def call(self, service: str) -> None:
        if service == "estop":
            self._estops.send(Empty())
        for client, call in self._calls:  # a robot that never answers must not pile them up
            with contextlib.suppress(KeyError):
                client.remove_pending_request(call)
        self._calls = []
        for robot, client in self._triggers[service].items():
            if client.service_is_ready():
                self._calls.append((client, call := client.call_async(Trigger.Request())))
                call.add_done_callback(functools.partial(self._on_answer, service, robot))

    def _on_answer(self, service: str, robot: str, call: Any) -> None:
        if answer := call.result():
            refusal = "" if answer.success else answer.message
            self._loop.call_soon_threadsafe(self._board.answered, service, robot, refusal)

    def send_brief(self, brief: Brief) -> None:
        self._briefs.send({"data": brief.text})

    def send_heartbeat(self) -> None:
        self._heartbeats.send(Empty())

    def ask_for_preview(self, robot: str) -> None:
        self._wishes[robot].send(Empty())

    def run(self, executor: Executor, interrupted: Callable[[], bool]) -> int:
        done = threading.Event()
        serve = self._server.serve(done.is_set)
        serving = threading.Thread(target=self._loop.run_until_complete, args=[serve])
        serving.start()
        try:
            super().run(executor, lambda: interrupted() or not serving.is_alive())
            return 0 if interrupted() else 1
        finally:
            done.set()
            serving.join()
