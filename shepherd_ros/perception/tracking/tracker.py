"""One tracker for every sensor. It remembers animals that are now out of sight.

Each track is a constant-velocity Kalman filter with a score, which a detection raises and a miss
lowers. Only ground that a sensor has seen to be empty gives a miss, so being unseen drops nobody.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from shepherd_ros.core.geometry import Array, Walls, centroid, directions, norm, unit
from shepherd_ros.core.values import Tracks, View
from shepherd_ros.perception.tracking.matching import match

# Columns of the table of tracks. The three variances serve both axes. DRIFT is how far it may have
# gone since it was seen, and LOOKS is the detector's mean log odds that it is an animal.
POSITION, VELOCITY = slice(0, 2), slice(2, 4)
VARIANCE, COVARIANCE, SPEED_VARIANCE, HEADING, SEEN_AT, SHARP_AT, SCORE, DRIFT = range(4, 12)
ID, HITS, CONFIRMED, LOOKS, FOUND_AT = range(12, 17)

_GATE_SIGMAS, _LEAST_GATE, _GATE = 3.5, 0.7, 1.2  # and m
_WIDE_GATE, _WIDEST_GATE = 2.5, 6.0  # m, for a track that has been lost briefly, and for long
_COARSE_ERROR = 0.7  # m
_COASTING_TIME = 0.45  # s unseen, after which a track moves as its visible neighbours do
_LOST_AFTER = 0.3  # s
_FLOCK_MATE_RANGE = 8.0  # m
_HIDDEN_IN_CROWD_TIME = 300.0  # s for which one may be believed in behind its flock-mates
_NEW_SCORE, _PLACED_SCORE, _BEST_SCORE = 1.1, 2.0, 6.0
_GRAZING_DRIFT, _DRIFT_SHARE, _PLACED_DRIFT = 0.08, 0.4, 0.8  # m/s; of its speed; m
_HITS_TO_CONFIRM, _HITS_TO_KEEP, _HITS_TO_MISS = 3, 6, 15
_FEW_FALSE, _FALSE_MEMORY = 0.1, 0.02  # false tracks a frame; the weight of one frame in that
_BODY_SPACING, _BY_A_WALL = 0.3, 8.0  # m
_MOST_HITS = 32
_MOST_MOVED = 10  # in one frame
# A sunflower's pattern covers a disc evenly, from the middle outward.
_HIDING_PLACES = 0.4 * np.sqrt(np.arange(80))[:, None] * directions(2.4 * np.arange(80))
_PATCH, _FEW_TO_FOLLOW = 16.0, 2.0  # m across, within which they move as one; animals
_SHARED_STEP, _SHARED_TURN = 0.6, 1.2  # of their mean surprise: to positions; to velocities, 1/s
_WALKING = 0.35  # m/s; any slower, and velocity is mostly noise


@dataclass(frozen=True)
class MotionModel:
    acceleration_noise: float  # m2/s3
    new_speed_variance: float  # m2/s2
    #: Whether neighbours move together, and hide among each other.
    flocks: bool


ANIMALS = MotionModel(0.35, 0.5, flocks=True)
#: They dart, and each goes its own way. A track that fell behind would linger as another robot.
ROBOTS = MotionModel(4.0, 4.0, flocks=False)


class Tracker:
    def __init__(
        self, walls: Walls | None = None, memory: float = math.inf, motion: MotionModel = ANIMALS
    ) -> None:
        """No track outlives `memory` unseen."""
        self.walls, self._memory, self._motion = walls or Walls(), memory, motion
        #: Beyond this many tracks, those that are only remembered give way.
        self.most = math.inf
        #: A row for each track, in the order of their ids.
        self.table = np.empty((0, 17))
        self.t = -math.inf
        self._next_id = self._frames = 0
        self._false_rate = 0.0
        self._sharp_view: View | None = None
        self._sharp_at = -math.inf

    def update(
        self,
        t: float,
        found: Array,
        errors: Array,
        view: View | None = None,
        headings: Array | None = None,
        own: bool = True,
        looks: Array | None = None,
    ) -> None:
        dt, self.t = min(t - self.t, 2.0), max(t, self.t)
        if not (len(found) or len(self.table)):
            return
        if dt > 0 and len(self.table):
            self._predict(dt)
        extras = np.empty((len(found), 2))
        extras[:, 0] = np.nan if headings is None else headings
        extras[:, 1] = 0.0 if looks is None else looks
        if _is_coarse(errors) and self.t - self._sharp_at < 1.0:
            # A coarse sensor adds only what the sharp one could not have seen.
            news = self._unexplained(found, errors)
            found, errors, extras = found[news], errors[news], extras[news]
            if not len(found):
                return
        elif own and len(found) and not _is_coarse(errors):
            self._sharp_view, self._sharp_at = view, self.t

        slack = 2 * max(0.0, errors.max(initial=0.0) - 0.25)
        rows, columns = self._associate(found, errors, slack)
        if self._motion.flocks:
            self._follow_flock(rows, found[columns])
        self._correct(rows, found[columns], errors[columns], extras[columns])
        if len(rows) < len(self.table):
            self._miss(view)
        if len(columns) < len(found):
            new = np.ones(len(found), dtype=bool)
            new[columns] = False
            self._add(found[new], errors[new], extras[new])
        self._confirm(slack)
        self._prune()

    def tracks(self) -> Tracks:
        """Those that are confirmed. Some may be only remembered, and far from where they seem."""
        return self.as_tracks(self.table[self.table[:, CONFIRMED] > 0])

    def placed(self) -> Tracks:
        """Those that are sure to be there, and about where they seem."""
        return self.as_tracks(self.table[is_placed(self.table)])

    def as_tracks(self, rows: Array) -> Tracks:
        velocities, headings = rows[:, VELOCITY], rows[:, HEADING].copy()
        walking = np.isnan(headings) & (norm(velocities) > _WALKING)
        np.arctan2(velocities[:, 1], velocities[:, 0], out=headings, where=walking)
        unseen = self.t - rows[:, SEEN_AT]
        return Tracks(rows[:, POSITION], velocities, headings, rows[:, ID].astype(int), unseen)

    def drop(self, ids: Array) -> None:
        self.table = np.delete(self.table, np.searchsorted(self.table[:, ID], ids), axis=0)

    def restore(self, dropped: Tracks) -> None:
        """Takes up again, under their old ids, some that stand where they were dropped."""
        count = len(dropped)
        self._add(
            dropped.positions, np.full(count, _BODY_SPACING), np.tile((np.nan, 0), (count, 1))
        )
        self.table[-count:, [SCORE, HITS, CONFIRMED, FOUND_AT]] = (
            _BEST_SCORE,
            _HITS_TO_KEEP,
            1,
            -np.inf,
        )
        self.table[-count:, ID] = dropped.ids
        self.table = self.table[self.table[:, ID].argsort()]

    def _predict(self, dt: float) -> None:
        table = self.table
        hidden = table[:, SEEN_AT] < self.t - dt - _COASTING_TIME
        if (guessed := hidden | (table[:, HITS] == 1)).any():
            self._carry_along(guessed, hidden, dt)
        # A track that slipped through a fence could never be seen to be wrong.
        ahead = table[:, POSITION] + table[:, VELOCITY] * dt
        free = ~self.walls.blocks(table[:, POSITION], ahead)
        table[free, POSITION] = ahead[free]
        noise = self._motion.acceleration_noise * dt
        gain = table[:, SPEED_VARIANCE] * dt
        table[:, VARIANCE] += dt * (2 * table[:, COVARIANCE] + gain + noise * dt / 3)
        table[:, COVARIANCE] += gain + noise * dt / 2
        table[:, SPEED_VARIANCE] += noise
        table[:, DRIFT] += dt * (_GRAZING_DRIFT + _DRIFT_SHARE * norm(table[:, VELOCITY]))

    def _carry_along(self, guessed: Array, hidden: Array, dt: float) -> None:
        """One that is new, or hidden in its flock, goes where the flock goes. One alone stops."""
        table, rows = self.table, guessed.nonzero()[0]
        positions = table[rows, POSITION]
        velocities = table[rows, VELOCITY] * math.exp(-dt / 1.5)
        visible = table[~guessed]
        if len(visible) and self._motion.flocks:
            near, mates = self._mates(positions, visible[:, POSITION])
            crowd = near[:, 0]
            flow = np.add.reduce(visible[mates, VELOCITY] * near[..., None], axis=1)
            velocities[crowd] = flow[crowd] / near[crowd].sum(axis=1, keepdims=True)
            table[rows[crowd], SCORE] -= dt * _BEST_SCORE / _HIDDEN_IN_CROWD_TIME
        velocities[norm(velocities) < _WALKING / 2] = 0.0
        if len(moving := norm(velocities).nonzero()[0]):
            ahead = positions[moving] + velocities[moving] * dt + 0.3 * unit(velocities[moving])
            velocities[moving[self.walls.blocks(positions[moving], ahead)]] = 0.0
        table[rows, VELOCITY] = velocities
        # When it is next seen, its position starts afresh, and its velocity does not leap.
        table[hidden, VARIANCE] = 0.05 + table[hidden, DRIFT] ** 2
        table[hidden, COVARIANCE : HEADING + 1] = 0.0, self._motion.new_speed_variance, np.nan

    def _mates(self, positions: Array, others: Array) -> tuple[Array, Array]:
        """Which of each one's nearest few are its flock-mates, and their rows of `others`.

        One that has a wall between it and its nearest has none.
        """
        gaps, rows = cKDTree(others).query(positions, k=[1, 2, 3, 4, 5])
        near, rows = gaps < _FLOCK_MATE_RANGE, np.minimum(rows, len(others) - 1)
        if len(others):
            near[self.walls.blocks(positions, others[rows[:, 0]])] = False
        return near, rows

    def _unexplained(self, found: Array, errors: Array) -> Array:
        sharp = self.table[self.table[:, SHARP_AT] > -np.inf, POSITION]
        news = cKDTree(sharp).query(found)[0] > 3 * errors
        if self._sharp_view is not None and news.any():
            news &= ~self._sharp_view.contains(found)
        return news

    def _associate(self, found: Array, errors: Array, slack: float) -> tuple[Array, Array]:
        table = self.table
        sigmas = np.sqrt(table[:, VARIANCE] + errors.max(initial=0.0) ** 2)
        gates = (_GATE_SIGMAS * sigmas).clip(_LEAST_GATE, _GATE) + slack
        handicaps = 0.3 * np.minimum(table[:, DRIFT], 1.0) - 0.05 * (table[:, SCORE] - _BEST_SCORE)
        return match(table[:, POSITION], found, gates, handicaps)

    def _follow_flock(self, rows: Array, found: Array) -> None:
        """Animals on the move turn and stop together, which shows sooner in many than in one."""
        table = self.table
        moving = norm(table[:, VELOCITY]) > _WALKING
        steady = moving[rows] & (table[rows, DRIFT] < _PLACED_DRIFT) & (table[rows, HITS] > 1)
        if np.count_nonzero(steady) < 3:
            return
        rows, surprise = rows[steady], found[steady] - table[rows[steady], POSITION]
        cells = ((table[:, POSITION] - table[rows[0], POSITION]) / _PATCH).round()
        if cells.any():
            patches = np.unique(cells @ (1.0, 1e6), return_inverse=True)[1]
            x, y, n = (np.bincount(patches[rows], part, len(table)) for part in (*surprise.T, None))
            shared = (np.column_stack([x, y]) / (n[:, None] + _FEW_TO_FOLLOW))[patches[moving]]
        else:
            shared = surprise.sum(axis=0) / (len(rows) + _FEW_TO_FOLLOW)
        ahead = table[moving, POSITION] + _SHARED_STEP * shared
        stuck = self.walls.blocks(table[moving, POSITION], ahead)
        table[moving, POSITION] = np.where(stuck[:, None], table[moving, POSITION], ahead)
        table[moving, VELOCITY] += _SHARED_TURN * shared

    def _correct(self, rows: Array, found: Array, errors: Array, extras: Array) -> None:
        part = self.table[rows]
        spread = part[:, VARIANCE] + errors * errors
        position_gain, velocity_gain = part[:, VARIANCE] / spread, part[:, COVARIANCE] / spread
        surprise = found - part[:, POSITION]
        part[:, POSITION] += position_gain[:, None] * surprise
        part[:, VELOCITY] += velocity_gain[:, None] * surprise
        part[:, SPEED_VARIANCE] -= velocity_gain * part[:, COVARIANCE]
        part[:, VARIANCE : COVARIANCE + 1] *= (1 - position_gain)[:, None]
        lost = part[:, DRIFT] > _PLACED_DRIFT  # so this may be another animal, or none
        part[lost, FOUND_AT], part[lost, SCORE] = self.t, np.minimum(part[lost, SCORE], _NEW_SCORE)
        part[:, HEADING], part[:, SEEN_AT], part[:, DRIFT] = extras[:, 0], self.t, 0.0
        part[errors <= _COARSE_ERROR, SHARP_AT] = self.t
        part[:, HITS] += 1
        part[:, SCORE] = np.minimum(part[:, SCORE] + 1, _BEST_SCORE)
        part[:, LOOKS] += 0.2 * (extras[:, 1] - part[:, LOOKS])
        self.table[rows] = part

    def _miss(self, view: View | None) -> None:
        table = self.table
        missed = (table[:, SEEN_AT] < self.t).nonzero()[0]
        if view is not None:
            missed = missed[view.contains(table[missed, POSITION])]
        table[missed, SCORE] -= 1
        if view is not None and self._motion.flocks:
            refuted = (table[missed, SCORE] <= 0) & (table[missed, HITS] >= _HITS_TO_KEEP)
            for row in missed[refuted][:_MOST_MOVED]:
                self._move_out_of_sight(row, view)

    def _move_out_of_sight(self, row: int, view: View) -> None:
        """A well-known animal that is gone has likely gone into its crowd, or round a corner."""
        table = self.table
        gaps = norm(table[:, POSITION] - table[row, POSITION])
        near = gaps < _FLOCK_MATE_RANGE
        near[near] = ~self.walls.blocks(table[row, POSITION], table[near, POSITION])
        crowd = table[near, POSITION]
        if np.count_nonzero(near & (table[:, SEEN_AT] == self.t)) >= 3:
            places = centroid(crowd) + _HIDING_PLACES
        elif table[row, HITS] >= _HITS_TO_MISS and len(self.walls):
            places = table[row, POSITION] + _HIDING_PLACES
            places = places[self.walls.clearance(places) < _BY_A_WALL]
        else:
            return
        free = ~view.contains(places) & (cdist(places, crowd).min(axis=1) > _BODY_SPACING)
        free &= ~self.walls.blocks(table[row, POSITION], places)
        if free.any():
            table[row, POSITION] = places[free.argmax()]
            table[row, SCORE], table[row, DRIFT] = _BEST_SCORE - 1, _WIDE_GATE
            table[row, HITS] = min(
                table[row, HITS] // 2, _MOST_HITS
            )  # so that one that keeps being wrong does go

    def _add(self, found: Array, errors: Array, extras: Array) -> None:
        new = np.zeros((len(found), self.table.shape[1]))
        new[:, POSITION], new[:, VARIANCE] = found, errors * errors
        new[:, SPEED_VARIANCE], new[:, [HEADING, LOOKS]] = self._motion.new_speed_variance, extras
        new[:, ID] = np.arange(self._next_id, self._next_id + len(found))
        new[:, [SEEN_AT, FOUND_AT, HITS, SCORE]] = self.t, self.t, 1, _NEW_SCORE
        new[:, SHARP_AT] = np.where(errors <= _COARSE_ERROR, self.t, -np.inf)
        self._next_id += len(found)
        self.table = np.concatenate([self.table, new])

    def _confirm(self, slack: float) -> None:
        """A new track is more likely a lost animal come back into sight than another one."""
        table = self.table
        confirmed, seen = table[:, CONFIRMED] > 0, table[:, SEEN_AT] == self.t
        if not len(new := (seen & ~confirmed).nonzero()[0]):
            return
        adrift = (table[:, DRIFT] > _PLACED_DRIFT) | (table[:, SCORE] <= _BEST_SCORE - 2)
        lost = (confirmed & adrift & (table[:, SEEN_AT] < self.t - _LOST_AFTER)).nonzero()[0]
        gates = np.minimum(_WIDE_GATE + 2 * (self.t - table[lost, SEEN_AT]), _WIDEST_GATE) + slack
        a, b = match(table[lost, POSITION], table[new, POSITION], gates, np.zeros(len(lost)))
        reachable = ~self.walls.blocks(table[lost[a], POSITION], table[new[b], POSITION])
        lost, back, new = lost[a[reachable]], new[b[reachable]], np.delete(new, b[reachable])
        twice = table[back, HITS] > 1
        lost, back = lost[twice], back[twice]
        table[lost, :ID], table[lost, FOUND_AT] = table[back, :ID], self.t
        table[lost, SCORE] += 1
        table[back, SCORE], table[back, HITS] = 0.0, _HITS_TO_CONFIRM  # it was no false one
        # A sensor that has made few false tracks so far is believed at once.
        needed = 1 if self._false_rate < _FEW_FALSE else _HITS_TO_CONFIRM
        table[new[table[new, HITS] >= needed], CONFIRMED] = 1

    def _prune(self) -> None:
        table = self.table
        unseen, young = self.t - table[:, SEEN_AT], table[:, HITS] < _HITS_TO_CONFIRM
        kept = (table[:, SCORE] > 0) & (unseen <= self._memory) & ~(young & (unseen > 1.0))
        self._frames += 1
        false = np.count_nonzero(~kept & (table[:, HITS] == 1))
        self._false_rate += max(1 / self._frames, _FALSE_MEMORY) * (false - self._false_rate)
        excess = np.count_nonzero(kept & ~young) - self.most
        if excess >= 1:
            remembered = (kept & (table[:, DRIFT] > _PLACED_DRIFT)).nonzero()[0]
            # Only in a crowd are tracks made up. One that is out of range is as good as it was.
            near, _ = self._mates(table[remembered, POSITION], table[unseen == 0, POSITION])
            remembered = remembered[near[:, 0]]
            weakest = np.argsort(table[remembered, SCORE] - 1e-5 * unseen[remembered])
            kept[remembered[weakest[: int(excess)]]] = False
        if not kept.all():
            self.table = table[kept]


def _is_coarse(errors: Array) -> bool:
    return bool(errors.max(initial=0.0) > _COARSE_ERROR)


def is_placed(rows: Array) -> Array:
    sure = (rows[:, SCORE] >= _PLACED_SCORE) & (rows[:, CONFIRMED] > 0)
    return sure & (rows[:, DRIFT] <= _PLACED_DRIFT)
