"""Who leads whom, by the delay between their changes of heading (after Nagy et al. 2010)."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from shepherd_ros.analysis.metrics import MOVING
from shepherd_ros.core.geometry import Array, norm

MOST_ANIMALS = 500
_LAGS, _BLOCK = 10, 30  # samples
_FEWEST_BLOCKS = 6
_FALSE_LEAD = 0.05  # the chance of any at all, in a flock that has none
_ALIKE = 0.3


class Lead(NamedTuple):
    leader: int
    follower: int
    delay: float
    correlation: float


class Leaders:
    """Samples that are near in time are not independent, so the evidence is counted in blocks."""

    def __init__(self) -> None:
        #: The last samples of the block before, and those of this one.
        self._samples: list[tuple[Array, Array]] = []
        self._carried, self._count = 0, 0
        self._t: float | None = None
        self._elapsed, self._steps = 0.0, 0
        #: By lag, leader and follower.
        self._alike: Array = np.zeros((_LAGS + 1, 0, 0))
        self._pairs: Array = np.zeros((_LAGS + 1, 0, 0))
        #: By leader and follower, over blocks: how many, their evidence, and its square.
        self._evidence: Array = np.zeros((3, 0, 0))

    def add(self, t: float, slots: Array, velocities: Array) -> None:
        """`slots` number the animals from 0 up."""
        self._count = max(self._count, int(slots.max(initial=-1)) + 1)
        if self._count > MOST_ANIMALS:
            return
        if self._t is not None:
            self._elapsed, self._steps = self._elapsed + t - self._t, self._steps + 1
        self._t, speeds = t, norm(velocities)
        moving = speeds > MOVING
        self._samples.append((slots[moving], velocities[moving] / speeds[moving, None]))
        if len(self._samples) - self._carried >= _BLOCK:
            self._end_block()

    def interrupt(self) -> None:
        self._end_block()
        self._samples, self._carried, self._t = [], 0, None

    def _end_block(self) -> None:
        if len(self._samples) <= max(1, self._carried) or self._count > MOST_ANIMALS:
            return
        headings = np.zeros((len(self._samples), 3, self._count), np.float32)
        for row, (slots, own) in zip(headings, self._samples, strict=True):
            row[:2, slots], row[2, slots] = own.T, 1
        if more := self._count - self._evidence.shape[1]:
            self._alike, self._pairs, self._evidence = (
                np.pad(sums, ((0, 0), (0, more), (0, more)))
                for sums in (self._alike, self._pairs, self._evidence)
            )
        ahead, shared = np.zeros((2, self._count, self._count), np.float32)
        for lag in range(min(_LAGS + 1, len(headings))):
            first = max(self._carried, lag)
            then, now = headings[first - lag : len(headings) - lag], headings[first:]
            alike = np.tensordot(then[:, :2], now[:, :2], ((0, 1), (0, 1)))
            pairs = then[:, 2].T @ now[:, 2]
            self._alike[lag] += alike
            self._pairs[lag] += pairs
            if lag:
                # Chords between headings: a mere difference in when they start and stop is no lead.
                ahead, shared = ahead + alike - pairs, shared + pairs
        evidence = ahead / np.maximum(shared, 1) - (ahead / np.maximum(shared, 1)).T
        counted = np.minimum(shared, shared.T) >= _LAGS
        self._evidence += np.array([counted, counted * evidence, counted * evidence**2])
        self._samples = self._samples[-_LAGS:]
        self._carried = len(self._samples)

    @cached_property
    def leads(self) -> list[Lead] | None:
        """The clearest first, once all is added. None if there is too little movement to tell."""
        self.interrupt()
        blocks, total, squares = self._evidence
        if self._count > MOST_ANIMALS or not np.triu(blocks >= _FEWEST_BLOCKS, 1).any():
            return None
        count = np.maximum(blocks, 2)
        mean = total / count
        error = np.sqrt((squares / count - mean**2).clip(1e-12) / (count - 1))
        chance = _FALSE_LEAD / (self._count * (self._count - 1))
        sure = (blocks >= _FEWEST_BLOCKS) & (mean > -stdtrit(count - 1, chance) * error)
        alike = self._alike / np.maximum(self._pairs, 1)
        lags, best = alike.argmax(axis=0), alike.max(axis=0)
        pairs = np.argwhere(sure & (lags > 0) & (best > np.maximum(_ALIKE, best.T))).tolist()
        step = self._elapsed / self._steps
        leads = (Lead(a, b, float(lags[a, b] * step), float(best[a, b])) for a, b in pairs)
        return sorted(leads, key=lambda lead: -lead.correlation)
