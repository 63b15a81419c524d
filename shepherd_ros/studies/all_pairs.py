"""The boids step as plain all-pairs NumPy: what the compiled models are measured against."""

import numpy as np

from shepherd_ros.core.geometry import Array
from shepherd_ros.sim.flocks.boids import BoidRules


def boids_velocities(
    positions: Array, velocities: Array, threats: Array, rules: BoidRules, dt: float
) -> Array:
    offsets = positions[None] - positions[:, None]
    gaps = np.linalg.norm(offsets, axis=2)
    np.fill_diagonal(gaps, np.inf)
    near = gaps < rules.sight
    shares = near / np.maximum(near.sum(axis=1, keepdims=True), 1)
    has_company = near.any(axis=1, keepdims=True)
    pushes = np.maximum(0, 1 - gaps / rules.personal_space) / (gaps + 1e-9)
    away = positions[:, None] - threats[:, :2]
    level = np.linalg.norm(away, axis=2) + 1e-9
    depths = np.maximum(0, 1 - np.hypot(level, threats[:, 2]) / rules.flight_distance)
    acceleration = (
        rules.cohesion * (shares @ positions - positions * has_company)
        + rules.alignment * (shares @ velocities - velocities * has_company)
        - rules.separation * np.einsum("ij,ijk->ik", pushes, offsets)
        + rules.escape * np.einsum("ij,ijk->ik", depths / level, away)
        - rules.drag * velocities
    )
    faster = velocities + acceleration * dt
    speeds = np.linalg.norm(faster, axis=1, keepdims=True)
    return faster * np.minimum(1, rules.top_speed / (speeds + 1e-12))
