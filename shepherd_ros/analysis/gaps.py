"""Where a record stops and begins again. Nothing is measured or drawn across such a gap."""

import statistics
from collections import deque

from shepherd_ros.analysis.clock import Clock, lasting

_BRIDGED_PERIODS, _ALWAYS_BRIDGED = 4.5, 1.0  # three missed fixes; s
_LOST_FRAMES = 2.5  # s, where the rate is not known beforehand


def longest_step(period: float) -> float:
    """Between fixes that usually come `period` apart, with no gap."""
    return max(_ALWAYS_BRIDGED, _BRIDGED_PERIODS * period) + 1e-5


class Gaps:
    def __init__(self) -> None:
        self.count, self.total = 0, 0.0
        #: Its length and its start.
        self._longest = 0.0, 0.0
        self._steps = deque[float](maxlen=5)

    def lies_between(self, before: float, t: float, period: float | None) -> bool:
        step = t - before
        if period:
            longest = longest_step(period)
        else:
            longest = max(_LOST_FRAMES, longest_step(statistics.median_low(self._steps or [step])))
            self._steps.append(step)
        if step > longest:
            self.count, self.total = self.count + 1, self.total + step
            self._longest = max(self._longest, (step, before))
        return step > longest

    def notes(self, clock: Clock) -> list[str]:
        longest = f"{lasting(self._longest[0])} from {clock.say(self._longest[1])}"
        several = f"{self.count:,} gaps of {lasting(self.total)} in all, the longest {longest}"
        words = several if self.count > 1 else f"a gap of {longest}"
        return [f"It has {words}. Nothing is measured across a gap."] * bool(self.count)
