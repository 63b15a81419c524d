"""Numbers and degrees, as a table's cells spell them."""

import math
import re

from shepherd_ros.core.errors import InputError

_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_LARGEST = 1e13
_GROUPED = re.compile(r"[-+]?\d{1,3}(?:([,. '\u00a0\u202f])\d{3})+(?!\1)[.,]\d+")
_PART = r"(\d{1,3}(?:[.,]\d{1,20})?)"
_DEGREES = re.compile(
    rf"([-+nsew]?) ?{_PART}(?:[°º] ?| )?(?:(?<!\d){_PART}['\u2032\u2019]? ?)?"
    rf"(?:(?<!\d){_PART}(?:[\"\u2033\u201d]|'')? ?)?([nsew]?)"
)


class Impossible(InputError):
    """A cell that is well formed, and that no logger in good order could have written."""


class NumberReader:
    """Takes a decimal point or a decimal comma, but not both in one file: 1,234 could be either."""

    def __init__(self) -> None:
        self._mark = ""

    def read(self, text: str) -> float:
        """NaN for a blank."""
        if self._mark == ".":  # nearly every cell, of millions
            try:
                if abs(number := float(text)) < _LARGEST:
                    return number
            except ValueError:
                pass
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


def spelt_degrees(text: str, otherwise: InputError) -> float:
    """Such as 22.3795S, S 22° 22.77' and 22°22'46.5"S."""
    found = _DEGREES.fullmatch(text[:60].lower().replace("\u2212", "-"))
    if not found or found[2] == text.lstrip("+-"):
        raise otherwise
    parts = (float((part or "0").replace(",", ".")) for part in found.groups()[1:4])
    sign = -1 if {found[1], found[5]} & {"-", "s", "w"} else 1
    return float(sign * sum(part / 60.0**place for place, part in enumerate(parts)))
