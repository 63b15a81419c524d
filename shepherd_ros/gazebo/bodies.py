"""Velocity commands for Gazebo's plugins, which obey at once, without limit, and for ever."""

import math

import numpy as np

from shepherd_ros.control.controller import share_within
from shepherd_ros.core.frames import rotation
from shepherd_ros.core.geometry import Array, clamp, directions, limit_length, rotate, wrap
from shepherd_ros.core.profile import Profile
from shepherd_ros.core.terrain import Terrain, ground_height
from shepherd_ros.core.values import Command, Pose, all_finite

COMMAND_LIFETIME = 0.5  # s
_TRACKING_GAIN = 2.0  # 1/s


def resting(terrain: Terrain | None, positions: Array, headings: Array) -> Array:
    """Rows of x, y, z, roll, pitch and yaw, for bodies that stand on the ground."""
    ahead = directions(headings)
    gradients = terrain.gradient(positions) if terrain else 0 * positions
    pitch = -np.arctan((gradients * ahead).sum(axis=1))
    roll = np.arctan(gradients[:, 1] * ahead[:, 0] - gradients[:, 0] * ahead[:, 1])
    return np.column_stack([positions, ground_height(terrain, positions), roll, pitch, headings])


def body_twist(pose: Array, rates: Array) -> Array:
    """Linear and angular velocity in a body's frame, from the rates of its six coordinates."""
    roll, pitch, yaw = pose[3:].tolist()
    to_map = rotation(yaw, pitch, roll)
    spin = rotation(yaw) @ (rates[3], rates[4], 0.0) + (0.0, 0.0, rates[5])
    return np.concatenate([rates[:3] @ to_map, spin @ to_map])


def tracking_rates(now: Array, wanted: Array, wanted_next: Array, dt: float) -> Array:
    """Rates that carry bodies along with where they should be. Rows are as `resting` gives."""
    error, motion = wanted - now, wanted_next - wanted
    error[:, 3:], motion[:, 3:] = wrap(error[:, 3:]), wrap(motion[:, 3:])
    return motion / dt + _TRACKING_GAIN * error


class Base:
    """What a real robot's own firmware does: limits, a timeout, and keeping on the ground."""

    def __init__(self, profile: Profile, terrain: Terrain | None) -> None:
        self._profile, self._terrain = profile, terrain
        self._command = Command(-math.inf)
        self._velocity = np.zeros(2)
        self._t = 0.0

    def command(self, command: Command) -> None:
        self._command = command if all_finite(*command) else Command(command.t)

    def twist(self, pose: Pose) -> Array:
        """`pose` is Gazebo's, so its z is an altitude."""
        limits, dt, self._t = self._profile.limits, clamp(pose.t - self._t, 0.0, 0.2), pose.t
        fresh = pose.t - self._command.t <= COMMAND_LIFETIME
        _, forward, left, up, turn = self._command if fresh else Command(pose.t)
        wanted = np.array(rotate(forward, left, pose.yaw)) * share_within(limits, forward, left)
        self._velocity += limit_length(wanted - self._velocity, limits.acceleration * dt)
        turn = clamp(turn, -limits.turn_rate, limits.turn_rate)
        now = np.array([pose.x, pose.y, pose.z, pose.roll, pose.pitch, pose.yaw])
        if self._profile.flies:
            climb = clamp(up, -limits.climb, limits.climb)
            return np.array(
                [*body_twist(now, np.array([*self._velocity, climb, 0, 0, 0]))[:3], 0, 0, turn]
            )
        places = now[:2] + np.outer((0.0, 0.1), self._velocity)
        here, onward = resting(self._terrain, places, pose.yaw + np.array([0.0, 0.1 * turn]))[
            :, None
        ]
        return body_twist(now, tracking_rates(now[None], here, onward, 0.1)[0])
