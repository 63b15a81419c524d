"""Tracks as GeoJSON lines, which end at each gap, and are written as the frames come."""

import itertools
import json
import math
from collections.abc import Callable
from typing import TextIO

import numpy as np

from shepherd_ros.analysis.subject import Moment, Subject
from shepherd_ros.core.geometry import Array

_LINE_TIME = 60.0  # s, or frames if they are slower, after which each line is begun anew
_VERTEX_TIME = 0.5  # s


class Lines:
    def __init__(self, subject: Subject, create: Callable[[], TextIO]) -> None:
        self._subject, self._create = subject, create
        self._file: TextIO | None = None
        #: Workers are numbered from -1 down.
        self._workers: dict[tuple[str, str], int] = {}
        #: Each one's time; and rows of number, whether a gap comes before, x and y.
        self._times, self._frames = list[float](), list[Array]()
        self._broken: list[Array] = []

    def add(self, moment: Moment, places: Array) -> None:
        """`places` are the animals' and then the workers'."""
        keys = ((name, worker.kind) for name, worker in moment.workers.items())
        workers = [self._workers.setdefault(key, -1 - len(self._workers)) for key in keys]
        numbers, t = np.append(moment.ids, workers), round(moment.t, 6)
        if moment.after_gap:
            self._write()
            self._times, self._frames = [], []
        elif moment.resumed is not None:
            self._broken.append(moment.ids[moment.resumed])
        if t - max(self._times[-1:], default=-math.inf) < _VERTEX_TIME - 1e-6:
            return
        broken = np.isin(numbers, np.concatenate([[], *self._broken]))
        self._times.append(t)
        self._frames.append(np.column_stack([numbers, broken, places]))
        self._broken.clear()
        if t - self._times[0] >= _LINE_TIME * max(1.0, self._subject.period or 0.0):
            self._write()
            del self._times[:-1], self._frames[:-1]

    def _write(self) -> None:
        if len(self._frames) < 2 or not len(rows := np.vstack(self._frames)):
            return
        assert self._subject.to_geographic
        frames = np.repeat(np.arange(len(self._frames)), [len(each) for each in self._frames])
        order = rows[:, 0].argsort(kind="stable")
        rows, frames = rows[order], frames[order]
        ends = (np.diff(rows[:, 0]) != 0) | (np.diff(frames) != 1) | (rows[1:, 1] > 0)
        degrees = self._subject.to_geographic(rows[:, 2:])
        times, workers = list(map(repr, self._times)), list(self._workers)
        for start, end in itertools.pairwise([0, *(ends.nonzero()[0] + 1).tolist(), len(rows)]):
            if end - start > 1:
                number, first = int(rows[start, 0]), frames[start]
                label = workers[-1 - number] if number < 0 else self._subject.label(number)
                self._write_line(label, times[first : first + end - start], degrees[start:end])

    def _write_line(self, label: tuple[object, str], times: list[str], degrees: Array) -> None:
        opening = "," if self._file else '{"type": "FeatureCollection", "features": ['
        self._file = self._file or self._create()
        # One formatting for a whole line, since a week of collars has millions of points.
        points = ",".join(["[%.8f,%.8f]"] * len(times)) % tuple(degrees.ravel().tolist())
        named = json.dumps({"id": label[0], "kind": label[1]})[:-1]
        self._file.write(
            f'{opening}\n{{"type": "Feature", "properties": {named}, '
            f'"times": [{",".join(times)}]}}, '
            f'"geometry": {{"type": "LineString", "coordinates": [{points}]}}}}'
        )

    def close(self) -> None:
        self._write()
        if self._file:
            self._file.write("\n]}\n")
