"""The built-in simulator as a node: it owns /clock, and runs as fast as the robots can think."""

import math
import time
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import Executor
from rosgraph_msgs.msg import Clock
from sensor_msgs import msg as sensor_msgs

from shepherd_ros.core.errors import InputError
from shepherd_ros.core.values import Cloud, Image, Reading, Scan
from shepherd_ros.messages import flock, motion, sensors
from shepherd_ros.messages.common import stamp, time_of
from shepherd_ros.nodes.base import LATEST, Outlet
from shepherd_ros.nodes.graph import STAGES
from shepherd_ros.nodes.simulation import SimulationNode
from shepherd_ros.sim.robot import SimulatedRobot
from shepherd_ros.sim.world import STEP, World

_START_PATIENCE = 90.0  # s of wall time for the other nodes to come up
_STEP_PATIENCE = 2.0  # s of wall time, after which a robot's nodes are taken to be dead


class _Driver:
    """One robot's topics, as its driver would offer them."""

    def __init__(self, node: "WorldNode", robot: SimulatedRobot) -> None:
        self._robot, self._node = robot, node
        self._commanded_at = self._planned_for = self._sensed_at = self._awaited_frame = -math.inf
        self.answering = True
        profile = robot.profile
        self.odometry = self._outlet(Odometry, "odom")
        self._outlets: dict[type | str, Outlet] = {}
        if node.scenario.sensors == "positions":
            self._outlets["positions"] = self._outlet(sensor_msgs.PointCloud2, "positions")
        else:
            if profile.camera:
                self._outlets["info"] = self._outlet(sensor_msgs.CameraInfo, "camera/camera_info")
                self._outlets[Image] = (
                    self._outlet(sensor_msgs.CompressedImage, "camera/image_raw/compressed")
                    if profile.camera.compressed
                    else self._outlet(sensor_msgs.Image, "camera/image_raw")
                )
            if profile.lidar and profile.lidar.rings == 1:
                self._outlets[Scan] = self._outlet(sensor_msgs.LaserScan, "scan")
            elif profile.lidar:
                self._outlets[Cloud] = self._outlet(sensor_msgs.PointCloud2, "points")
        node.create_subscription(Twist, f"{robot.name}/cmd_vel", self._on_command, 10)
        node.create_subscription(TwistStamped, f"{robot.name}/plan/velocity", self._on_plan, LATEST)

    def _outlet(self, kind: Any, topic: str) -> Outlet:
        # Reliable, which suits subscribers of either kind.
        return Outlet(self._node, kind, f"{self._robot.name}/{topic}", 2)

    def _on_command(self, message: Twist) -> None:
        self._commanded_at = self._robot.pose.t
        self._robot.command(motion.decode_twist(self._commanded_at, message))

    def _on_plan(self, message: TwistStamped) -> None:
        self._planned_for = time_of(message)

    @property
    def connected(self) -> bool:
        sensors_heard = all(outlet.listeners for outlet in self._outlets.values())
        commanded = self._node.count_publishers(f"/{self._robot.name}/cmd_vel")
        return bool(sensors_heard and commanded and self.odometry.listeners >= len(STAGES))

    @property
    def keeping_up(self) -> bool:
        """It may be working on the newest frame, as on a real robot, but on no older one."""
        command_age = self._robot.pose.t - self._commanded_at
        commanding = command_age < 1 / self._robot.profile.control_rate + STEP / 2
        return commanding and self._planned_for > self._awaited_frame - 1e-6

    def publish(self, reading: Reading) -> None:
        name, profile, outlets = self._robot.name, self._robot.profile, self._outlets
        if reading.t > self._sensed_at:
            self._awaited_frame, self._sensed_at = self._sensed_at, reading.t
        if isinstance(reading, Image):
            assert profile.camera
            frame = motion.camera_frame_id(name)
            encode = (
                sensors.encode_compressed_image
                if profile.camera.compressed
                else sensors.encode_image
            )
            outlets["info"].send(sensors.encode_lens(reading.t, frame, reading.lens))
            outlets[Image].send(encode(reading, frame))
        elif isinstance(reading, Scan):
            assert profile.lidar
            frame = motion.lidar_frame_id(name)
            outlets[Scan].send(sensors.encode_scan(reading, frame, profile.lidar.range))
        elif isinstance(reading, Cloud):
            outlets[Cloud].send(sensors.encode_cloud(reading, motion.lidar_frame_id(name)))
        else:
            outlets["positions"].send(flock.encode_sensed(reading))


class WorldNode(SimulationNode):
    def __init__(self) -> None:
        super().__init__()
        self._speed = self.parameter("speed", 0.0, "Most times real time; 0 is no limit.")
        self._world = World(self.scenario)
        self._drivers = [_Driver(self, robot) for robot in self._world.robots]
        self._ticks = Outlet(self, Clock, "/clock")

    def run(self, executor: Executor, interrupted: Callable[[], bool]) -> int:
        def wait(done: Callable[[], bool], patience: float) -> bool:
            deadline = time.monotonic() + patience
            while not done():
                if interrupted() or (left := deadline - time.monotonic()) <= 0:
                    return False
                executor.spin_once(timeout_sec=min(left, 0.05))
            return True

        drivers, world = self._drivers, self._world
        if (
            not wait(lambda: all(d.connected for d in drivers), _START_PATIENCE)
            and not interrupted()
        ):
            raise InputError("the robots' nodes never connected: does DDS work on loopback here?")
        while not (self.referee.finished or interrupted()):
            began = time.monotonic()
            self._publish()
            executor.spin_once(timeout_sec=0)
            wait(lambda: all(d.keeping_up or not d.answering for d in drivers), _STEP_PATIENCE)
            for driver in drivers:
                driver.answering = driver.keeping_up
            # With a robot's nodes silent, nothing holds the clock back: fall back on real time.
            speed = self._speed if all(d.answering for d in drivers) else min(self._speed or 1, 1)
            if speed:
                wait(lambda: False, began + STEP / speed - time.monotonic())
            world.step()
            self.score(world.t, world.herd, world.poses)
        return 0

    def _publish(self) -> None:
        world = self._world
        for robot, driver in zip(world.robots, self._drivers, strict=True):
            driver.odometry.send(motion.encode_odometry(world.odometry(robot), robot.name))
        self._ticks.send({"clock": stamp(world.t)})
        for robot, driver in zip(world.robots, self._drivers, strict=True):
            for reading in world.readings(robot):
                driver.publish(reading)
