"""Published herding rules, as published: no routes, no detours and no adaptation."""

import math

import numpy as np

from shepherd_ros.core.geometry import Array, centroid, direction, limit_length, norm, unit
from shepherd_ros.core.values import Plan
from shepherd_ros.planning.tactic import Job, Situation


class Strombom:
    """Collect and drive, from Strömbom et al. 2014. One of its steps is a second."""

    REPULSION_RANGE, SPEED, NOISE = 2.0, 1.5, 0.3

    def __init__(self, job: Job, seed: int = 0) -> None:
        self._goal = np.array(job.task.centre)
        self._speed = min(self.SPEED, job.shepherd.max_speed)
        self._rng = np.random.default_rng(seed)
        self._noise, self._noise_at = np.zeros(2), -math.inf

    def step(self, situation: Situation) -> Plan:
        t, animals, r_a = situation.t, situation.animals.positions, self.REPULSION_RANGE
        middle = centroid(animals)
        from_middle = norm(animals - middle)
        farthest = animals[from_middle.argmax()]
        if from_middle.max() > r_a * len(animals) ** (2 / 3):
            state, aim = "collecting", farthest + r_a * unit(farthest - middle)
        else:
            state, aim = (
                "driving",
                middle + r_a * math.sqrt(len(animals)) * unit(middle - self._goal),
            )
        if t - self._noise_at > 1 - 1e-6:
            self._noise, self._noise_at = self.NOISE * direction(self._rng.uniform(0, math.tau)), t
        if norm(animals - situation.position).min() < 3 * r_a:
            return Plan(t, np.zeros(2), middle, state, "standing: an animal is within 6 m", aim)
        velocity = self._speed * unit(unit(aim - situation.position) + self._noise)
        return Plan(t, velocity, middle, state, f"{state} by Strömbom's rule", aim)


class FarthestAgent:
    """Farthest-agent targeting with shepherd repulsion, as Li, Ogura and Wakamiya 2023 run it."""

    SIGHT = 60.0

    def __init__(self, job: Job) -> None:
        self._goal, self._max_speed = np.array(job.task.centre), job.shepherd.max_speed

    def step(self, situation: Situation) -> Plan:
        here, animals = situation.position, situation.animals.positions
        target = animals[norm(animals - self._goal).argmax()]
        aim = target + 2 * unit(target - self._goal)
        velocity = (
            2.5 * unit(aim - here)
            - 100 * self._mean_pull(animals - here)
            + unit(here - self._goal)
            - 2 * norm(here - self._goal) * self._mean_pull(situation.teammates - here)
        )
        velocity = limit_length(velocity, self._max_speed)
        return Plan(situation.t, velocity, target, "driving", "chasing the farthest animal", aim)

    def _mean_pull(self, offsets: Array) -> Array:
        near = offsets[norm(offsets) < self.SIGHT]
        if not len(near):
            return np.zeros(2)
        return centroid(unit(near) / np.maximum(norm(near), 3.0)[:, None] ** 2)
