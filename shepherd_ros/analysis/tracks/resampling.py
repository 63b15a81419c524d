"""Puts tags that report at their own instants on one clock, and bridges no real gap."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from shepherd_ros.analysis.clock import lasting
from shepherd_ros.analysis.metrics import STRIDE_TIME
from shepherd_ros.analysis.subject import Moment, Subject, Worker
from shepherd_ros.analysis.tracks.table import Track, TrackTable
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.geometry import Array, norm

_SAME_TIME = 1e-5  # s
_IN_STEP = 1.5  # positions for each fix, up to which the file's own times serve as the clock
_MOST_FILLED, _ALWAYS_FILLED = 10, 5_000_000
_WORTH_SAYING = 0.005


@dataclass(frozen=True)
class _Ticks:
    #: The number of the first tick at or after each time, and the time of each number.
    after: Callable[[Array], Array]
    time: Callable[[Array], Array]

    @staticmethod
    def at(times: Array) -> "_Ticks":
        return _Ticks(lambda t: times.searchsorted(t - _SAME_TIME), times.__getitem__)

    @staticmethod
    def every(period: float, start: float) -> "_Ticks":
        return _Ticks(
            lambda t: np.ceil((t - start - _SAME_TIME) / period).astype(int),
            lambda ticks: start + period * ticks,
        )

    def of(self, track: Track) -> tuple[Array, Array]:
        """For each fix: the first tick from it, and how many it and the next fix place."""
        until = np.where(track.joined, np.roll(track.t, -1), track.t + 2 * _SAME_TIME)
        first = self.after(track.t)
        return first, self.after(until) - first

    def filled(self, tracks: list[Track]) -> int:
        return sum(int(self.of(track)[1].sum()) for track in tracks)


class _Placed:
    """Where tracks are at each tick, as rows of x, y, the metres so far and the gaps so far."""

    def __init__(self, tracks: list[Track], ticks: _Ticks) -> None:
        total, done = ticks.filled(tracks), 0
        numbers, self._ids = np.empty(total, int), np.empty(total, np.int32)
        self._rows = np.empty((total, 4))
        for track in tracks:
            first, counts = ticks.of(track)
            own = slice(done, done := done + counts.sum())
            numbers[own] = np.repeat(first - counts.cumsum() + counts, counts) + np.arange(
                counts.sum()
            )
            steps = norm(np.diff(track.places, axis=0)) * track.joined[:-1]
            times, self._ids[own] = ticks.time(numbers[own]), track.tag
            for column, values in enumerate((*track.places.T, np.append(0, steps.cumsum()))):
                self._rows[own, column] = np.interp(times, track.t, values)
            self._rows[own, 3] = np.repeat(np.append(0, (~track.joined[:-1]).cumsum()), counts)
        self._order = numbers.argsort(kind="stable")
        numbers = numbers[self._order]
        starts = np.diff(numbers, prepend=numbers[:1] - 1).nonzero()[0]
        self.ticks, self._edges = numbers[starts], np.append(starts, total)
        self.counts = np.diff(self._edges)

    def at(self, index: int) -> tuple[Array, Array]:
        these = self._order[self._edges[index] : self._edges[index + 1]]
        return self._ids[these], self._rows[these]


def moments_of(table: TrackTable, subject: Subject) -> Iterator[Moment]:
    flock, period = table.flock, table.period
    fixes = sum(len(track.t) for track in flock)
    ticks = _Ticks.at(np.unique(np.concatenate([track.t for track in flock])))
    if resampled := ticks.filled(flock) > _IN_STEP * fixes:
        starts = np.array([track.t[0] for track in flock])
        ticks = _Ticks.every(period, starts[starts < starts.min() + period].max())
        subject.notes.append(
            "The tags report at different instants, so each was interpolated to one clock, "
            f"with a frame every {lasting(period)}."
        )
    if ticks.filled(flock) > max(_ALWAYS_FILLED, _MOST_FILLED * fixes):
        raise InputError(
            f"some tags report far less often than the usual {lasting(period)}; "
            "analyse those on their own"
        )
    animals = _Placed(flock, ticks)
    whole = _whole_frames(animals) if resampled else np.arange(len(animals.ticks))
    if not len(whole):
        raise InputError("no tag has two fixes near enough in time to be put on one clock")
    if (missed := sum(track.missed for track in flock) / fixes) > _WORTH_SAYING:
        subject.notes.append(
            f"{missed / (1 + missed):.0%} of the fixes are missing, in gaps short enough to bridge."
        )
    times = ticks.time(animals.ticks[whole])
    subject.period, subject.periods = period, table.periods
    subject.head_count = int(animals.counts.max()) if table.fragmented else len(flock)
    if subject.head_count < len(flock):
        subject.notes.append(
            f"It has {len(flock):,} tracks, and at most {subject.head_count:,} at once, which was "
            "taken as the size of the flock."
        )
    workers = _workers(table, times)
    by_own_fixes = resampled and period >= STRIDE_TIME / 2  # a clock's ticks would cut corners

    gaps = np.zeros(len(table.labels))

    def moment(index: int, t: float) -> Moment:
        ids, rows = animals.at(index)
        resumed, gaps[ids] = rows[:, 3] > gaps[ids], rows[:, 3]
        odometer = rows[:, 2] if by_own_fixes else None
        return Moment(t, ids, rows[:, :2], next(workers), odometer=odometer, resumed=resumed)

    return map(moment, whole.tolist(), times.tolist())


def _whole_frames(animals: _Placed) -> Array:
    """All but those at the edge of a gap, when only some tags have yet reported."""
    follows = np.diff(animals.ticks) == 1
    before = np.append(0, animals.counts[:-1] * follows)
    after = np.append(animals.counts[1:] * follows, 0)
    return ((before * after > 0) | (animals.counts >= before + after)).nonzero()[0]


def _workers(table: TrackTable, times: Array) -> Iterator[dict[str, Worker]]:
    placed = _Placed(table.workers, _Ticks.at(times))
    indices = {tick: index for index, tick in enumerate(placed.ticks.tolist())}
    for tick in range(len(times)):
        workers = {}
        for number, row in zip(*placed.at(indices[tick]), strict=True) if tick in indices else ():
            name, kind = table.labels[number]
            worker = Worker(kind, float(row[0]), float(row[1]), period=float(table.periods[number]))
            workers[f"{kind} {name}" if name.isdecimal() else name] = worker
        yield workers
