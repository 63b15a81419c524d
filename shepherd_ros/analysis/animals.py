"""Each animal's own measures, and which are worth a look. docs/reports.md defines them."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from shepherd_ros.analysis.leaders import Leaders
from shepherd_ros.analysis.subject import Moment, Subject
from shepherd_ros.analysis.welfare import RUNNING_SPEED, shows_running
from shepherd_ros.core.geometry import Array, norm

COLUMNS = (
    "id", "kind", "observed_s", "distance_m", "speed_m_s", "running_s", "running_percent",
    "nearest_neighbour_m", "from_middle_m", "place", "leads", "follows", "worth_a_look",
)  # fmt: skip
#: Each is a total over time, or over the samples of the flock's shape.
_SUMS = np.dtype(
    [
        (name, float)
        for name in (
            *("observed", "timed", "metres", "finely_timed", "ran"),
            *("samples", "nearest", "from_middle"),
            *("travels", "place", "ahead", "made_good", "flocks_pace"),
        )
    ]
)
_SAMPLE_PERIOD = 0.5  # s
_TRAVELLING = 0.3  # m/s, of the median animal
_FEWEST_PEERS, _FEWEST_SAMPLES = 5, 20
_SLOW = 0.5  # of the flock's pace
_FAR_BEHIND, _DEVIATIONS = 3.0, 5.0  # m, and median absolute deviations
_APART, _FAR_APART = 3.0, 3.0  # times the median animal's distance, and m more than it


class Animals:
    def __init__(self, subject: Subject) -> None:
        self._subject, self._sampled_at = subject, -math.inf
        self._slots: dict[int, int] = {}
        self._sums = np.zeros(0, _SUMS)
        self._ids = self._last_slots = np.empty(0, int)
        self.leaders = Leaders()

    def add(self, moment: Moment, velocities: Array, dt: float) -> None:
        """`dt` is 0 after a gap."""
        seen = slice(None) if moment.seen is None else moment.seen
        ids, positions, velocities = moment.ids[seen], moment.positions[seen], velocities[seen]
        before, slots, speeds = self._last_slots, self._slots_of(ids), norm(velocities)
        sums, timed = self._sums, ~np.isnan(speeds)
        fine = timed & shows_running(self._subject.periods_of(ids), dt)
        sums["observed"][slots] += dt if slots is before else dt * np.isin(slots, before)
        sums["timed"][slots] += dt * timed
        sums["metres"][slots[timed]] += dt * speeds[timed]
        sums["finely_timed"][slots] += dt * fine
        sums["ran"][slots] += dt * (fine & (speeds > RUNNING_SPEED))
        if moment.after_gap:
            self.leaders.interrupt()
        if moment.t - self._sampled_at >= _SAMPLE_PERIOD - 1e-6:
            self._sampled_at = moment.t
            self.leaders.add(moment.t, slots, velocities)
            if len(slots) > 1:
                self._note_places(slots, positions, velocities, timed)

    def _slots_of(self, ids: Array) -> Array:
        if not np.array_equal(ids, self._ids):
            slots = [self._slots.setdefault(number, len(self._slots)) for number in ids.tolist()]
            self._ids, self._last_slots = ids, np.array(slots, int)
            if len(self._slots) > len(self._sums):
                self._sums = np.append(self._sums, np.zeros(len(self._slots), _SUMS))
        return self._last_slots

    def _note_places(self, slots: Array, positions: Array, velocities: Array, timed: Array) -> None:
        sums, offsets = self._sums, positions - np.median(positions, axis=0)
        sums["samples"][slots] += 1
        sums["nearest"][slots] += cKDTree(positions).query(positions, 2)[0][:, 1]
        sums["from_middle"][slots] += norm(offsets)
        if timed.sum() < 2:
            return
        course = np.median(velocities[timed], axis=0)
        if (pace := math.hypot(*course)) > _TRAVELLING:
            slots, ahead = slots[timed], offsets[timed] @ course / pace
            sums["travels"][slots] += 1
            sums["place"][slots] += ahead.argsort().argsort() / (len(slots) - 1)
            sums["ahead"][slots] += ahead
            sums["made_good"][slots] += velocities[timed] @ course / pace
            sums["flocks_pace"][slots] += pace

    def rows(self) -> Iterator[dict[str, Any]]:
        """None where there is nothing to measure."""
        sums = self._sums[: len(self._slots)]
        measures = {
            "observed_s": sums["observed"],
            "distance_m": np.where(sums["timed"] > 0, sums["metres"], np.nan),
            "speed_m_s": _share(sums["metres"], sums["timed"]),
            "running_s": np.where(sums["finely_timed"] > 0, sums["ran"], np.nan),
            "running_percent": 100 * _share(sums["ran"], sums["finely_timed"]),
            "nearest_neighbour_m": _share(sums["nearest"], sums["samples"]),
            "from_middle_m": _share(sums["from_middle"], sums["samples"]),
            "place": _share(sums["place"], sums["travels"]),
        }
        apart = _apart(measures["nearest_neighbour_m"]) | _apart(measures["from_middle_m"])
        flags = {"lags": _lagging(sums), "keeps apart": apart & _judged(sums["samples"])}
        leads = self.leaders.leads
        numbers = list(self._slots)
        led = np.bincount([lead.leader for lead in leads or ()], minlength=len(numbers))
        follows = {lead.follower: numbers[lead.leader] for lead in reversed(leads or ())}
        for number, slot in sorted(self._slots.items()):
            values = {key: round(float(column[slot]), 3) for key, column in measures.items()}
            yield {
                **dict(zip(COLUMNS, self._subject.label(number), strict=False)),
                **{key: None if math.isnan(value) else value for key, value in values.items()},
                "leads": None if leads is None else int(led[slot]),
                "follows": self._subject.label(follows[slot])[0] if slot in follows else None,
                "worth_a_look": ", ".join(words for words, these in flags.items() if these[slot]),
            }

    def leads(self) -> Iterator[tuple[object, object, float, float]]:
        names = [self._subject.label(number)[0] for number in self._slots]
        for leader, follower, delay, correlation in self.leaders.leads or ():
            yield names[leader], names[follower], round(delay, 3), round(correlation, 3)


def _share(total: Array, of: Array) -> Array:
    return total / np.where(of > 0, of, np.nan)


def _judged(samples: Array) -> Array:
    enough = samples >= _FEWEST_SAMPLES
    return enough & (enough.sum() >= _FEWEST_PEERS)


def _apart(distances: Array) -> Array:
    known = distances[~np.isnan(distances)]
    usual = float(np.median(known)) if len(known) else 0.0
    return distances > max(_APART * usual, usual + _FAR_APART)


def _lagging(sums: Array) -> Array:
    if not (judged := _judged(sums["travels"])).any():
        return judged
    behind = -_share(sums["ahead"], sums["travels"])
    usual = np.median(behind[judged])
    far = max(_FAR_BEHIND, _DEVIATIONS * np.median(np.abs(behind[judged] - usual)))
    slow = _share(sums["made_good"], sums["flocks_pace"]) < _SLOW
    return judged & (slow | (behind - usual > far))
