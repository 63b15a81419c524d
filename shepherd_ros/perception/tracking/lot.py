"""Animals that have been together, and the best count that was ever made of them."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from shepherd_ros.core.geometry import NO_POINTS, Array

FEW = 3  # animals, which are counted as they stand
SIGMAS = 2.4  # since the errors have longer tails than a normal distribution
_LONGEST, _SHORTEST = 40, 3  # samples that are averaged
_USED = 2 / 3  # of a spell, at its end, since at first there are more to find
#: Fitted to simulated LIDAR: the variance that one hidden animal adds to one sample; the samples
#: over which an error lasts; and the most animals on unseen ground, over the lot's own density.
_HIDDEN_VARIANCE, _LASTING, _DENSEST = 1.5, 4.0, 1.5
#: Where more than this share are hidden, some never show: up to so many for each share above it.
_UNCROWDED, _CROWDING = 0.3, 3.2
_LESS_SURE, _PLAIN_VARIANCE = 2.0, 0.5  # times the variance, and so much more
_PLAIN_FOR, _PLAIN, _PLAIN_SHARE = 10, 1.5, 0.03  # samples; animals; of the count
#: Samples with every animal in sight: how many are needed and kept, and which of them is taken.
_WHOLE_NEEDED, _WHOLE_KEPT, _WHOLE_QUANTILE = 10, 60, 0.8
_ON_ITS_MARK, _AMONG_THE_MARKS = 0.9, 8.0  # m
_LYING_VARIANCE = 0.3
_DETECTOR_ERROR, _PACKED_ERROR = 0.005, 0.025  # for each animal, which no averaging removes


class Sample(NamedTuple):
    """One count. `unseen` is how many more the ground that has not been seen would hold."""

    found: float
    hidden: float
    unseen: float
    #: Tracks that are only remembered, or that are too closely packed to have a mark each.
    remembered: float
    #: How many are so close to another that their tracks may have been mixed up.
    packed: float


@dataclass(eq=False)
class Lot:
    best: float = 0.0
    variance: float = 0.0
    #: How many more there may be, that were never seen.
    unseen: float = 0.0
    #: A lot that these animals may have left unseen, and so be counted in already.
    source: "Lot | None" = None
    #: How many have joined it that may be new, or may be its own come back.
    unsure: float = 0.0
    #: Where they stood for the best count. What still stands there when they have gone is clutter.
    marks: Array = field(default_factory=lambda: NO_POINTS)
    #: Of its number: how many have proved to stand like rocks, and how many have slipped away.
    clutter: int = 0
    lost: int = 0
    place: Array = field(default_factory=lambda: np.zeros(2))
    #: Seconds since any of it was seen, and whether it was then on the move.
    unwatched: float = 0.0
    moving: bool = False
    #: The samples of this spell of standing or of moving, the latest first.
    _samples: list[Sample] = field(default_factory=list)
    spell: int = 0
    #: Those of any spell that had them all in sight, with the lost added.
    _whole: list[Sample] = field(default_factory=list)
    _best_is_of_this_spell: bool = False
    _thorough: bool = False
    #: Of the counts that led up to the best.
    _least_variance: float = 0.0

    @property
    def small(self) -> bool:
        return self.best <= FEW

    def restart(self) -> None:
        """Counts from now on are not to be averaged with those before."""
        self._samples, self.spell, self._best_is_of_this_spell = [], 0, False

    def add(self, sample: Sample) -> bool:
        """Whether this gave the best count yet."""
        self._samples, self.spell = [sample, *self._samples[: _LONGEST - 1]], self.spell + 1
        return self._seen_whole(sample) or self._averaged()

    def _seen_whole(self, sample: Sample) -> bool:
        """With none hidden, a count errs by taking two for one, so an average would be short."""
        if sample.hidden or sample.remembered or sample.unseen >= _PLAIN:
            return False
        sample = sample._replace(found=sample.found + self.lost)
        least = self.best - max(_leeway(self.best), SIGMAS * math.sqrt(self.variance))
        self._whole = [s for s in (sample, *self._whole) if s.found >= least][:_WHOLE_KEPT]
        if len(self._whole) < _WHOLE_NEEDED:
            return False
        found, _, unseen, _, packed = np.array(self._whole).T
        # The marks that go with the count are this sample's, so it must be one that agrees.
        if sample.found != np.sort(found)[int(_WHOLE_QUANTILE * (len(found) - 1))]:
            return False
        self.best, self.unseen = sample.found, float(unseen.mean())
        self.variance = _LASTING * float(found.var()) / len(found)
        self.variance += _lasting_variance(self.best, float(packed.mean()))
        self._thorough, self._best_is_of_this_spell = True, False
        return True

    def _averaged(self) -> bool:
        """Over this spell. The best count is the one with the highest lower bound."""
        if self.spell < _SHORTEST:
            return False
        used = np.array(self._samples[: math.ceil(_USED * self.spell)])
        (count, hidden, _, remembered, packed), spread = (
            used.mean(axis=0).tolist(),
            float(used[:, 0].var()),
        )
        variance = (_HIDDEN_VARIANCE * hidden + _LASTING * spread) / len(used)
        variance += _lasting_variance(count, packed)
        unseen = _DENSEST * float(used[: 1 + len(used) // 2, 2].mean())
        unseen += _CROWDING * hidden * max(0.0, hidden / max(count, 1.0) - _UNCROWDED)
        # So plain a view of them all overrules a higher count, which was of some of them twice.
        plain = len(used) >= _PLAIN_FOR and hidden + unseen + remembered < _PLAIN
        overruled = plain and self.best - count > _leeway(count)
        low = count - SIGMAS * math.sqrt(variance)
        growing = self._best_is_of_this_spell and _USED * self.spell <= _LONGEST
        # A view that gets worse must not wear a good count down, a little at a time.
        growing &= variance < _LESS_SURE * self._least_variance + _PLAIN_VARIANCE
        # A driven flock hides ever more of itself, behind a rear that gives a steady count.
        closing_up = self.moving and hidden + unseen > _UNCROWDED * count
        growing &= count > self.best or not closing_up
        # The highest of many noisy counts is too high, so one that has had its full time must be
        # plainly beaten.
        beaten = low > self.best - SIGMAS * math.sqrt(self.variance) * (not self._thorough)
        # Nor does a glimpse, such as into a pen, add one to a count that had them all in view.
        beaten &= unseen < count / 2 or self.unseen > self.best / 4 or low > self.best + 1
        if overruled or beaten or (growing and count > self.best - 2):
            self._thorough = len(used) == _LONGEST and hidden > _PLAIN and unseen < hidden / 2
            if abs(count - self.best) < 1:  # what bounded the last count bounds this one
                unseen = min(unseen, self.unseen + max(0.0, self.best - count))
            self._least_variance = min(variance, self._least_variance) if growing else variance
            self.best, self.variance, self.unseen = count, variance, unseen
            self._best_is_of_this_spell, self.lost = True, 0
            self._whole = [] if overruled else self._whole
            return True
        if count > self.best - 1:  # a view that missed some that are known bounds nothing
            self.unseen = min(self.unseen, max(0.0, count + unseen - self.best))
        return False

    def found_lying(self, places: Array) -> None:
        """One that lies is hard to see from afar, so the count may have missed it."""
        gaps = cdist(places, self.marks).min(axis=1, initial=np.inf)
        missed = places[(gaps > _ON_ITS_MARK) & (gaps < _AMONG_THE_MARKS)]
        self.best, self.marks = self.best + len(missed), np.concatenate([self.marks, missed])
        if len(missed):
            self._best_is_of_this_spell, self._whole = False, []
        # It may have been marked a little way off, or others may have got up unseen.
        self.variance += _LYING_VARIANCE * len(missed)
        self.unseen += len(missed)

    def absorb(self, other: "Lot") -> None:
        if other.source is self:
            self.unsure += other.best
            return
        self._samples = [each._replace(found=each.found + other.best) for each in self._samples]
        self._whole = []
        for part in ("best", "variance", "unseen", "unsure", "lost"):
            setattr(self, part, getattr(self, part) + getattr(other, part))


def _leeway(count: float) -> float:
    """By how much two plain views of the same animals may differ."""
    return max(_PLAIN, _PLAIN_SHARE * count)


def _lasting_variance(count: float, packed: float) -> float:
    return (_DETECTOR_ERROR * count + _PACKED_ERROR * packed) ** 2
