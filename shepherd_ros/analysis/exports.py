"""The tables of a report, written as the frames come."""

import csv
import functools
import io
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from shepherd_ros.analysis.geojson_lines import Lines
from shepherd_ros.analysis.metrics import COLUMNS, Metrics
from shepherd_ros.analysis.subject import Moment, Subject, Worker
from shepherd_ros.core.files import create_text

ROBOT_COLUMNS = "t", "id", "z", "doing", "state", "code"
CRITIC_COLUMNS = "t", "id", "critic", "chosen", "standing_still"
_MOST_REMEMBERED = 10_000  # names


def as_text(cell: object) -> object:
    """So that a spreadsheet does not take a user's words for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip()[:1] in tuple("=+-@") else cell


def write_rows(path: Path, titles: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    with create_text(path) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(titles)
        writer.writerows(map(as_text, row) for row in rows)


def _row_form(label: tuple[object, str], flagged: bool) -> str:
    """All of a row of tracks.csv but its time, with its numbers yet to be put in."""
    csv.writer(row := io.StringIO(), lineterminator="\r\n").writerow(map(as_text, label))
    return f",{row.getvalue()[:-2].replace('%', '%%')},%.3f,%.3f{',%d' * flagged}\n"


class Exports:
    def __init__(self, folder: Path, subject: Subject) -> None:
        self._folder, self._subject, self._stack = folder, subject, ExitStack()
        self._files: list[TextIO] = []
        self.names: list[str] = []
        unit = "" if subject.units == "m" else f" ({subject.units})"
        self._metrics = self._table("metrics.csv", COLUMNS)
        titles = ("t", "id", "kind", f"x{unit}", f"y{unit}", *["seen"] * subject.counted)
        self._tracks = self._open("tracks.csv")
        self._tracks.write(",".join(titles) + "\n")
        self._form = functools.lru_cache(_MOST_REMEMBERED)(
            lambda who: _row_form(
                subject.label(who) if isinstance(who, int) else who, subject.counted
            )
        )
        self._robots: Any = None
        self._critics: Any = None
        self._lines = Lines(subject, lambda: self._open("tracks.geojson"))

    def _open(self, name: str) -> TextIO:
        self.names.append(name)
        self._files.append(file := self._stack.enter_context(create_text(self._folder / name)))
        return file

    def _table(self, name: str, titles: tuple[str, ...]) -> Any:
        writer = csv.writer(self._open(name), lineterminator="\n")
        writer.writerow(titles)
        return writer

    def add(self, moment: Moment, metrics: Metrics) -> None:
        subject, t = self._subject, round(moment.t, 6)
        self._metrics.writerow(round(value, 6) for value in metrics)
        places = np.vstack([moment.positions, *(worker[1:3] for worker in moment.workers.values())])
        seen = np.ones((len(places), int(subject.counted)))
        if subject.counted and moment.seen is not None:
            seen[: len(moment.seen), 0] = moment.seen
        everyone = moment.ids.tolist() + [
            (name, each.kind) for name, each in moment.workers.items()
        ]
        # One formatting for a whole frame, since a week of collars has millions of rows.
        form = str(t).join(["", *map(self._form, everyone)])
        self._tracks.write(form % tuple(np.hstack([places, seen]).ravel().tolist()))
        for name, worker in moment.workers.items():
            if worker.doing:
                self._add_doing(t, name, worker)
        if subject.to_geographic:
            self._lines.add(moment, places)

    def _add_doing(self, t: float, name: str, worker: Worker) -> None:
        doing = worker.doing
        self._robots = self._robots or self._table("robots.csv", ROBOT_COLUMNS)
        row = t, name, round(worker.z, 3), doing.words, doing.state, doing.code
        self._robots.writerow(map(as_text, row))
        for critic, costs in doing.critics.items():
            self._critics = self._critics or self._table("critics.csv", CRITIC_COLUMNS)
            self._critics.writerow(map(as_text, (t, name, critic, *(round(c, 3) for c in costs))))

    def flush(self) -> None:
        for file in self._files:
            file.flush()

    def close(self) -> None:
        with self._stack:
            self._lines.close()
