"""Chooses one thing to work at a time, and which way to push it."""

import math
from dataclasses import dataclass

import numpy as np

from shepherd_ros.core.geometry import Array, centroid, clamp, distance, norm, unit
from shepherd_ros.core.grouping import sub_flocks
from shepherd_ros.core.tasks import Pen
from shepherd_ros.core.values import Tracks
from shepherd_ros.planning.route import Route
from shepherd_ros.planning.tactic import Job, Situation

GAP = 12.0  # m between sub-flocks
NEARNESS = 0.5  # metres from home that one metre from the robot cancels
LOYALTY = 25.0  # m by which another sub-flock must be the better one before switching
NEARLY_HOME = 40.0  # m to go, within which a sub-flock is finished before any other
CORE, SPACING = 4.0, 0.9  # m: f(N) is CORE + SPACING * sqrt(N)
EVEN_SPREAD = 1.4  # the radius of an evenly filled disc, over the median distance from its middle
ANIMALS_PER_ROBOT = 8  # more robots than this calls for only get in each other's way
TYPICAL_COUNT = 30


@dataclass(frozen=True)
class Target:
    state: str
    reason: str
    #: The sub-flock being worked, and the point of it that is pushed along `push`.
    flock: Tracks
    point: Array
    push: Array
    #: Teammates that are driving the same sub-flock.
    helpers: Array
    #: How far it has left to go.
    to_go: float
    #: Whether this is other animals than were worked a moment ago.
    new: bool


class Targeting:
    def __init__(self, job: Job) -> None:
        self._job = job
        berth = 4.0 + 0.6 * math.sqrt(job.expected_count or TYPICAL_COUNT)
        self._route = Route(job.site, job.task, berth)
        self._last_middle = np.full(2, np.inf)
        self._stray: Array | None = None

    def choose(self, situation: Situation, zone: float) -> Target | None:
        animals, loose, task = situation.animals, situation.loose, self._job.task
        if isinstance(task, Pen) and not loose.all():  # penned animals are out of the game
            animals, loose = animals[loose], loose[loose]
        costs, ways = self._route.look_up(animals.positions)
        labels = sub_flocks(animals.positions, GAP)
        if isinstance(task, Pen):
            labels = _parted_by_pen(labels, animals.positions, task)
        mate: Array | None = None
        if labels.any() or len(situation.teammates):
            label, mate = self._pick_sub_flock(situation, animals, labels, costs * loose, zone)
            if label is None:
                self._last_middle = np.full(2, np.inf)
                return None
            members = labels == label
            animals, costs, ways = animals[members], costs[members], ways[members]
        helpers = situation.teammates
        if len(helpers):
            helpers = helpers[_gaps(helpers, animals.positions) < zone + 8.0]
            helpers = helpers[: len(animals) // ANIMALS_PER_ROBOT]
        return self._work(situation.position, animals, costs, ways, mate, helpers)

    def _pick_sub_flock(
        self, situation: Situation, animals: Tracks, labels: Array, costs: Array, zone: float
    ) -> tuple[int | None, Array | None]:
        """The farthest from home that no teammate has, and the middle of one to join it to."""
        sizes = np.bincount(labels)
        middles = np.column_stack([np.bincount(labels, xy) / sizes for xy in animals.positions.T])
        to_go = np.zeros(len(sizes))
        np.maximum.at(to_go, labels, costs)
        from_me = norm(middles - situation.position)
        merit = np.where(to_go > 0, to_go - NEARNESS * from_me, -np.inf)
        since = norm(middles - self._last_middle)
        if since.min() < GAP:
            current = int(since.argmin())
            merit[current] += LOYALTY + 200.0 * (to_go[current] < NEARLY_HOME)
            from_me[current] -= 5.0
        if len(situation.teammates):
            theirs = norm(situation.teammates[:, None] - middles)
            # A teammate is taken to be on the one sub-flock that it is nearest to.
            on_it = (theirs == theirs.min(axis=1, keepdims=True)) & (theirs < from_me)
            ahead_of_me = (on_it & (theirs < 2 * zone + np.sqrt(sizes))).sum(axis=0)
            merit -= 50.0 * ahead_of_me
            merit[ahead_of_me > sizes // ANIMALS_PER_ROBOT] = -np.inf
        label = int(merit.argmax())
        if merit[label] == -np.inf:
            return None, None

        hops = norm(middles - middles[label])
        detours = hops + to_go - to_go[label]
        worthwhile = (to_go < to_go[label] - 5.0) & (detours < 0.7 * to_go) & (to_go > NEARLY_HOME)
        if len(situation.teammates):
            worthwhile &= detours < 12.0
        if worthwhile.any():
            worthwhile &= ~self._job.site.solid.blocks(middles[label], middles)
        if not worthwhile.any():
            return label, None
        return label, middles[np.where(worthwhile, hops + detours, np.inf).argmin()]

    def _work(
        self,
        position: Array,
        flock: Tracks,
        costs: Array,
        ways: Array,
        mate: Array | None,
        helpers: Array,
    ) -> Target:
        """Collect when an animal is more than f(N) from the centre, else drive."""
        positions, count, to_go = flock.positions, len(flock), float(costs.max())
        middle = centroid(positions)
        new, self._last_middle = distance(middle, self._last_middle) > GAP / 2, middle
        if mate is not None:
            push, reason = unit(mate - middle), f"joining {count} to the others"
        else:
            push, reason = unit(centroid(ways)), f"driving {count}"

        offsets = positions - middle
        from_middle = norm(offsets)
        # A flock that keeps its distances evenly has no strays, however wide it is.
        typical = float(np.partition(from_middle, count // 2)[count // 2]) if count > 5 else 0.0
        limit = CORE + clamp(
            EVEN_SPREAD * typical, SPACING * math.sqrt(count), 2 * math.sqrt(count)
        )
        # One that is being fetched is brought well in, and one out in front is left to lead.
        fetching = np.zeros(count) if self._stray is None else norm(positions - self._stray) < 3.0
        wide = (from_middle > limit * (1 - 0.25 * fetching)) & (offsets @ push < 0.5 * from_middle)
        strays = wide.nonzero()[0]
        if len(strays) and len(helpers):
            mine = norm(positions[strays] - position) <= _gaps(positions[strays], helpers)
            strays = strays[mine]
        if not len(strays):
            self._stray = None
            return Target("driving", reason, flock, middle, push, helpers, to_go, new)

        merit = from_middle + costs - NEARNESS * norm(positions - position) + 6.0 * fetching
        stray = strays[merit[strays].argmax()]
        self._stray = point = positions[stray]
        rejoin = middle + push * limit
        direct = distance(point, rejoin) < costs[stray] and not self._job.site.solid.between(
            point, rejoin
        )
        push = unit(rejoin - point) if direct else ways[stray]
        reason = f"fetching {len(strays)} stray{'s' if len(strays) > 1 else ''}"
        return Target("collecting", reason, flock, point, push, helpers[:0], to_go, new)


def _parted_by_pen(labels: Array, positions: Array, pen: Pen) -> Array:
    """Animals that have spilled down either side of the pen need another push than the rest."""
    ahead, aside = ((positions - pen.centre) @ pen.axes.T).T
    spilled = (ahead < pen.size[0] / 2 - 1.0) & (np.abs(aside) > pen.size[1] / 2)
    spilled &= np.abs(aside) < pen.size[1] / 2 + GAP
    if not spilled.any():
        return labels
    return np.unique(3 * labels + spilled * (1 + (aside > 0)), return_inverse=True)[1]


def _gaps(points: Array, others: Array) -> Array:
    return norm(points[:, None] - others).min(axis=1)
