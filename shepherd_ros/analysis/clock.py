"""Times and lengths of time, as a reader would say them."""

from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

DAY = 86_400
#: Seconds between these count from 1970, and are a date.
FIRST_DATE, LAST_DATE = 1e8, 1e10
_UNITS = ("days", DAY, 3 * DAY), ("h", 3600, 10_800), ("min", 60, 1800), ("s", 1, 0)


@dataclass(frozen=True)
class Clock:
    #: Whether times with no date were given as a clock's readings.
    of_day: bool = False
    #: Seconds ahead of UTC, or None if the times were given with no zone.
    ahead: float | None = 0.0

    def has_days(self, t: float) -> bool:
        return self.of_day or FIRST_DATE < t < LAST_DATE

    def say(self, t: float, decimals: int = 0) -> str:
        if not self.has_days(t):
            return f"{t:.{decimals}f} s"
        zone = timezone(timedelta(seconds=self.ahead or 0))
        moment = datetime.fromtimestamp(round(t) % LAST_DATE, zone)
        if t < FIRST_DATE:
            return f"{moment:%H:%M:%S}" + f" on day {t // DAY + 1:.0f}" * (t >= DAY)
        return f"{moment:%Y-%m-%d %H:%M:%S}" + f" {zone}" * (self.ahead is not None)


def unit_for(seconds: float) -> tuple[str, int]:
    """Its name, and its length in seconds."""
    return next((name, length) for name, length, least in _UNITS if abs(seconds) >= least)


def lasting(seconds: float) -> str:
    name, length = unit_for(seconds)
    return f"{round(seconds / length, 1 if seconds > 1 else 3):g} {name}"
