"""The probability that each thing is an animal, from what it has done since it came to rest.

The terms are log odds, and they add. One that has walked to its place starts well ahead, but no
history is proof, since a track may have been handed from a sheep to a rock that it passed.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import expit

from shepherd_ros.core.geometry import Array, norm
from shepherd_ros.core.values import IN_SIGHT, Tracks

# Columns. PASSED is how far its neighbours have gone without it, and AWAY to PRESSED are seconds.
RESTS_AT, PASSED = slice(0, 2), slice(2, 4)
ID, MOVED, AWAY, STILL, APPROACHED, PRESSED = range(4, 10)
# UNSEEN_BY_CAMERA is in frames. LIKE_A_ROCK, FLOCKED, REFOUND and CAME are flags.
COMPANY, UNSEEN_BY_CAMERA, LIKE_A_ROCK, FLOCKED, REFOUND, CAME = range(10, 16)

_PERIOD = 0.55  # s
_A_STEP, _STEP_TIME = 0.9, 0.9  # m from its place, and s, which is more than a detector's error
_WALKING, _SETTLED = 0.5, 3.0  # m/s; s at rest
_HAS_MOVED = 3.0
_EACH_NEIGHBOUR, _NEIGHBOURS_WITHIN, _FLOCK_MATES_WITHIN = 0.7, 6.0, 8.0  # and m, and m
_IDLE, _GRAZING_PAUSE = 0.3, 30.0  # the share of grazers that stay put; s for which others do
_NOTICED_WITHIN, _EXCUSED, _STOOD = 12.0, 2.0, 5.0  # m; m of PASSED; the most against it
_USUAL_YIELD, _YIELD_SHARE, _YIELD_RATE = 12.0, 0.6, 1.0  # m; of that; m/s of learning
_COME_UP = 8.0  # m from the robot
_HOBBLING = 6.0  # s that a lame animal may take over a step
_PRESSED_FOR, _TESTED = _HOBBLING, 2.0  # s; and what standing that counts against it
_BLANK_FRAMES, _BLANK = 12, 6.0  # in which a camera saw nothing there; what they count against it
_EMPTY, _FILLED, _RECOGNISED = 0.1, 0.25, 1.5  # shares of a patch of pixels; what a full one adds
_PRIOR, _PRIOR_LIMITS = 0.5, (-1.5, 1.0)


class Evidence:
    def __init__(self, closest: float) -> None:
        """The robot goes no nearer to an animal than `closest`."""
        self._pressing = closest + 0.8
        self._table = np.empty((0, 16))
        self._waited = 0.0
        #: About the nearest that these animals let the robot come before they walk.
        self._yield_range = _USUAL_YIELD
        #: How many lone things have turned out to be animals.
        self._lone_animals = 0
        self._camera_found = self._camera_missed = 0

    def update(self, dt: float, robot: Array, things: Tracks, refound: Array) -> None:
        """`things` are in the order of their ids. The `refound` may not be who they were."""
        table = self._table = self._aligned(things)
        table[refound, REFOUND] = 1
        self._waited += dt
        # Beside a crowd a new track is believed at once, and the rest can wait their turn.
        if self._waited < _PERIOD:
            if len(new := np.isnan(table[:, COMPANY]).nonzero()[0]):
                self._compare(0.0, new, things, np.zeros(len(things)), np.zeros(len(things), bool))
            return
        dt, self._waited, refound = self._waited, 0.0, table[:, REFOUND] > 0
        table[:, REFOUND], table[:, COMPANY] = 0, np.nan_to_num(table[:, COMPANY])
        seen, ranges = things.unseen < IN_SIGHT, norm(things.positions - robot)
        away = norm(things.positions - table[:, RESTS_AT]) > _A_STEP
        table[seen, AWAY] = (table[seen, AWAY] + dt) * away[seen]
        stepped = table[:, AWAY] > _STEP_TIME
        if (anew := stepped | (away & refound)).any():
            stepped &= ~refound
            lone = stepped & (table[:, LIKE_A_ROCK] == 0) & (table[:, COMPANY] == 0)
            self._lone_animals += int((lone & (table[:, MOVED] == 0)).sum())
            nearer_by = norm(table[:, RESTS_AT] - robot) - ranges
            plain = stepped & (np.abs(nearer_by) > _A_STEP / 2)
            table[plain, CAME] = (nearer_by[plain] > 0) & (ranges[plain] < _COME_UP)
            table[anew, RESTS_AT], table[anew, PASSED] = things.positions[anew], 0.0
            table[anew, AWAY:COMPANY], table[anew, UNSEEN_BY_CAMERA] = 0.0, 0.0
            table[anew, MOVED] = stepped[anew]
        resting, walking = seen & ~away, norm(things.velocities) > _WALKING
        if (movers := seen & walking & (table[:, MOVED] > 0)).any():
            # It settles on a low quantile, since animals also walk when the robot is far off.
            nearer = ranges[movers].min() < self._yield_range
            self._yield_range += dt * _YIELD_RATE * (0.1 - nearer)
        table[resting, STILL] += dt
        near = max(self._pressing, _YIELD_SHARE * min(self._yield_range, _USUAL_YIELD))
        shy = resting & (table[:, CAME] == 0)  # one that has come up to it need not give way
        table[shy & (ranges < near), APPROACHED] += dt
        table[shy & (ranges < self._pressing), PRESSED] += dt
        if len(rows := (resting & ((table[:, MOVED] == 0) | ~walking)).nonzero()[0]):
            self._compare(dt, rows, things, ranges, walking & seen)
            stood = (table[rows, MOVED] == 0) & (self._against()[rows] > _STOOD / 2)
            table[rows[stood], LIKE_A_ROCK] = 1

    def looked(self, things: Tracks, cover: Callable[[Array], Array]) -> None:
        """A camera has had a look from the side, and may have seen an animal at each or none."""
        table, walking = self._table, norm(things.velocities) > _WALKING
        rows = (things.unseen < IN_SIGHT).nonzero()[0]
        shares = cover(things.positions[rows])
        blank, filled = shares < _EMPTY, shares > _FILLED
        frames = table[rows, UNSEEN_BY_CAMERA] + blank - filled / 2
        table[rows, UNSEEN_BY_CAMERA] = frames.clip(-_BLANK_FRAMES / 2, 2 * _BLANK_FRAMES)
        known = (table[rows, MOVED] > 0) & walking[rows]
        self._camera_found += int((filled & known).sum())
        self._camera_missed += int((blank & known).sum())

    def probabilities(self, looks: Array) -> Array:
        """`looks` are the detector's own log odds."""
        table = self._table
        # Not those that have since walked off, nor those that stand in a flock.
        rocks = (table[:, LIKE_A_ROCK] > table[:, MOVED]) & (table[:, COMPANY] == 0)
        odds = (1 + self._lone_animals) / (1 + np.count_nonzero(rocks))
        prior = min(max(_PRIOR + math.log(odds), _PRIOR_LIMITS[0]), _PRIOR_LIMITS[1])
        idling = np.log(_IDLE + (1 - _IDLE) * np.exp(-table[:, STILL] / _GRAZING_PAUSE))
        unmoved = prior + table[:, COMPANY] + idling + looks + _RECOGNISED * self.recognised
        return expit(np.where(self.moved, _HAS_MOVED, unmoved) - self._against())

    @property
    def moved(self) -> Array:
        return self._table[:, MOVED] > 0

    @property
    def recognised(self) -> Array:
        """Which a camera has steadily taken for animals."""
        return self._table[:, UNSEEN_BY_CAMERA] < -_BLANK_FRAMES / 3

    @property
    def flocked(self) -> Array:
        """Which have walked, have stood among grazing animals, or look like one."""
        return self.moved | self.recognised | (self._table[:, FLOCKED] > 0)

    @property
    def still_for(self) -> Array:
        return self._table[:, STILL]

    @property
    def tested(self) -> Array:
        """Which have stood the closest pressure. They are rocks, or animals that cannot move."""
        return self._table[:, PRESSED] >= _PRESSED_FOR

    @property
    def rejected(self) -> Array:
        """Which a camera has plainly seen to be no animal."""
        return self._blank() >= 1

    def _blank(self) -> Array:
        """A camera that misses animals as they walk says nothing of those that stand."""
        trusted = self._camera_missed < _BLANK_FRAMES + 0.5 * self._camera_found
        return trusted * (self._table[:, UNSEEN_BY_CAMERA] / _BLANK_FRAMES).clip(0, 1)

    def _against(self) -> Array:
        table = self._table
        stood = np.maximum(norm(table[:, PASSED]) - _EXCUSED, table[:, APPROACHED])
        stood *= (table[:, MOVED] == 0) | (table[:, STILL] > _HOBBLING)
        return np.minimum(stood, _STOOD) + _TESTED * self.tested + _BLANK * self._blank()

    def _compare(
        self, dt: float, rows: Array, things: Tracks, ranges: Array, walking: Array
    ) -> None:
        """Each of `rows` with its neighbours."""
        table, tree = self._table, cKDTree(things.positions, balanced_tree=False)
        gaps, mates = tree.query(things.positions[rows], k=[2, 3, 4, 5, 6])
        mates = np.minimum(mates, len(things) - 1)
        # A flock that walks by is no company for what was there before it.
        company = (table[rows, STILL, None] < _SETTLED) | ~walking[mates]
        company &= table[mates, LIKE_A_ROCK] <= table[mates, MOVED]
        grazers = (company & (gaps < _FLOCK_MATES_WITHIN) & (table[mates, MOVED] > 0)).any(axis=1)
        crowd = np.count_nonzero(company & (gaps < _NEIGHBOURS_WITHIN), axis=1)
        table[rows, COMPANY] = np.maximum(_EACH_NEIGHBOUR * crowd, _HAS_MOVED * grazers)
        grazing = ~walking[mates].any(axis=1) & (table[rows, STILL] > _SETTLED) & (crowd > 1)
        table[rows[grazers & grazing & (table[rows, LIKE_A_ROCK] == 0)], FLOCKED] = 1
        # Only those that have less cause to go count, and one that is hemmed in is excused.
        yielding = (gaps < _NOTICED_WITHIN) & (ranges[mates] > ranges[rows, None] - _EXCUSED)
        flow = np.add.reduce(things.velocities[mates] * (yielding & walking[mates])[..., None], 1)
        yielding &= things.unseen[mates] < IN_SIGHT
        table[rows, PASSED] += dt * flow / np.maximum(yielding.sum(axis=1, keepdims=True), 3)
        hemmed_in = rows[(gaps[:, 2] < _EXCUSED) & (table[rows, MOVED] > 0)]
        table[hemmed_in, APPROACHED] = table[hemmed_in, PRESSED] = 0.0

    def _aligned(self, things: Tracks) -> Array:
        table = self._table
        if np.array_equal(table[:, ID], things.ids):
            return table
        fresh = np.zeros((len(things), table.shape[1]))
        fresh[:, RESTS_AT], fresh[:, ID], fresh[:, COMPANY] = things.positions, things.ids, np.nan
        if len(table):
            rows = np.minimum(np.searchsorted(table[:, ID], things.ids), len(table) - 1)
            known = table[rows, ID] == things.ids
            fresh[known] = table[rows[known]]
        return fresh
