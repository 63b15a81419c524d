"""A robot's own account of its job: how many are home, whether it is done, and what it left."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple


class Count(NamedTuple):
    """The bounds are meant to hold the true number 19 times in 20."""

    estimate: int = 0
    low: int = 0
    high: int = 0

    def __str__(self) -> str:
        return f"{self.estimate}" + f" ({self.low} to {self.high})" * (self.low < self.high)


class Why(str, Enum):
    LAME = "lame"
    WILL_NOT_MOVE = "will_not_move"
    #: It has never moved, even at the closest pressure, and no camera has said what it is.
    NEVER_MOVED = "never_moved"
    UNSETTLED = "unsettled"


WHY_IN_WORDS = {
    Why.LAME.value: "an animal that can only hobble",
    Why.WILL_NOT_MOVE.value: "an animal that will not move, or else a rock that stood among them",
    Why.NEVER_MOVED.value: "a rock or the like, or else an animal that cannot get up",
    Why.UNSETTLED.value: "something that may be an animal, and was not looked at closely",
}


class Left(NamedTuple):
    x: float
    y: float
    #: A value of `Why`. Later releases may add more.
    why: str


@dataclass(frozen=True)
class Tally:
    #: Of the animals that are home.
    estimate: int = 0
    low: int = 0
    high: int = 0
    #: Whether all are home but those that are left behind.
    done: bool = False
    left_behind: tuple[Left, ...] = ()

    @property
    def count(self) -> Count:
        return Count(self.estimate, self.low, self.high)

    @property
    def stood(self) -> list[Left]:
        """Those of `left_behind` that were pressed, and would not come."""
        return [left for left in self.left_behind if left.why != Why.UNSETTLED.value]


def of_team(tallies: Sequence[Tally]) -> Tally:
    """The surest robot's. One knows nothing of what another is fetching, so all must be done."""
    surest = max(tallies, key=lambda tally: tally.low)
    return replace(surest, done=all(tally.done for tally in tallies))
