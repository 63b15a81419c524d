"""The stretch of time that `--from` and `--to` choose."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from shepherd_ros.analysis.clock import DAY, FIRST_DATE, Clock
from shepherd_ros.analysis.options import Options
from shepherd_ros.analysis.tracks import times
from shepherd_ros.analysis.tracks.cells import NumberReader
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.files import blaming

T = TypeVar("T")
_LENGTH = re.compile(r"(\d{1,9}(?:\.\d+)?) ?(s|min|h|d)")
_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": DAY}
_SLACK = 1e-5  # s


@dataclass(frozen=True)
class Stretch:
    start: float
    end: float
    #: The first time that there is.
    first: float
    clock: Clock

    @staticmethod
    def of(options: Options, first: float, clock: Clock) -> "Stretch":
        first, start, end = float(first), -math.inf, math.inf
        if options.start is not None:
            earliest = first - min(DAY / 2, (first + (clock.ahead or 0.0)) % DAY)
            with blaming("--from"):
                start = _time(options.start, options, first, earliest, clock)[0] - _SLACK
        if options.end is not None:
            with blaming("--to"):
                end = sum(_time(options.end, options, first, max(first, start), clock)) + _SLACK
        if end <= start + 2 * _SLACK:
            raise InputError(f"--to, {clock.say(end)}, is not after --from, {clock.say(start)}")
        return Stretch(start, end, first, clock)

    @property
    def notes(self) -> list[str]:
        ends = {"from": self.start, "up to": self.end}
        said = [f"{word} {self.clock.say(t)}" for word, t in ends.items() if math.isfinite(t)]
        return [f"Only the stretch {' '.join(said)} is measured."] * bool(said)

    def is_empty(self, last: float | None) -> InputError:
        until = f" and ends at {self.clock.say(float(last))}" if last is not None else ""
        return InputError(
            f"nothing is between --from and --to: it begins at {self.clock.say(self.first)}{until}"
        )


def within_stretch(
    items: Iterable[T], time: Callable[[T], float], options: Options, notes: list[str]
) -> Iterator[T]:
    """For a stream, whose first time is known only once it has begun."""
    stretch, t, count = None, None, 0
    for item in items:
        t = time(item)
        if not stretch:
            stretch = Stretch.of(options, t, Clock())
            notes += stretch.notes
        if t > stretch.end:
            t = None
            break
        if t >= stretch.start:
            count += 1
            yield item
    if stretch and not count:
        raise stretch.is_empty(t)


def _time(
    text: str, options: Options, first: float, earliest: float, clock: Clock
) -> tuple[float, float]:
    """And for how long it lasts, which is a day for a date alone."""
    text, has_days = text.strip(), clock.has_days(first)
    if length := _LENGTH.fullmatch(text.lower()):
        return first + float(length[1]) * _SECONDS[length[2]], 0.0
    reader = times.TimeReader(NumberReader(), hours_first=has_days)
    seconds, date = reader.read(text)
    if date == times.SECONDS:
        return seconds + first * (has_days and seconds < FIRST_DATE), 0.0
    seconds -= (clock.ahead or 0.0) * (reader.ahead is None)
    if date == times.CLOCK:
        return seconds + DAY * math.ceil((earliest - seconds) / DAY) * has_days, 0.0
    if first < FIRST_DATE:
        raise InputError("these times have no date; give seconds")
    midnight = times.midnights(reader.dates, options.dates or times.order_of(reader.dates))[0]
    if math.isnan(midnight):
        raise InputError(f"there is no such date as {text[:40]!r}")
    return midnight + seconds, (DAY - 2 * _SLACK) * (":" not in text)
