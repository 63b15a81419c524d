"""What the work cost the animals. docs/reports.md defines each measure."""

import math
from typing import NamedTuple

import numpy as np

from shepherd_ros.analysis.clock import lasting
from shepherd_ros.analysis.metrics import carried
from shepherd_ros.analysis.subject import Moment, Subject
from shepherd_ros.core.geometry import Array, norm
from shepherd_ros.core.grouping import densities

RUNNING_SPEED = 2.0  # m/s
_STILL, _MOVING_OFF = 0.3, 0.6  # m/s
_FARTHEST_FLIGHT = 60.0  # m
_FRONT = 2.0  # m farther from the worker than the nearest animal is
_SETTLED_FOR = 10.0  # s
_BOUT_GAP = 2.0  # s
_BIN = 0.25  # m
_COARSEST = 2.5  # s between fixes, beyond which a dash may come and go unseen


class Measure(NamedTuple):
    key: str
    name: str
    value: float | None
    unit: str
    #: How many animals were in view: on average, or at the moment of an extreme.
    in_view: float | None
    detail: str = ""


def densest(animals: Array) -> float:
    """Animals a square metre, round the most crowded of up to 200 of them."""
    return float(densities(animals).max())


def shows_running(periods: Array, dt: float) -> Array:
    return np.maximum(periods, dt) <= _COARSEST


class Welfare:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._t = self._crowd_checked_at = self._last_ran = -math.inf
        self._time = self._in_view = self._timed = self._ran = self._walked = 0.0
        #: As `_in_view` and `_timed`, of the fixes that are close enough to show running.
        self._finely_in_view = self._finely_timed = 0.0
        #: The longest that a worker's or an animal's fixes were apart, where that was too long.
        self._coarse = 0.0
        self._interrupted = self._lost_sight = False
        self._bouts, self._bout_began, self._longest_bout = 0, 0.0, 0.0
        self._ids, self._resting = np.empty(0, int), np.empty(0, bool)
        self._flights, self._flights_in_view = np.zeros(int(_FARTHEST_FLIGHT / _BIN)), 0.0
        self._closest: tuple[float, int, str, float] | None = None
        self._densest: tuple[float, int] | None = None
        self._fastest, self._upset_at, self._calm_since = 2 * _STILL, math.nan, math.nan
        self._settled: tuple[float, int] | None = None

    def add(self, moment: Moment, velocities: Array) -> None:
        t, seen = moment.t, slice(None) if moment.seen is None else moment.seen
        dt, self._t = t - self._t if math.isfinite(self._t) else 0.0, t
        ids, positions, velocities = moment.ids[seen], moment.positions[seen], velocities[seen]
        self._time += dt
        if moment.after_gap:
            dt, self._ids, self._resting = 0.0, ids[:0], self._resting[:0]
            self._interrupted = self._lost_sight = True
            self._last_ran = -math.inf
        self._in_view += dt * len(positions)
        if not len(positions):
            return
        if t - self._crowd_checked_at >= 1 - 1e-6:
            self._crowd_checked_at = t
            self._densest = max(self._densest or (0.0, 0), (densest(positions), len(positions)))
        if len(known := (speeds := norm(velocities))[~np.isnan(speeds)]):
            self._timed, self._walked = self._timed + dt, self._walked + dt * float(known.mean())
        periods = self._subject.periods_of(ids)
        if not (fine := shows_running(periods, dt)).all():
            self._coarse = max(self._coarse, float(periods.max()) or dt)
        if fine.any():
            self._finely_in_view += dt * fine.sum()
            self._note_fine(moment, dt, ids[fine], positions[fine], velocities[fine])

    def _note_fine(
        self, moment: Moment, dt: float, ids: Array, positions: Array, velocities: Array
    ) -> None:
        t, speeds = moment.t, norm(velocities)
        if len(known := speeds[~np.isnan(speeds)]):
            self._note_pace(t, dt, known)
        resting = (carried(self._ids, self._resting, ids, 0.0) > 0) & ~np.isnan(speeds)
        set_off = resting & (speeds > _MOVING_OFF)
        self._ids, self._resting = ids, (resting & ~set_off) | (speeds < _STILL)
        nearest = None
        for name, worker in moment.workers.items():
            if worker.period > _COARSEST:
                self._coarse = max(self._coarse, worker.period)
                continue
            away = positions - (worker.x, worker.y)
            gaps = np.hypot(norm(away), worker.z)
            if nearest is None or gaps.min() < nearest[0].min():
                nearest = gaps, away, name
        if nearest:
            gaps, away, name = nearest
            closest = float(gaps.min()), len(positions), name, t
            self._closest = min(self._closest or closest, closest)
            fled = set_off & ((velocities * away).sum(axis=1) > 0.5 * speeds * norm(away))
            fled &= gaps < min(gaps.min() + _FRONT, _FARTHEST_FLIGHT)
            np.add.at(self._flights, (gaps[fled] / _BIN).astype(int), 1)
            self._flights_in_view += fled.sum() * len(positions)

    def _note_pace(self, t: float, dt: float, speeds: Array) -> None:
        pace, running = float(speeds.mean()), float((speeds > RUNNING_SPEED).mean())
        self._finely_timed += dt
        self._ran += dt * running
        if running:
            if t - dt - self._last_ran > _BOUT_GAP:
                self._bouts, self._bout_began = self._bouts + 1, t - dt
            self._last_ran, self._longest_bout = t, max(self._longest_bout, t - self._bout_began)
        if running or (not self._bouts and pace > self._fastest):
            self._fastest, self._upset_at, self._settled = pace, t, None
            self._lost_sight = False
        if running or pace > _STILL:
            self._calm_since = math.nan
        elif math.isnan(self._calm_since):
            self._calm_since = t
        elif self._upset_at < self._calm_since <= t - _SETTLED_FOR and not self._lost_sight:
            self._settled = self._settled or (self._calm_since - self._upset_at, len(speeds))

    def measures(self) -> list[Measure]:
        usual = self._in_view / self._time if self._time else None
        lines = f"in straight lines between fixes up to {lasting(self._coarse)} apart"
        crowding, crowding_view = self._densest or (None, None)
        tagged = "of those with tags, and no finer than their fixes" * bool(
            self._subject.origin and not self._subject.scenario
        )
        return [
            *self._running(),
            self._flight(),
            self._approach(),
            Measure("crowding_per_m2", "Crowding", crowding, "per m²", crowding_view, tagged),
            Measure(
                "walked_m",
                "Distance walked",
                self._walked if self._timed else None,
                "m",
                usual,
                f"at least: it is {lines}" * bool(self._coarse and self._timed),
            ),
            self._settling(),
        ]

    def _unless_coarse(self, words: str) -> str:
        return f"fixes {lasting(self._coarse)} apart cannot show it" if self._coarse else words

    def _running(self) -> list[Measure]:
        bouts, share = None, None
        view, longest = None, self._unless_coarse("no animal was followed for long enough")
        if self._finely_timed:
            bouts, share = self._bouts, 100 * self._ran / self._finely_timed
            view = self._finely_in_view / self._time
            longest = f"the longest {self._longest_bout:.0f} s" if bouts else ""
        return [
            Measure("running_bouts", "Running bouts", bouts, "", view, longest),
            Measure("running_percent", "Time running", share, "%", view, "" if view else longest),
        ]

    def _flight(self) -> Measure:
        flight, view = None, None
        words = "none was seen to move off from a worker"
        words = words if self._closest else self._unless_coarse(words)
        if starts := int(self._flights.sum()):
            flight = _BIN * (float(np.searchsorted(self._flights.cumsum(), starts / 2)) + 0.5)
            view, words = self._flights_in_view / starts, f"from {starts} starts"
        return Measure("flight_distance_m", "Flight distance", flight, "m", view, words)

    def _approach(self) -> Measure:
        closest, view, words = None, None, self._unless_coarse("no robot, dog or person is known")
        if self._closest:
            closest, view, name, t = self._closest
            words = f"{name}, at {self._subject.clock.say(t)}"
        return Measure("closest_approach_m", "Closest approach", closest, "m", view, words)

    def _settling(self) -> Measure:
        settling, view = self._settled or (None, None)
        if self._settled:
            words = ""
        elif not self._finely_timed:
            words = self._unless_coarse("no animal was followed for long enough")
        elif math.isnan(self._upset_at):
            partly = self._interrupted or self._coarse
            words = "they were not seen to be stirred" if partly else "they were never stirred"
        else:
            words = "not known, because of a gap" if self._lost_sight else "not by the end"
        return Measure("time_to_settle_s", "Time to settle", settling, "s", view, words)
