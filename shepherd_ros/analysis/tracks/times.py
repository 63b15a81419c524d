"""Dates and times, as loggers and spreadsheets spell them."""

import functools
import math
import re
from collections.abc import Sequence
from datetime import date

import numpy as np
from scipy.ndimage import median_filter

from shepherd_ros.analysis.clock import DAY, FIRST_DATE, LAST_DATE
from shepherd_ros.analysis.tracks.cells import Impossible, NumberReader
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.geometry import Array

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day-first", "month-first", "year-first"
#: In place of a date's number.
SECONDS, CLOCK = -1, -2
_STAMP = re.compile(r"([^:]{5,}?\d)(?:[Tt_]|,? +)(\d\d?:\d\d.*)")
_CLOCK = re.compile(
    r"(\d{1,6}):(\d\d?)(?::(\d\d?))?([.,]\d+)? ?(?:([ap])\.?m\.?)? ?([a-z]{0,5}) ?"
    r"(?:([-+])(\d\d?):?(\d\d)?)?"
)
_PACKED_CLOCK = re.compile(r"(\d\d)(\d\d)(\d\d(?:\.\d+)?)")
_PACKED_DATE = re.compile(r"(\d\d|\d{4})(\d\d)(\d\d)")
_FIELD = re.compile(r"(\d{1,4})(?:st|nd|rd|th)?|([a-z]{3})[a-z]*")
_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_WEEKDAYS = "mon", "tue", "wed", "thu", "fri", "sat", "sun"
_SPREADSHEET_ZERO = "1899", "1900"  # the date that a spreadsheet gives to a time of day
_EPOCH = date(1970, 1, 1).toordinal()
_MOST_DATES = 50_000


class TimeReader:
    """Gives seconds, and the number of their date, which means nothing until all are known."""

    def __init__(self, numbers: NumberReader, hours_first: bool) -> None:
        """With `hours_first`, 9:30 is a time of day even where there is no date."""
        self._numbers, self._hours_first = numbers, hours_first
        self.dates: list[WrittenDate] = []
        #: Seconds ahead of UTC, of the first time that had a zone.
        self.ahead: float | None = None
        self.has_hours, self._zone_name = False, ""
        self.read = functools.lru_cache(maxsize=1)(self._read)  # a frame's rows share one
        self._day = functools.cache(self._new_day)
        self._clock = functools.lru_cache(maxsize=DAY)(self._read_clock)

    def _read(self, text: str, day: str = "") -> tuple[float, int]:
        if ":" not in text:
            return self._read_plain(text, day)
        if stamp := _STAMP.fullmatch(text[:80]):
            text = stamp[2]
            day = day if day and stamp[1].startswith(_SPREADSHEET_ZERO) else stamp[1]
        return self._clock(text, bool(day)), self._day(day) if day else CLOCK

    def _read_plain(self, text: str, day: str) -> tuple[float, int]:
        if day and self._hours_first and (packed := _PACKED_CLOCK.fullmatch(text)):
            return self._read(":".join(packed.groups()), day)
        try:
            seconds = self._numbers.read(text)
        except InputError as error:
            try:  # a spreadsheet may leave out the time at midnight
                return 0.0, self._day(text)
            except InputError:
                raise error from None
        if math.isnan(seconds):
            raise InputError("it is empty")
        if day and self._hours_first and seconds < FIRST_DATE:
            raise InputError(f"{text[:40]!r} is ambiguous beside a date; write it as hh:mm:ss")
        return seconds / 1000 if seconds > 100 * LAST_DATE else seconds, SECONDS

    def _new_day(self, text: str) -> int:
        if len(self.dates) >= _MOST_DATES:
            raise InputError(f"it has over {_MOST_DATES:,} different dates, which is the limit")
        stamp = _STAMP.fullmatch(text[:80])
        self.dates.append(WrittenDate(stamp[1] if stamp else text))
        return len(self.dates) - 1

    def _read_clock(self, text: str, dated: bool) -> float:
        if not (found := _CLOCK.fullmatch(" ".join(text[:80].lower().split()))):
            raise InputError(f"{text[:40]!r} is ambiguous; give seconds, or YYYY-MM-DD hh:mm:ss")
        first, second, third, fraction, half, zone, sign, *offset = found.groups()
        hours, minutes, seconds = int(first), int(second), int(third or 0)
        if not third and (fraction or not (dated or half or self._hours_first)):
            if dated:
                raise InputError(f"{text[:40]!r} has lost its hours; save it as hh:mm:ss")
            return 60 * hours + minutes + _fraction(fraction)
        self.has_hours = True
        hours = hours % 12 + 12 * (half == "p") if half and hours <= 12 else hours
        time = 3600 * hours + 60 * minutes + seconds + _fraction(fraction)
        if minutes > 59 or seconds > 60 or (dated and time > DAY):
            raise Impossible(f"{text[:40]!r} is not a time of day")
        if not (sign or zone in ("z", "utc", "gmt")):
            if zone != (known := self._zone_name or zone) and zone:
                raise InputError(f"{known} and {zone} are ambiguous; give zones such as +02:00")
            self._zone_name = known
            return time
        ahead = (3600 * int(offset[0] or 0) + 60 * int(offset[1] or 0)) * (-1 if sign == "-" else 1)
        if abs(ahead) >= DAY:
            raise Impossible(f"{text[:40]!r} is in no time zone")
        self.ahead = ahead if self.ahead is None else self.ahead
        return time - ahead


def _fraction(text: str | None) -> float:
    return float(text.replace(",", ".")) if text else 0.0


class WrittenDate:
    def __init__(self, text: str) -> None:
        self.text, plain = text[:40], text[:40].lower()
        packed = _PACKED_DATE.fullmatch(plain)
        found = _FIELD.findall(" ".join(packed.groups()) if packed else plain)
        fields = [digits or word for digits, word in found if word not in _WEEKDAYS]
        words = [field for field in fields if field.isalpha()]
        if len(fields) != 3 or len(words) > 1 or not set(words) <= {*_MONTHS} & {*fields[:2]}:
            raise InputError(f"{self.text!r} is not a date; write it as YYYY-MM-DD")
        self.fields = [_MONTHS.index(f) + 1 if f.isalpha() else int(f) for f in fields]
        #: The order, if its very form says it.
        self.order: str | None = None
        if len(fields[0]) == 4:
            self.order = YEAR_FIRST
        elif words:
            self.order = MONTH_FIRST if fields[0] == words[0] else DAY_FIRST
        #: Whether even the year's place is in doubt, as in 240514.
        self.packed = bool(packed)

    def seconds(self, order: str | None) -> float:
        """From 1970 to its midnight, or NaN if there is no such day."""
        places = {YEAR_FIRST: (0, 1, 2), MONTH_FIRST: (2, 0, 1)}.get(self.order or order or "")
        year, month, day = (self.fields[place] for place in places or (2, 1, 0))
        year += (2000 if year < 70 else 1900) * (year < 100)
        try:
            return float(DAY * (date(year, month, day).toordinal() - _EPOCH))
        except ValueError:
            return math.nan


def order_of(dates: Sequence[WrittenDate]) -> str | None:
    """What the dates whose form does not say it settle between them, if they do."""
    fields = np.reshape([each.fields for each in dates if not each.order], (-1, 3))
    first, second, last = fields.T
    years_change = last.max(initial=0) < 100 and len(set(last)) > max(1, len(set(first)))
    if years_change or any(each.packed and not each.order for each in dates):
        return None
    if (first > 12).any() != (second > 12).any():
        return DAY_FIRST if (first > 12).any() else MONTH_FIRST
    return None


def midnights(dates: Sequence[WrittenDate], order: str | None) -> Array:
    for each in () if order else dates:
        if not each.order and (each.packed or each.fields[0] != each.fields[1]):
            raise InputError(
                f"the date {each.text!r} is ambiguous, and the others do not settle it; "
                f"give --dates {DAY_FIRST}, {MONTH_FIRST} or {YEAR_FIRST}"
            )
    return np.array([each.seconds(order) for each in dates])


def past_midnight(clock: Array) -> Array:
    """One tag's times of day, in the order of its file, with a day added at each midnight."""
    steps = np.diff(clock)
    if (steps < 0).sum() > 9 * (steps > 0).sum():
        return past_midnight(clock[::-1])[::-1]
    falls = np.diff(median_filter(clock, 3, mode="nearest")) < -DAY / 2  # a wild time is no fall
    if (steps < 0).sum() > falls.sum() + len(steps) / 10:  # the rows are in no order
        return clock
    return clock + DAY * np.append(0, falls.cumsum())


def across_midnight(clock: Array) -> Array:
    """Where times of day run up to midnight and on from it, the early ones are the next day's."""
    times = np.unique(clock)
    steps = np.diff(times)
    if len(steps) and steps.max() > DAY / 2 and times[0] + DAY - times[-1] < 3600:
        early = clock <= times[steps.argmax()]
        if times[steps.argmax() + 1] < DAY:
            return clock + DAY * early
    return clock
