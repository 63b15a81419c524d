"""What every network shares: how it is loaded and run, cut into tiles, and what it gives back."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from shepherd_ros.core.documents import read_limited
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.geometry import Array
from shepherd_ros.core.values import Kind

MAX_MODEL_BYTES = 500_000_000


@dataclass(frozen=True)
class Sightings:
    """Rows of centre (x, y), width, height, score and `Kind`. The top left pixel spans 0 to 1."""

    table: Array

    @property
    def centres(self) -> Array:
        return self.table[:, :2]

    @property
    def sizes(self) -> Array:
        return self.table[:, 2:4]

    @property
    def scores(self) -> Array:
        return self.table[:, 4]

    @property
    def kinds(self) -> Array:
        return self.table[:, 5].astype(int)

    def of(self, kind: Kind) -> "Sightings":
        return Sightings(self.table[self.kinds == kind.value])

    def __len__(self) -> int:
        return len(self.table)


class Finder(Protocol):
    def find(self, bgr: Array, animal_size: float | Array | None = None) -> Sightings:
        """`animal_size` is about how many pixels across an animal is, if that is known.

        For a tilted camera there is one for each row, with 0 where none is looked for.
        """


class Network:
    def __init__(self, path: Path) -> None:
        self.content = read_limited(path, MAX_MODEL_BYTES)
        try:
            self._net = cv2.dnn.readNetFromONNX(np.frombuffer(self.content, np.uint8))
        except cv2.error:
            raise InputError(f"not an ONNX model that OpenCV {cv2.__version__} can load") from None

    def __call__(self, blob: Array) -> Array:
        try:
            self._net.setInput(blob)
            return np.asarray(self._net.forward())
        except cv2.error:
            height, width = blob.shape[2:]
            raise InputError(f"the model does not run on a {width}x{height} image") from None


def tiled(bgr: Array, tile: int, margin: int, find: Callable[[Array], Array]) -> Array:
    """Tiles overlap by two margins, and each answers only for centres in its own middle."""

    def spans(length: int) -> list[tuple[int, int, float, float]]:
        count = max(1, math.ceil((length - 2 * margin) / (tile - 2 * margin)))
        size = math.ceil((length - 2 * margin) / count) + 2 * margin if count > 1 else length
        starts = np.linspace(0, length - size, count).round().astype(int).tolist()
        seams = [(a + size + b) / 2 for a, b in pairwise(starts)]
        owned = zip([-math.inf, *seams], [*seams, math.inf], strict=True)
        return [(start, start + size, *own) for start, own in zip(starts, owned, strict=True)]

    parts = []
    for top, bottom, first_row, last_row in spans(bgr.shape[0]):
        for left, right, first_column, last_column in spans(bgr.shape[1]):
            table = find(bgr[top:bottom, left:right])
            table[:, :2] += left, top
            # A pixel's grace, since two tiles may each place one just on the other's side.
            own = (table[:, :2] >= (first_column - 1, first_row - 1)).all(axis=1)
            parts.append(table[own & (table[:, :2] < (last_column + 1, last_row + 1)).all(axis=1)])
    return np.concatenate(parts)
