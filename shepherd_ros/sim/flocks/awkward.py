"""Flocks that are each awkward in one way. The planner is tuned on these."""

import numpy as np

from shepherd_ros.core.geometry import Array, unit
from shepherd_ros.sim.flocks.herd import Herd
from shepherd_ros.sim.flocks.survey import PERIOD, Survey, SurveyingModel, capped, lengths


class Wary(SurveyingModel):
    """No sharp zone: fear falls off as a power of distance, and never quite ends."""

    def _draw(self, rng: np.random.Generator) -> None:
        self.reach, self._power = rng.uniform(12, 40), rng.uniform(1.2, 2.2)
        self._cohesion, self._nerve = rng.uniform(0.1, 0.6), self._each(0.8, 1.2)
        self.neighbours = int(rng.integers(5, 12))

    def _velocities(self, herd: Herd, around: Survey) -> Array:
        fear = 0.25 * (self._nerve * self.reach / around.gap) ** self._power
        company = self._cohesion * np.minimum(fear, 1) * capped(around.toward, 1.5)
        wanted = fear * around.away + company + 1.5 * around.apart + self._noise(0.25)
        return self._eased(wanted, 0.6, 3.5)


class Heavy(SurveyingModel):
    """They barely move until the robot is a few metres away, and some are stubborn even then."""

    def _draw(self, rng: np.random.Generator) -> None:
        self.reach, self._speed = rng.uniform(3.5, 6), rng.uniform(1.1, 1.6)
        self._following, self._cohesion = rng.uniform(0.4, 0.8), rng.uniform(0.05, 0.2)
        stubborn = self._each(0, 1) < 0.12
        self._zone = np.maximum(3.0, np.where(stubborn, 0.7, 1.0) * self.reach)
        self._will = np.where(stubborn, 0.5, 1.0)

    def _velocities(self, herd: Herd, around: Survey) -> Array:
        fear = 0.5 - 0.5 * np.tanh(1.2 * (around.gap - self._zone))
        fear += 0.04 * (around.gap < 3 * self.reach)
        company = self._cohesion * capped(around.toward, 2.0) * (around.gap < 5 * self.reach)
        wanted = self._will * (self._speed * fear * around.away + self._following * around.flow)
        return self._eased(wanted + company + around.apart + self._noise(0.15), 0.8, 2.5)


class Camp(SurveyingModel):
    """They get used to the robot, and drift back to where they started whenever it lets them."""

    def _draw(self, rng: np.random.Generator) -> None:
        self.reach, self._pull = rng.uniform(12, 28), rng.uniform(0.1, 0.3)
        self._tiring, self._cohesion = rng.uniform(80, 300), rng.uniform(0.15, 0.4)
        self._zone = self.reach * self._each(0.85, 1.15)

    def _velocities(self, herd: Herd, around: Survey) -> Array:
        fear = np.maximum(0, 1 - around.gap / self._zone)
        self._zone -= (fear > 0) * (self._zone - 0.4 * self.reach) * PERIOD / self._tiring
        homesick = self._pull * capped(0.1 * (self._start.mean(axis=0) - herd.positions), 1.0)
        company = self._cohesion * (0.3 + 2 * fear) * capped(around.toward, 1.5) + 0.3 * around.flow
        wanted = 2.4 * fear * around.away + homesick + company + 1.5 * around.apart
        return self._eased(wanted + self._noise(0.25), 0.6, 3.0)


class Cliques(SurveyingModel):
    """Each cares only for its two or three nearest, so the flock falls into small groups."""

    def _draw(self, rng: np.random.Generator) -> None:
        self.reach, self._cohesion = rng.uniform(8, 22), rng.uniform(0.3, 0.7)
        self.neighbours, self.sight = int(rng.integers(2, 4)), rng.uniform(5, 10)
        self._wander = self._noise(0.08)

    def _velocities(self, herd: Herd, around: Survey) -> Array:
        self._wander += self._noise(0.012) - 0.01 * self._wander
        fear = np.sqrt(np.maximum(0, 1 - around.gap / self.reach))
        company = self._cohesion * capped(around.toward, 1.0) + 0.35 * around.flow
        wanted = 1.4 * fear * around.away + company + 2 * around.apart + self._wander
        return self._eased(wanted + self._noise(0.2), 0.5, 3.0)


class StopGo(SurveyingModel):
    """They stand, walk in bouts that spread from one to the next, or bolt if the robot is close."""

    def _draw(self, rng: np.random.Generator) -> None:
        self.reach, self._walk = rng.uniform(10, 30), rng.uniform(0.9, 1.4)
        self._bout, self._panic = rng.uniform(2, 5), rng.uniform(0.25, 0.45)
        self._cohesion = rng.uniform(0.3, 0.9)
        self._speed, self._course = np.zeros((self._count, 1)), np.zeros((self._count, 2))

    def _velocities(self, herd: Herd, around: Survey) -> Array:
        fear = np.maximum(0, 1 - around.gap / self.reach)
        company = self._cohesion * capped(0.4 * around.toward, 1.0) + 0.5 * around.flow
        course = unit((fear > 0) * around.away + company + self._noise(0.25))
        going = self._happens(1.5 * fear + 0.15 * lengths(around.flow) + 0.004)
        bolting = self._happens(1.0 * (around.gap < self._panic * self.reach))
        self._speed[self._happens(1 / self._bout)] = 0.0
        self._speed[going], self._speed[bolting] = self._walk, 3.0
        self._course = np.where(going | bolting, course, self._course)
        return self._eased(self._speed * self._course + 1.5 * around.apart, 0.4, 3.5)
