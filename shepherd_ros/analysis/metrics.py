"""The flock's measures, frame by frame."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from shepherd_ros.core.geometry import Array, centroid
from shepherd_ros.perception.shape import convex_hull, spread


class Metrics(NamedTuple):
    t: float
    animals: int
    hull_area: float
    hull_vertices: int
    centroid_x: float
    centroid_y: float
    spread: float

    @staticmethod
    def of(t: float, animals: Array) -> "Metrics":
        hull, area = convex_hull(animals)
        x, y = centroid(animals).tolist()
        return Metrics(t, len(animals), area, len(hull), x, y, spread(animals))


def write_metrics(rows: Iterable[Metrics], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["t", "count", *Metrics._fields[2:]])
        writer.writerows([round(value, 6) for value in row] for row in rows)
