"""Follows a stream of moments, in flat memory, and keeps what a report needs of them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from shepherd_ros.analysis.animals import Animals
from shepherd_ros.analysis.exports import Exports
from shepherd_ros.analysis.gaps import Gaps
from shepherd_ros.analysis.metrics import Metrics, Strides
from shepherd_ros.analysis.sampling import Thinned
from shepherd_ros.analysis.subject import Moment, Subject, Worker
from shepherd_ros.analysis.welfare import Measure, Welfare
from shepherd_ros.core.activity import BROKEN_DOWN, Activity
from shepherd_ros.core.geometry import Array
from shepherd_ros.core.values import CriticCost

_MOST_ROWS, _MOST_MOMENTS, _MOST_STOPS = 2000, 400, 200
_BEST_VIEWS = 0.9  # the quantile of the counts that is taken as the size of the flock
#: What a simulation's referee measures too, at every step: its key, and the factor to our unit.
_SCORED = {
    "running_percent": ("running_fraction", 100),
    "closest_approach_m": ("min_distance_m", 1),
    "crowding_per_m2": ("densest_per_m2", 1),
}
BY_THE_REFEREE = "by the simulator's referee"


@dataclass
class Stop:
    robot: str
    start: float
    end: float
    why: Activity


class Account:
    def __init__(self, subject: Subject, folder: Path | None) -> None:
        """With no `folder`, no table is written."""
        self.subject, self.exports = subject, Exports(folder, subject) if folder else None
        #: Each is with the number of gaps that came before it.
        self.rows = Thinned[tuple[int, Metrics]](_MOST_ROWS)
        self.moments = Thinned[tuple[int, Moment]](_MOST_MOMENTS)
        #: For each robot, the seconds that it spent on each thing.
        self.spent: dict[str, dict[str, float]] = {}
        self.stops: list[Stop] = []
        #: For each robot that recorded them, the times and what each critic charged.
        self.critics: dict[str, Thinned[tuple[float, dict[str, CriticCost]]]] = {}
        self.each = Animals(subject)
        self._stopped: dict[str, Stop] = {}
        self._strides, self._welfare, self._gaps = Strides(), Welfare(subject), Gaps()
        #: By the number of animals in a frame: such frames, and their total hull area and spread.
        self._counts, self._shapes = Counter[int](), defaultdict[int, Array](lambda: np.zeros(2))
        self._t: float | None = None

    def add(self, moment: Moment) -> None:
        before, self._t = moment.t if self._t is None else self._t, moment.t
        gap = before < moment.t and self._gaps.lies_between(before, moment.t, self.subject.period)
        moment = replace(moment, workers=self._as_they_were(moment), after_gap=gap)
        dt, velocities = 0.0 if gap else moment.t - before, self._strides.velocities(moment)
        row = Metrics.of(moment, velocities, self.subject)
        if self.exports:
            self.exports.add(moment, row)
        self.each.add(moment, velocities, dt)
        self.rows.add((self._gaps.count, row))
        self.moments.add((self._gaps.count, moment))
        self._welfare.add(moment, velocities)
        if row.animals:
            self._counts[row.animals] += 1
            self._shapes[row.animals] += row.hull_area, row.spread
        for name, worker in moment.workers.items():
            if worker.doing:
                self._note_doing(name, worker.doing, moment.t, dt)

    def flush(self) -> None:
        if self.exports:
            self.exports.flush()

    def close(self) -> None:
        if self.exports:
            self.exports.close()

    def _as_they_were(self, moment: Moment) -> dict[str, Worker]:
        """A robot that has broken down does not know it, and goes on saying that it works."""
        scenario = self.subject.scenario
        return {
            name: worker._replace(doing=BROKEN_DOWN)
            if scenario and not scenario.is_working(name, moment.t)
            else worker
            for name, worker in moment.workers.items()
        }

    def _note_doing(self, robot: str, doing: Activity, t: float, dt: float) -> None:
        spent = self.spent.setdefault(robot, {})
        spent[doing.label] = spent.get(doing.label, 0.0) + dt
        if doing.critics:
            self.critics.setdefault(robot, Thinned(_MOST_ROWS)).add((t, doing.critics))
        stop = self._stopped.pop(robot, None)
        if doing.halted:
            if not stop or stop.why.label != doing.label:
                stop = Stop(robot, t, t, doing)
                self.stops += [stop][: _MOST_STOPS - len(self.stops)]
            stop.end, stop.why, self._stopped[robot] = t, doing, stop

    @property
    def animals(self) -> int | None:
        """None if nothing was legible."""
        if not self._counts:
            return 0 if self.subject.legible else None
        if not self.subject.counted:
            return self.subject.head_count or max(self._counts)
        counts, frames = np.array(sorted(self._counts.items())).T
        return int(counts[np.searchsorted(frames.cumsum(), _BEST_VIEWS * frames.sum())])

    @cached_property
    def table(self) -> list[dict[str, Any]]:
        """A row for each animal, once all is added. In pixels there is none."""
        return list(self.each.rows()) if self.subject.units == "m" else []

    def welfare(self) -> list[Measure]:
        """With `in_view` as a share of the flock. In pixels there is none."""
        if self.subject.units != "m" or not self._counts:
            return []
        flock, measures = self.subject.head_count or self.animals or 1, []
        result = {} if self.subject.partial else self.subject.result or {}
        for measure in self._welfare.measures():
            key, factor = _SCORED.get(measure.key, ("", 0))
            if result.get(key) is not None:
                value = factor * result[key]
                measures.append(measure._replace(value=value, in_view=1.0, detail=BY_THE_REFEREE))
            elif measure.value is None or measure.in_view is None:
                measures.append(measure._replace(in_view=None))
            else:
                measures.append(measure._replace(in_view=min(1.0, measure.in_view / flock)))
        return measures

    def _whole_flocks(self) -> list[int]:
        """The counts of the frames that show the flock's shape. A few tags alone do not."""
        if self.subject.counted or self.animals == 1:
            return list(self._counts)
        fewest = max(2, max(self._counts, default=0) / 2)
        return [count for count in self._counts if count >= fewest]

    def summary(self) -> dict[str, Any]:
        rows, subject, counts = self.rows.items, self.subject, self._whole_flocks()
        frames = sum(self._counts[count] for count in counts)
        area, spread = sum((self._shapes[n] / frames for n in counts), np.zeros(2)).tolist()
        notes = subject.notes + self._gaps.notes(subject.clock)
        if thin := self._counts.total() - frames:
            notes.append(
                f"The mean spread and hull area leave out {thin:,} of the frames, which hold one "
                "animal or under half of them."
            )
        summary = {
            "frames": self.rows.offered,
            "animals": self.animals,
            "duration_s": round(rows[-1][1].t - rows[0][1].t if rows else subject.duration, 6),
            "units": subject.units,
            "hull_area_mean": round(area, 4) if frames else None,
            "spread_mean": round(spread, 4) if frames else None,
            "welfare": {
                m.key: {
                    "value": m.value and round(m.value, 3),
                    "in_view": m.in_view and round(m.in_view, 3),
                }
                for m in self.welfare()
            },
            "notes": notes,
            "gaps": {"count": self._gaps.count, "total_s": round(self._gaps.total, 3)},
            "set_aside": subject.set_aside.counts,
            "worth_a_look": [
                {"id": row["id"], "why": row["worth_a_look"]}
                for row in self.table
                if row["worth_a_look"]
            ],
        }
        known = {"topics": subject.topics, "result": subject.result}
        return summary | {key: value for key, value in known.items() if value is not None}
