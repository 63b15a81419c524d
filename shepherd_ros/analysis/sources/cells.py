"""Numbers and times, as a table's cells spell them."""

import functools
import math
import re
from datetime import datetime, timedelta, timezone

from shepherd_ros.core.errors import InputError

_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_LARGEST = 1e12
_GROUPED = re.compile(r"[-+]?\d{1,3}(?:([,. '\u00a0\u202f])\d{3})+(?!\1)[.,]\d+")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")
_DATE = re.compile(
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)[T ]+(\d\d?:\d\d:\d\d(?:[.,]\d+)?) ?(Z|UTC|[-+]\d\d:?\d\d)?",
    re.IGNORECASE,
)


class NumberReader:
    """Takes a decimal point or a decimal comma, but not both in one file: 1,234 could be either."""

    def __init__(self) -> None:
        self._mark = ""

    def read(self, text: str) -> float:
        """NaN for a blank."""
        if text.lower() in _BLANKS:
            return math.nan
        plain = text.replace("\u2212", "-")
        if grouped := _GROUPED.fullmatch(plain):
            plain = plain.replace(grouped[1], "")
        try:
            number = float(plain.replace(",", "."))
        except ValueError:
            raise InputError(f"{text[:40]!r} is not a number") from None
        if not abs(number) < _LARGEST:
            raise InputError(f"{text[:40]!r} is too large to be metres or seconds")
        mark = "," if "," in plain else "." if "." in plain else self._mark
        if self._mark not in ("", mark):
            raise InputError(
                f"{text[:40]!r} has {mark!r} where earlier numbers have {self._mark!r}"
            )
        self._mark = mark
        return number


class TimeReader:
    """Seconds, a clock's reading, or a date and time with the year first."""

    def __init__(self, numbers: NumberReader) -> None:
        self._numbers = numbers
        self.read = functools.lru_cache(maxsize=1)(self._read)  # a frame's rows share one

    def _read(self, text: str) -> float:
        if ":" not in text:
            if math.isnan(seconds := self._numbers.read(text)):
                raise InputError("it is empty")
            return seconds
        if clock := _CLOCK.fullmatch(text[:40]):
            return (
                3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
            )
        if not (date := _DATE.fullmatch(text)):
            raise InputError(f"{text[:40]!r} is ambiguous; give seconds, or YYYY-MM-DD hh:mm:ss")
        zone = (date[5] or "").replace(":", "")
        ahead = timedelta()
        if zone[1:].isdecimal():
            ahead = timedelta(hours=int(zone[:3]), minutes=int(zone[0] + zone[3:]))
        try:
            day = datetime(int(date[1]), int(date[2]), int(date[3]), tzinfo=timezone(ahead))
        except ValueError as error:
            raise InputError(f"{text[:40]!r} is not a date: {error}") from None
        return day.timestamp() + self._read(date[4])
