"""Flocks that are kept for reporting. Never tune the planner on them, or watch it work them."""

import numpy as np

from shepherd_ros.core.geometry import Array, centroid, directions, norm, unit, wrap
from shepherd_ros.sim.flocks.herd import Herd
from shepherd_ros.sim.flocks.survey import PERIOD, Survey, SurveyingModel, capped, lengths


class Zonal(SurveyingModel):
    """They turn at a limited rate, heed one zone before the next, and stay roused for a while."""

    def _draw(self, rng: np.random.Generator) -> None:
        self.reach, self._turning = rng.uniform(15, 40), rng.uniform(0.8, 2.0)
        self._calming, self._cohesion = rng.uniform(2, 6), rng.uniform(0.3, 0.9)
        self._zone, self._arousal = self.reach * self._each(0.8, 1.1), np.zeros((self._count, 1))
        self._facing = rng.uniform(-np.pi, np.pi, self._count)

    def _velocities(self, herd: Herd, around: Survey) -> Array:
        fear = np.maximum(0, 1 - around.gap / self._zone)
        self._zone -= fear * (self._zone - 0.6 * self.reach) * PERIOD / 100
        self._arousal = np.maximum(fear, self._arousal * (1 - PERIOD / self._calming))
        far = lengths(around.toward) > 2.5
        company = np.where(far, self._cohesion * unit(around.toward), 0.6 * unit(around.flow))
        wanted = (fear > 0) * around.away + company + self._noise(0.3)
        wanted = np.where(lengths(around.apart) > 0.3, around.apart, wanted)
        error = wrap(np.arctan2(wanted[:, 1], wanted[:, 0]) - self._facing)
        self._facing += np.clip(error, -self._turning * PERIOD, self._turning * PERIOD)
        return (0.04 + 2.6 * self._arousal) * directions(self._facing) + 0.5 * around.apart


class Selfish(SurveyingModel):
    """Alarm sweeps the flock, each makes for its middle, and only the exposed give ground."""

    def _draw(self, rng: np.random.Generator) -> None:
        self.reach, self._panic = rng.uniform(20, 40), rng.uniform(0.2, 0.35)
        self._huddling, self._alarm = rng.uniform(0.5, 1.2), 0.0

    def _velocities(self, herd: Herd, around: Survey) -> Array:
        fear = np.maximum(0, 1 - around.gap / self.reach)
        self._alarm += (min(1.0, 5 * fear.max()) - self._alarm) * PERIOD / 3
        inward = centroid(herd.positions) - herd.positions
        outside = np.clip(lengths(inward) / np.sqrt(self._count) - 0.4, 0, 1)
        huddle = self._alarm * self._huddling * outside * unit(inward) * (lengths(inward) < 40)
        exposed = np.exp((around.gap.min() - around.gap) / 6)
        flight = 1.6 * fear * exposed + 2.0 * (around.gap < self._panic * self.reach)
        wanted = flight * around.away + huddle + 0.45 * around.flow + 1.5 * around.apart
        return self._eased(wanted + self._noise(0.3), 0.9, 3.5)


class Leaders(SurveyingModel):
    """A few light animals heed the robot from afar. The rest each trail one particular other."""

    def _draw(self, rng: np.random.Generator) -> None:
        self.reach, self._trailing = rng.uniform(8, 16), rng.uniform(2, 4)
        order = np.arange(self._count)
        leading = order < 1 + self._count // int(rng.integers(6, 15))
        self._followed = np.where(leading, order, (order * rng.random(self._count) / 2).astype(int))
        self._zone = self.reach * np.where(leading, 1.5, 0.6)[:, None]

    def _velocities(self, herd: Herd, around: Survey) -> Array:
        fear = np.maximum(0, 1 - (around.gap / self._zone) ** 2)
        lead = herd.positions[self._followed] - herd.positions
        behind = np.clip(0.3 * (lengths(lead) - self._trailing), 0, 1) * (lengths(lead) < 30)
        wanted = 1.7 * fear * around.away + behind * unit(lead) + 0.1 * capped(around.toward, 2.0)
        return self._eased(wanted + 1.5 * around.apart + self._noise(0.25), 0.7, 3.0)


class Forces(SurveyingModel):
    """Masses with drag and standing friction, under forces that decay exponentially, on a slope."""

    def _draw(self, rng: np.random.Generator) -> None:
        self.reach, self._cohesion = rng.uniform(6, 15), rng.uniform(0.1, 0.35)
        self._downhill = rng.uniform(0.02, 0.12) * directions(rng.uniform(0, 2 * np.pi, 1))
        self._friction = np.where(self._each(0, 1) < 0.1, 0.5, 0.08)
        self._mass, self.neighbours = self._each(0.7, 1.5), int(rng.integers(4, 10))

    def _velocities(self, herd: Herd, around: Survey) -> Array:
        velocity, fear = herd.velocities, 4.0 * np.exp(-2.6 * around.gap / self.reach)
        force = fear * around.away + self._cohesion * capped(around.toward, 2.0) + self._downhill
        force += 2 * around.apart + 0.8 * (around.flow - velocity) + self._noise(0.1)
        force *= np.maximum(0, 1 - self._friction / (norm(force)[:, None] + 1e-9))
        return capped(velocity + (force - 0.7 * velocity) * PERIOD / self._mass, 3.0)
