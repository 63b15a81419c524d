"""The keys of a run's result that come from the robots' own tally, on hardware too."""

import base64
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from shepherd_ros.core.map_frame import MapFrame
from shepherd_ros.core.paddock import Origin
from shepherd_ros.core.schema import Point
from shepherd_ros.core.tally import Tally

#: An animal is listed as left behind if something this near to it is, in metres.
LISTED_WITHIN = 5.0
_REPLACED_WITHIN, _SHOWN_WITHIN = 1.0, 2.5  # m
_MOST_KEPT, _MOST_SHOWN = 500, 20


class Snapshot(NamedTuple):
    x: float
    y: float
    jpeg: bytes


class Album:
    """The latest picture of each place."""

    def __init__(self) -> None:
        self._snapshots: list[Snapshot] = []

    def add(self, new: Snapshot) -> None:
        others = [old for old in self._snapshots if math.dist(old[:2], new[:2]) > _REPLACED_WITHIN]
        self._snapshots = [*others[-_MOST_KEPT:], new]

    def nearest(self, x: float, y: float) -> bytes | None:
        gaps = ((math.dist(each[:2], (x, y)), each.jpeg) for each in self._snapshots)
        gap, jpeg = min(gaps, default=(math.inf, b""))
        return jpeg if gap < _SHOWN_WITHIN else None


def geographic(points: Sequence[Point], origin: Origin | None) -> list[dict[str, float]]:
    """Each one's latitude and longitude, or nothing where the map has no origin."""
    if not (origin and points):
        return [{} for _ in points]
    places = MapFrame(origin).to_geographic(np.array(points)).round(7).tolist()
    return [{"latitude": latitude, "longitude": longitude} for longitude, latitude in places]


def own_account(
    tally: Tally, declared_at: float | None, origin: Origin | None, album: Album
) -> dict[str, Any]:
    places = geographic([(each.x, each.y) for each in tally.left_behind], origin)
    left = [each._asdict() | at for each, at in zip(tally.left_behind, places, strict=True)]
    for each in left[:_MOST_SHOWN]:
        if jpeg := album.nearest(each["x"], each["y"]):
            each["picture"] = base64.b64encode(jpeg).decode()
    return {
        "counted": tally.count._asdict(),
        "declared_done_s": declared_at and round(declared_at, 1),
        "left_behind": left,
    }
