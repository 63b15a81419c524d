"""Checks a robot's own count against the head count that it was told, and keeps its tally."""

import math

import numpy as np

from shepherd_ros.core.density import Density
from shepherd_ros.core.geometry import Array
from shepherd_ros.core.tally import Count, Left, Tally, Why
from shepherd_ros.core.tasks import Task
from shepherd_ros.core.values import Scene, Suspects

_FEW, _MANY = 3, 20  # animals: so few hide none, and so many are no stale tracks
_UNLIKELY, _CLUTTER = 0.25, 0.1
_MOST_LISTED = 100
_MOB_MISSED = 0.2  # the most that a count of a mob on a grid may miss
_NARROW, _NARROW_SHARE = 5, 0.1  # animals, or of the count: wider bounds agree with anything
_MISCOUNT = 0.02  # of the count, by which it may be short without a search
_BEHIND_THE_REAR = 2.5  # times the count, at most, of a flock that was only ever seen on the move
_MAKES_UP = 0.8  # of the suspects, which must be needed for the head count to vouch for them all


class Accounts:
    def __init__(self, told: int | None) -> None:
        self.told = told
        #: Of all the animals that have been found, wherever they are.
        self.total = Count()
        #: Animals that are neither seen nor remembered, if there is a head count.
        self.missing = told
        #: Whether the two counts agree; and whether ours is short, or has lost one that it had.
        self.agreed = self.short = False
        self._helped = self._too_few = False

    def check(self, scene: Scene, short_sighted: bool = False) -> None:
        known, suspects = len(scene.animals), scene.suspects
        self._helped |= bool(len(scene.robots))
        estimate, low, high = self._with_those_afar(scene.count, known)
        if short_sighted and scene.views is not None:
            high = max(high, math.ceil(_BEHIND_THE_REAR * estimate))
        self.total = Count(estimate, low, high)
        if self.told is None:
            return
        down = int(np.count_nonzero(suspects.tested & suspects.flocked))
        self.missing = max(0, self.told - max(known, estimate) - down)
        # Ground that it has not seen widens the upper bound, and is no reason to think them there.
        likely = min(high, estimate + max(1, estimate - low)) if not scene.lost else estimate
        self._too_few = self.told > likely + down
        # Though its bounds may hold the head count, the difference may be a stray behind the pen.
        self.short = self.told > min(likely, estimate + round(_MISCOUNT * estimate)) + down
        # Any more that are hidden among them come home with them, so are no reason to search.
        narrow = likely - low <= max(_NARROW, _NARROW_SHARE * estimate)
        self.agreed = narrow and low <= self.told and not self.short

    def _with_those_afar(self, count: Count | None, known: int) -> Count:
        """A mob that has parted is never all in view, so more are remembered than were counted.

        Where there are teammates, some of those may have been moved, and be known twice.
        """
        if not count or known <= count.high + _MANY:
            return count or Count(known, known, known)
        high = round(known * (1 + _NARROW_SHARE / 2))
        return Count(count.estimate if self._helped else known, count.low, high)

    @property
    def disagree(self) -> bool:
        """Bounds that are too wide to agree with the head count need not be against it."""
        return self._too_few or (self.told is not None and self.told < self.total.low)

    def vouched_for(self, suspects: Suspects, known: int) -> Array:
        """With nowhere else for the missing to be, these are they, unless clutter is about."""
        strangers = ~suspects.flocked
        if (strangers & (suspects.probabilities < _CLUTTER)).any() or suspects.tested.any():
            return np.zeros(len(suspects), bool)
        wanted = (self.told or 0) - known
        new = (self.told or 0) - max(known, self.total.estimate)
        all_needed = new >= _MAKES_UP * np.count_nonzero(strangers)
        return np.where(strangers, all_needed, wanted >= np.count_nonzero(suspects.flocked))

    def worth_a_look(self, suspects: Suspects) -> Array:
        """Once the counts agree, most are surely not animals."""
        return suspects.flocked | (suspects.probabilities > _UNLIKELY) | (not self.agreed)

    def tally(
        self, home: Array, unseen: Array, suspects: Suspects, left: list[Left], done: bool
    ) -> Tally:
        """`home` and `unseen` are masks of the tracks that are worked. No suspect is home."""
        inside = int(np.count_nonzero(home))
        outside = len(home) - inside + len(left)
        count = count_home(self.total, inside, outside, int(np.count_nonzero(suspects.flocked)))
        if inside:
            # A stray that is only remembered may have gone home by itself.
            high = count.high + min(_FEW, int(np.count_nonzero(unseen & ~home)))
            count = count._replace(high=max(count.high, min(high, self.total.high)))
            count = count if self.agreed else self._in_dispute(count, outside, done)
        if len(suspects):
            suspects = suspects[
                self.worth_a_look(suspects)
                & (count.low < (self.told or math.inf) or not self.agreed)
            ]
        return Tally(*count, done, (*left, *_listed(suspects)))

    def _in_dispute(self, count: Count, outside: int, done: bool) -> Count:
        """Wider bounds, where the fault may lie with our count and not with the head count.

        Teammates move animals unseen. And some that were found nowhere may be home, uncounted.
        """
        estimate, low, high = count
        if self.told is None:
            return Count(estimate, low, high * (1 + self._helped))
        if self._helped:
            low = min(low, max(0, self.told - outside))
        if self._helped or (done and self.total.low < self.total.high):
            high = max(high, self.told - outside)
        return Count(estimate, low, high)


def count_home(total: Count, inside: int, outside: int, doubtful: int) -> Count:
    """Of the `total`, so many have tracks at home and elsewhere. The rest are hidden among them.

    The `doubtful` are things outside that may have been counted as animals.
    """
    if not inside:
        return Count()
    hidden = max(0, total.estimate - inside - outside)
    elsewhere = hidden * (outside > _FEW)
    estimate = max(0, total.estimate - outside - round(elsewhere * outside / (inside + outside)))
    low = max(0, total.low - outside - elsewhere - doubtful)
    return Count(
        estimate, min(low, estimate), max(estimate, total.high - outside * (not elsewhere))
    )


def count_mob(density: Density, task: Task) -> Count:
    seen = int(density.counts[density.counts > 0][task.holds(density.occupied)].sum())
    return Count(seen, round(seen * (1 - _MOB_MISSED)), round(seen / (1 - _MOB_MISSED)))


def _listed(suspects: Suspects) -> list[Left]:
    """The likeliest first."""
    if not len(suspects):
        return []
    suspects = suspects[np.argsort(-suspects.probabilities - suspects.flocked)[:_MOST_LISTED]]
    tested = np.where(suspects.flocked, Why.WILL_NOT_MOVE.value, Why.NEVER_MOVED.value)
    whys = np.where(suspects.tested, tested, Why.UNSETTLED.value).tolist()
    places = suspects.positions.round(1).tolist()
    return [Left(x, y, why) for (x, y), why in zip(places, whys, strict=True)]
