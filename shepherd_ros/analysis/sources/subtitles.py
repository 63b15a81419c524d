"""The height and lens of a DJI flight, from the subtitle file beside its video."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shepherd_ros.analysis.photo_tags import FILM_DIAGONAL
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.files import blaming, read_limited
from shepherd_ros.core.geometry import Array

MAX_BYTES = 200_000_000
_CUE = re.compile(r"(\d{1,3}):(\d\d):(\d\d)[,.](\d{3})\s*-->")
_NUMBER = r"\s*[:=(]?\s*(-?\d{1,6}(?:[.,]\d+)?)\s*(ft)?"
# In order of trust. The third value of GPS(...) is never used: on some models it counts satellites.
_ABOVE_TAKE_OFF = ("rel_alt", "barometer", "h", "hb")
_HEIGHTS = {
    name: re.compile(rf"(?<![\w.]){name}{_NUMBER}") for name in (*_ABOVE_TAKE_OFF, "altitude")
}
_FOCAL, _DIGITAL = (re.compile(name + _NUMBER) for name in ("focal_len", "dzoom_ratio"))


@dataclass(frozen=True)
class FlightLog:
    name: str
    times: Array
    heights: Array
    #: False where the model does not say whether it counts from take-off or from the sea.
    from_take_off: bool
    #: The focal length, as a multiple of the first.
    zooms: Array
    #: Across the frame at the start, if the log gives the lens.
    fov: float | None

    def height(self, t: float) -> float:
        return float(np.interp(t, self.times, self.heights))

    def zoom(self, t: float) -> float:
        """A cue's value holds until the next, since a camera may switch lenses at once."""
        return float(self.zooms[max(0, int(self.times.searchsorted(t + 1e-3)) - 1)])


def log_beside(video: Path) -> Path | None:
    wanted = f"{video.stem}.srt".lower()
    return next(
        (path for path in sorted(video.parent.iterdir()) if path.name.lower() == wanted), None
    )


def read_flight_log(path: Path) -> FlightLog:
    with blaming(path):
        text = read_limited(path, MAX_BYTES).decode("utf-8-sig").lower()
        name = next((name for name, pattern in _HEIGHTS.items() if pattern.search(text)), None)
        _, *parts = _CUE.split(text)
        rows, focal, digital = [], math.nan, 1.0
        for hours, minutes, seconds, millis, words in zip(*[iter(parts)] * 5, strict=True):
            # The 35 mm equivalent is in tenths, and the digital zoom in ten-thousandths.
            focal, digital = (
                _lens(_FOCAL, words, 10) or focal,
                _lens(_DIGITAL, words, 10_000) or digital,
            )
            if name and (found := _HEIGHTS[name].search(words)):
                t = 3600 * int(hours) + 60 * int(minutes) + int(seconds) + int(millis) / 1000
                rows.append((t, _number(found) * (0.3048 if found[2] else 1.0), focal, digital))
        if not rows:
            raise InputError("it gives no height; give --height, or move it away from the video")
    times, heights, focals, digitals = np.array(sorted(rows)).T
    known = focals[~np.isnan(focals)]
    lenses = np.nan_to_num(focals, nan=known[0] if len(known) else 1.0)
    # Where the focal length moves with the digital zoom, it has that in it already.
    if not (np.ptp(digitals) and np.ptp(lenses / digitals) < 0.1 * np.ptp(lenses)):
        lenses *= digitals
    fov = 2 * math.atan(0.4 * FILM_DIAGONAL / lenses[0]) if len(known) else None  # a 4:3 sensor
    return FlightLog(path.name, times, heights, name in _ABOVE_TAKE_OFF, lenses / lenses[0], fov)


def _lens(pattern: re.Pattern[str], words: str, parts: int) -> float:
    """It is in `parts` of one unless it has a decimal point. 0 if it is not given."""
    if not (found := pattern.search(words)):
        return 0.0
    return max(0.0, _number(found) / (parts if found[1].isdecimal() else 1))


def _number(found: re.Match[str]) -> float:
    return float(found[1].replace(",", "."))
