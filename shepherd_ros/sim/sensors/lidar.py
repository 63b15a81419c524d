"""A ray-cast LIDAR: ground, walls, animals and teammates, each hiding what is behind it."""

import math

import numpy as np

from shepherd_ros.core.frames import sensor_frame
from shepherd_ros.core.geometry import Array, Walls
from shepherd_ros.core.profile import Lidar
from shepherd_ros.core.values import Cloud, Pose, Scan
from shepherd_ros.sim.compiled import kernel
from shepherd_ros.sim.sensors.rays import meet_sphere, to_sphere
from shepherd_ros.sim.sensors.shapes import INTENSITY, LONG, TALL, WIDE, X, Y, Z
from shepherd_ros.sim.solids import crossing

RANGE_NOISE = 0.02  # m
DROPOUT = 0.01
GROUND_INTENSITY, WALL_INTENSITY = 25.0, 40.0


class SimulatedLidar:
    def __init__(self, lidar: Lidar, walls: Walls, rng: np.random.Generator) -> None:
        self._lidar, self._walls, self._rng = lidar, walls, rng
        elevations = np.linspace(*lidar.elevation, lidar.rings) if lidar.rings > 1 else np.zeros(1)
        self._slopes = np.tan(elevations)
        self._step = math.tau / lidar.beams
        # Each frame takes its noise from a random stretch of one long table.
        self._rays = lidar.beams * lidar.rings
        self._noise = rng.normal(0, RANGE_NOISE, 4 * self._rays)
        self._noise[rng.random(len(self._noise)) < DROPOUT] = np.inf

    def read(self, pose: Pose, parts: Array) -> Scan | Cloud:
        lidar = self._lidar
        origin, _ = sensor_frame(pose, lidar.mount)
        walls = self._walls.near(origin, lidar.range).table
        reach, intensities = _cast(
            origin, pose.yaw - math.pi, lidar.beams, self._slopes, walls, parts, lidar.range
        )
        noise = self._noise[self._rng.integers(3 * self._rays) :][: self._rays]
        reach += noise.reshape(reach.shape)
        if lidar.rings == 1:
            ranges = np.where(reach[:, 0] <= lidar.range, reach[:, 0], np.inf).astype(np.float32)
            return Scan(pose.t, -math.pi, self._step, ranges, intensities[:, 0].copy())
        returns = _to_points(reach, intensities, self._slopes, lidar.range)
        return Cloud(pose.t, returns[:, :3], returns[:, 3])


@kernel
def _cast(
    origin: Array, first: float, beams: int, slopes: Array, walls: Array, parts: Array, most: float
) -> tuple[Array, Array]:
    """The level distance and intensity of each beam and ring."""
    x, y, z = origin[0], origin[1], origin[2]
    step = math.tau / beams
    reach = np.empty((beams, len(slopes)))
    intensities = np.full((beams, len(slopes)), GROUND_INTENSITY, np.float32)
    for beam in range(beams):
        for ring in range(len(slopes)):
            reach[beam, ring] = -z / slopes[ring] if slopes[ring] < 0 else math.inf
        east, north = math.cos(first + beam * step), math.sin(first + beam * step)
        for k in range(len(walls)):
            along = crossing(walls, k, x, y, east, north)
            for ring in range(len(slopes) if along < most else 0):
                if along < reach[beam, ring] and z + slopes[ring] * along < walls[k, 4]:
                    reach[beam, ring], intensities[beam, ring] = along, WALL_INTENSITY
    for k in range(len(parts)):
        east, north, above = parts[k, X] - x, parts[k, Y] - y, parts[k, Z] - z
        gap, radius = math.hypot(east, north), max(parts[k, LONG], parts[k, WIDE])
        if gap > most + radius:
            continue
        half_angle = math.asin(radius / gap) if gap > radius else math.pi
        middle = math.atan2(north, east) - first
        start = to_sphere(parts, k, -east, -north, -above)
        for turn in range(
            math.ceil((middle - half_angle) / step), math.floor((middle + half_angle) / step) + 1
        ):
            beam = turn % beams
            cos, sin = math.cos(first + beam * step), math.sin(first + beam * step)
            for ring in range(len(slopes)):
                if abs(slopes[ring] * gap - above) < parts[k, TALL] + abs(slopes[ring]) * radius:
                    along = meet_sphere(start, to_sphere(parts, k, cos, sin, slopes[ring]))
                    if along < reach[beam, ring]:
                        reach[beam, ring], intensities[beam, ring] = along, parts[k, INTENSITY]
    return reach, intensities


@kernel
def _to_points(reach: Array, intensities: Array, slopes: Array, most: float) -> Array:
    points = np.empty((reach.size, 4), np.float32)
    count = 0
    for beam in range(len(reach)):
        angle = math.tau * beam / len(reach) - math.pi
        cos, sin = math.cos(angle), math.sin(angle)
        for ring in range(len(slopes)):
            along = reach[beam, ring]
            if along <= most:
                points[count, 0], points[count, 1] = along * cos, along * sin
                points[count, 2], points[count, 3] = along * slopes[ring], intensities[beam, ring]
                count += 1
    return points[:count]
