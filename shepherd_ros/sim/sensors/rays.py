"""Where a ray meets a part."""

import math

from shepherd_ros.core.geometry import Array
from shepherd_ros.sim.compiled import kernel
from shepherd_ros.sim.sensors.shapes import COS, LONG, SIN, TALL, WIDE

Vector = tuple[float, float, float]


@kernel
def to_sphere(parts: Array, k: int, x: float, y: float, z: float) -> Vector:
    """A map vector in the space where part k is the unit sphere."""
    cos, sin = parts[k, COS], parts[k, SIN]
    ahead, aside = cos * x + sin * y, cos * y - sin * x
    return ahead / parts[k, LONG], aside / parts[k, WIDE], z / parts[k, TALL]


@kernel
def meet_sphere(start: Vector, ray: Vector) -> float:
    """How many times `ray` from `start` the unit sphere is met, or infinity."""
    a = ray[0] * ray[0] + ray[1] * ray[1] + ray[2] * ray[2]
    b = start[0] * ray[0] + start[1] * ray[1] + start[2] * ray[2]
    c = start[0] * start[0] + start[1] * start[1] + start[2] * start[2] - 1
    discriminant = b * b - a * c
    if discriminant <= 0 or b >= 0 or c <= 0:
        return math.inf
    return (-b - math.sqrt(discriminant)) / a
