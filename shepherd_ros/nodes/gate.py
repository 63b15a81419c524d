"""The one publisher of `cmd_vel`."""

import functools
import math
import time
from collections.abc import Callable

from geometry_msgs.msg import Twist, TwistStamped
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Empty
from std_srvs.srv import Trigger

from shepherd_ros.control.gate import SafetyGate
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.values import Command, Scene
from shepherd_ros.messages import motion
from shepherd_ros.messages.flock import decode_scene
from shepherd_ros.messages.status import gate_level
from shepherd_ros.nodes.base import LATEST, Outlet, StageNode

_LAST_STOPS = 3


class GateNode(StageNode):
    def __init__(self) -> None:
        super().__init__("gate")
        gate = self._gate = SafetyGate(self.mission)
        if self.parameter("autostart", False, "Move without a call to `start`. For simulation."):
            gate.start()
        self._wanted: Command | None = None
        self._scene: Scene | None = None
        self._period = 1 / self.mission.profile.control_rate
        self._wanted_at = -math.inf
        self._commands = Outlet(self, Twist, "cmd_vel")
        self.create_subscription(TwistStamped, "cmd_vel_raw", self._on_command, LATEST)
        self.create_subscription(PointCloud2, "scene", self._on_scene, LATEST)
        self.create_subscription(Empty, "/shepherd/estop", self._on_estop, 10)
        self.create_timer(self._period, self._on_timer)
        for action in (gate.start, gate.pause, gate.estop, gate.clear_estop):
            self.create_service(Trigger, action.__name__, functools.partial(self._serve, action))

    def _serve(
        self, action: Callable[[], bool | None], _: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        response.success = action() is not False
        reason = self._judge()
        response.message = reason if response.success else "e-stop is latched: call clear_estop"
        return response

    def _on_estop(self, _: Empty) -> None:
        self._gate.estop()
        self._judge()

    def _on_scene(self, message: PointCloud2) -> None:
        try:
            self._scene = decode_scene(message)
        except InputError:
            self._scene = None

    def _on_command(self, message: TwistStamped) -> None:
        self._wanted, self._wanted_at = motion.decode_command(message), self.now
        self._judge()

    def _on_timer(self) -> None:
        # Commands are passed on as they come. The timer speaks only when they have stopped coming.
        if not 0 <= self.now - self._wanted_at < 2.5 * self._period:
            self._judge()

    def _judge(self) -> str:
        command, reason = self._gate.step(self.now, self._wanted, self.pose, self._scene)
        if self._gate.enabled:
            self._commands.send(motion.encode_twist(command))
        self.report(bytes([gate_level(reason)]), reason or "clear")
        return reason

    def close(self) -> None:
        for _ in range(_LAST_STOPS if self._gate.enabled else 0):
            self._commands.send(motion.encode_twist(Command(0.0)))
            time.sleep(0.03)  # lets it leave before the process does
