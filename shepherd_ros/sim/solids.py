"""Walls, as the kernels meet them. `walls` is the table of a `Walls`."""

import math

from shepherd_ros.core.geometry import Array
from shepherd_ros.sim.compiled import kernel


@kernel
def crossing(walls: Array, k: int, x: float, y: float, run: float, rise: float) -> float:
    """How many times (run, rise) from (x, y) a ray meets wall k, or infinity."""
    wall_x, wall_y = walls[k, 2] - walls[k, 0], walls[k, 3] - walls[k, 1]
    turn = run * wall_y - rise * wall_x
    if turn == 0.0:
        return math.inf
    east, north = walls[k, 0] - x, walls[k, 1] - y
    on_path = (east * wall_y - north * wall_x) / turn
    on_wall = (east * rise - north * run) / turn
    return on_path if on_path >= 0.0 and 0.0 <= on_wall <= 1.0 else math.inf


@kernel
def blocked(
    walls: Array, x: float, y: float, run: float, rise: float, eye: float, top: float
) -> bool:
    """Whether a wall stands in the line from (x, y, eye) to (x + run, y + rise, top)."""
    for k in range(len(walls)):
        along = crossing(walls, k, x, y, run, rise)
        if along <= 1.0 and eye + (top - eye) * along < walls[k, 4]:
            return True
    return False


@kernel
def _offset(walls: Array, k: int, x: float, y: float) -> tuple[float, float]:
    wall_x, wall_y = walls[k, 2] - walls[k, 0], walls[k, 3] - walls[k, 1]
    east, north = x - walls[k, 0], y - walls[k, 1]
    along = (east * wall_x + north * wall_y) / (wall_x * wall_x + wall_y * wall_y + 1e-12)
    along = min(1.0, max(0.0, along))
    return east - along * wall_x, north - along * wall_y


@kernel
def slide(
    positions: Array, velocities: Array, room: Array, walls: Array, radius: float, dt: float
) -> None:
    """Moves discs by their velocities, along any wall that they meet and never through one.

    `room` is a lower bound on each one's distance to a wall, so that most need no search.
    """
    for i in range(len(positions)):
        x0, y0 = positions[i, 0], positions[i, 1]
        run, rise = velocities[i, 0] * dt, velocities[i, 1] * dt
        length = math.sqrt(run * run + rise * rise)
        room[i] -= length
        if room[i] > radius + 2.0:
            positions[i, 0], positions[i, 1] = x0 + run, y0 + rise
            continue
        x, y = x0, y0
        steps = 1 + int(length / (radius / 2))
        for _ in range(steps):
            next_x, next_y = x + run / steps, y + rise / steps
            least = math.inf
            for k in range(len(walls)):
                east, north = _offset(walls, k, next_x, next_y)
                gap = math.sqrt(east * east + north * north)
                least = min(least, gap)
                if 0.0 < gap < radius:
                    next_x += east * (radius / gap - 1)
                    next_y += north * (radius / gap - 1)
            # In a sharp corner, one wall can push a disc through the other.
            if least > radius or not blocked(walls, x, y, next_x - x, next_y - y, 0.0, 0.0):
                x, y = next_x, next_y
            room[i] = least - radius
        positions[i, 0], positions[i, 1] = x, y
        velocities[i, 0], velocities[i, 1] = (x - x0) / dt, (y - y0) / dt
