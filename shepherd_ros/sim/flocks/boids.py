"""Reynolds's separation, alignment and cohesion, with escape from robots and a drag to rest."""

import math
from typing import NamedTuple

import numpy as np

from shepherd_ros.core.geometry import Array
from shepherd_ros.core.world import Breed
from shepherd_ros.sim.compiled import kernel
from shepherd_ros.sim.flocks.herd import Herd
from shepherd_ros.sim.grid import build_grid, within


class BoidRules(NamedTuple):
    """Ranges are in metres, and each weight gives an acceleration."""

    sight: float
    personal_space: float
    flight_distance: float
    top_speed: float
    separation: float
    alignment: float
    cohesion: float
    escape: float
    drag: float = 1.0

    @staticmethod
    def of(breed: Breed) -> "BoidRules":
        return BoidRules(
            sight=2 * breed.grazing_space,
            personal_space=1.5 * breed.huddle,
            flight_distance=breed.flight_distance,
            top_speed=breed.run_speed,
            separation=3.0,
            alignment=breed.copying,
            cohesion=0.1 * breed.bunching,
            escape=6.0 * breed.lightness,
        )


class Boids:
    def __init__(self, rules: BoidRules) -> None:
        self.rules, self.reach = rules, rules.flight_distance

    def steer(self, herd: Herd, threats: Array, dt: float) -> None:
        _steer(herd.positions, herd.velocities, herd.headings, threats, self.rules, dt)


@kernel
def _steer(
    positions: Array,
    velocities: Array,
    headings: Array,
    threats: Array,
    rules: BoidRules,
    dt: float,
) -> None:
    grid = build_grid(positions, rules.sight)
    found = np.empty(len(positions), np.int64)
    before = velocities.copy()
    for i in range(len(positions)):
        vx, vy = before[i, 0], before[i, 1]
        ax, ay = -rules.drag * vx, -rules.drag * vy
        count = within(grid, positions, i, rules.sight, found)
        for j in found[:count]:
            east, north = positions[j, 0] - positions[i, 0], positions[j, 1] - positions[i, 1]
            ax += (rules.cohesion * east + rules.alignment * (before[j, 0] - vx)) / count
            ay += (rules.cohesion * north + rules.alignment * (before[j, 1] - vy)) / count
            if east * east + north * north < rules.personal_space**2:
                gap = math.sqrt(east * east + north * north) + 1e-9
                push = rules.separation * (1 - gap / rules.personal_space) / gap
                ax, ay = ax - push * east, ay - push * north
        for k in range(len(threats)):
            east, north = positions[i, 0] - threats[k, 0], positions[i, 1] - threats[k, 1]
            level = math.sqrt(east * east + north * north) + 1e-9
            depth = 1 - math.sqrt(level * level + threats[k, 2] ** 2) / rules.flight_distance
            if depth > 0:
                ax += rules.escape * depth * east / level
                ay += rules.escape * depth * north / level
        vx, vy = vx + ax * dt, vy + ay * dt
        speed = math.sqrt(vx * vx + vy * vy)
        if speed > rules.top_speed:
            vx, vy = vx * rules.top_speed / speed, vy * rules.top_speed / speed
        velocities[i, 0], velocities[i, 1] = vx, vy
        if speed > 0.05:
            headings[i] = math.atan2(vy, vx)
