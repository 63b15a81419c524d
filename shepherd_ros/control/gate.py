"""The safety gate: the last word on every command. When in doubt it stops, and says why."""

import math
from typing import NamedTuple

import numpy as np

from shepherd_ros.control.controller import share_within
from shepherd_ros.core.geometry import Array, clamp, norm, rotate
from shepherd_ros.core.hazards import REMEMBERED_FOR, Hazard, slide_past
from shepherd_ros.core.mission import Mission
from shepherd_ros.core.values import Command, Pose, Scene, Tracks, all_finite

_FENCE_ALLOWANCE = 0.2  # m, for error in our position
_ANIMAL_ALLOWANCE = 0.6  # m, for error in theirs, and a step toward us
_ROBOT_ALLOWANCE = 0.6  # m
_BRAKING_SHARE = 0.7  # of the stated acceleration
_CLOCK_TOLERANCE = 0.25  # s by which a stamp may be ahead of our clock
_FASTEST_CHARGE = 4.0  # m/s
_OVERSPEED = 0.12  # m/s


class Verdict(NamedTuple):
    command: Command
    #: Why the command was stopped or changed, or empty if it was not.
    reason: str = ""


class SafetyGate:
    def __init__(self, mission: Mission) -> None:
        self._safety, self._profile = mission.safety, mission.profile
        self._site = mission.site.at_height(mission.profile.height or 0.0)
        limits = mission.profile.limits
        self._delay = limits.lag + 2 / mission.profile.control_rate
        # A stopping robot slides on in a straight line for at most its speed times this.
        self._braking_time = self._delay + limits.forward / (
            2 * _BRAKING_SHARE * limits.acceleration
        )
        self._stopping_distance = limits.forward * self._braking_time
        #: Until its first start, nothing at all is to be sent to the robot.
        self.enabled = False
        self._running = self._latched = False
        # Within this circle no fence matters, so none is looked at.
        self._open_ground = (0.0, 0.0, -1.0)

    def start(self) -> bool:
        self._running = not self._latched
        self.enabled |= self._running
        return self._running

    def pause(self) -> None:
        self._running = False

    def estop(self) -> None:
        self._running, self._latched = False, True

    def clear_estop(self) -> None:
        """Motion resumes only on the next start."""
        self._latched = False

    def step(
        self, now: float, command: Command | None, pose: Pose | None, scene: Scene | None
    ) -> Verdict:
        if problem := self._reason_to_stop(now, command, pose, scene):
            return Verdict(Command(now), f"stopped: {problem}")
        assert command and pose and scene
        pose = pose.at(now)
        fences = self._fence_hazards(pose)
        if fences is None:
            return Verdict(Command(now), "stopped: outside the paddock")
        safety, age = self._safety, now - scene.t
        animal_distance = safety.animal_distance + _ANIMAL_ALLOWANCE
        level = math.sqrt(max(0.0, animal_distance**2 - pose.z**2))
        hazards = fences + self._moving_hazards(pose, scene.animals, age, level, "an animal")
        if not self._profile.flies:  # in the air, assigned heights keep robots apart
            distance = safety.robot_distance + _ROBOT_ALLOWANCE
            hazards += self._moving_hazards(pose, scene.robots, age, distance, "a robot")
        return self._limited(now, command, pose, hazards)

    def _reason_to_stop(
        self, now: float, command: Command | None, pose: Pose | None, scene: Scene | None
    ) -> str:
        if self._latched:
            return "e-stop"
        if not self._running:
            return "paused" if self.enabled else "not started"
        for name, value in (("odometry", pose), ("perception", scene), ("plan", command)):
            if value is None:
                return f"no {name} yet"
            if not now - value.t <= self._safety.stale_after + 1e-6:
                return f"no {name} for {now - value.t:.1f} s"
            if value.t - now > _CLOCK_TOLERANCE:
                return f"{name} is stamped {value.t - now:.1f} s ahead: are clocks mixed?"
        assert command and pose and scene
        if not all_finite(*pose):
            return "odometry is not finite"
        if not all_finite(*command):
            return "the command is not finite"
        return "" if scene.is_finite else "perception is not finite"

    def _hazards(self, offsets: Array, gaps: Array, rooms: Array, name: str) -> list[Hazard]:
        near = (rooms < self._stopping_distance).nonzero()[0]
        speeds = (rooms[near] / self._braking_time).tolist()
        toward = (offsets[near] / np.maximum(gaps[near, None], 1e-9)).tolist()
        return [
            Hazard(east, north, max(speed, 0.0), name, max(speed + _OVERSPEED, 0.02))
            for (east, north), speed in zip(toward, speeds, strict=True)
        ]

    def _fence_hazards(self, pose: Pose) -> list[Hazard] | None:
        """None if the robot is where it should not be at all."""
        x, y, radius = self._open_ground
        if math.hypot(pose.x - x, pose.y - y) < radius:
            return []
        if not self._site.contains(pose.position[None])[0]:
            return None
        offsets = -np.column_stack(self._site.limits.offsets(pose.x, pose.y))
        gaps = norm(offsets)
        rooms = gaps - self._safety.fence_distance - _FENCE_ALLOWANCE
        self._open_ground = pose.x, pose.y, float(rooms.min()) - self._stopping_distance
        return self._hazards(offsets, gaps, rooms, "a fence")

    def _moving_hazards(
        self, pose: Pose, tracks: Tracks, age: float, distance: float, name: str
    ) -> list[Hazard]:
        if not len(tracks) or distance <= 0:
            return []
        offsets = tracks.positions + tracks.velocities * age - (pose.x, pose.y)
        gaps = norm(offsets)
        if gaps.min() > distance + self._stopping_distance + _FASTEST_CHARGE * self._braking_time:
            return []
        # What comes toward us uses up room while we brake. What goes away may stop at once.
        closing = np.maximum(0.0, -(tracks.velocities * offsets).sum(axis=1) / (gaps + 1e-9))
        rooms = gaps - distance - closing * self._braking_time
        rooms[tracks.unseen > REMEMBERED_FOR] = np.inf
        return self._hazards(offsets, gaps, rooms, name)

    def _limited(self, now: float, command: Command, pose: Pose, hazards: list[Hazard]) -> Verdict:
        limits = self._profile.limits
        forward, left = (clamp(speed, -1e3, 1e3) for speed in (command.forward, command.left))
        share = share_within(limits, forward, left)
        reason = "slowed to its speed limit" if share < 0.999 else ""
        forward, left = forward * share, left * share
        turn = clamp(command.turn, -limits.turn_rate, limits.turn_rate)
        if hazards:
            yaw = pose.yaw + pose.yaw_rate * limits.lag
            east, north, name = slide_past(*rotate(forward, left, yaw), hazards)
            for hazard in hazards:
                if pose.vx * hazard.east + pose.vy * hazard.north > hazard.tolerated:
                    east, north, name = 0.0, 0.0, hazard.name
            # A body-frame command swings round with the robot, so close by it must turn gently.
            leeway = (min(hazard.allowed for hazard in hazards) + _OVERSPEED) / self._delay
            speed = max(math.hypot(east, north), math.hypot(pose.vx, pose.vy), 1e-9)
            turn = clamp(turn, -leeway / speed, leeway / speed)
            if name:
                reason = f"keeping clear of {name}"
                forward, left = rotate(east, north, -yaw)
                share = share_within(limits, forward, left)
                forward, left = forward * share, left * share
        up = clamp(command.up, -limits.climb, limits.climb)
        return Verdict(Command(now, forward, left, up, turn), reason)
