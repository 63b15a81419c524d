"""The sheep of Jadhav et al. 2024, with the constants of the authors' code."""

import math

import numpy as np

from shepherd_ros.core.geometry import Array
from shepherd_ros.sim.compiled import kernel
from shepherd_ros.sim.flocks.stepwise import (
    INERTIA,
    NOISE,
    REPULSION,
    REPULSION_RANGE,
    StepwiseModel,
    crowding,
    fright,
    normalised,
)
from shepherd_ros.sim.grid import build_grid, nearest

REACH = 12.0  # m
NEIGHBOURS, ATTRACTING = 10, 4
ATTRACTION, ALIGNMENT = 1.5, 1.3


class JadhavFlock(StepwiseModel):
    reach = REACH

    def __init__(self, count: int, rng: np.random.Generator) -> None:
        super().__init__(count, rng)
        self._facing = np.zeros((count, 2))

    def _next_steps(self, positions: Array, threats: Array) -> Array:
        dice = self._rng.random((len(positions), ATTRACTING + 1))
        steps = _steps(positions, self._facing, threats, dice)
        np.copyto(self._facing, steps, where=steps.any(axis=1, keepdims=True))
        return steps


@kernel
def _steps(positions: Array, facing: Array, threats: Array, dice: Array) -> Array:
    grid = build_grid(positions, 2 * REPULSION_RANGE)
    found = np.empty(len(positions), np.int64)
    steps = np.zeros((len(positions), 2))
    for i in range(len(positions)):
        crowded, apart_x, apart_y = crowding(grid, positions, i, found)
        alarmed, flee_x, flee_y = fright(positions, i, threats, REACH)
        if not (alarmed or crowded):
            continue
        x = INERTIA * facing[i, 0] + REPULSION * apart_x
        y = INERTIA * facing[i, 1] + REPULSION * apart_y
        if alarmed:
            count = nearest(grid, positions, i, NEIGHBOURS, math.inf, found)
            pull_x = pull_y = 0.0
            for draw in range(min(ATTRACTING, count)):
                slot = draw + int(dice[i, draw] * (count - draw))
                j = found[slot]
                found[slot] = found[draw]
                east, north = normalised(
                    positions[j, 0] - positions[i, 0], positions[j, 1] - positions[i, 1]
                )
                pull_x, pull_y = pull_x + east, pull_y + north
                if draw == 0:  # as random as any of the four
                    x, y = x + ALIGNMENT * facing[j, 0], y + ALIGNMENT * facing[j, 1]
            pull_x, pull_y = normalised(pull_x, pull_y)
            angle = math.tau * dice[i, ATTRACTING]
            x += flee_x + ATTRACTION * pull_x + NOISE * math.cos(angle)
            y += flee_y + ATTRACTION * pull_y + NOISE * math.sin(angle)
        steps[i, 0], steps[i, 1] = normalised(x, y)
    return steps
