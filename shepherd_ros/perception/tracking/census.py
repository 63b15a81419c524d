"""How many animals there are, with bounds.

A mob that is being driven hides half of itself, and a pen's walls hide the rest, but their number
does not change. So each lot of animals that have been together keeps the best count ever made of
it, and what is in a pen stays counted until it is seen to leave.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from shepherd_ros.core.geometry import NO_POINTS, Array, Walls, centroid, directions, distance, norm
from shepherd_ros.core.grouping import sub_flocks
from shepherd_ros.core.tally import Count
from shepherd_ros.core.tasks import Pen
from shepherd_ros.core.values import IN_SIGHT, Tracks, View
from shepherd_ros.perception.tracking.lot import FEW, SIGMAS, Lot, Sample
from shepherd_ros.perception.tracking.marks import Marks

PERIOD = 1.0  # s
_APART = 8.0  # m between lots
_WALKING, _STIRRING, _SETTLED = 0.5, 0.3, 0.1  # m/s; shares of a lot that are doing that
_UNWATCHED, _STRAYED = 3.0, 40.0  # s and m, after and within which a lot may turn up elsewhere
_GRAZED_OFF = 120.0  # s, in place of that for a lot that was standing in the open
_OWN_MARK = 3.0  # m from the nearest track
_AMONG = 5.0  # m from animals, within which a possible one is counted
_VIEWS = 30
_PROBES, _BESIDE, _BODY = 200, 1.1, 0.5  # places that are tried; m from an animal; m


class Known(NamedTuple):
    """Masks of the things."""

    #: More likely than not to be an animal; and not unlikely to be one.
    believed: Array
    possible: Array
    #: About where it seems to be.
    placed: Array
    moved: Array
    lying: Array


class Census:
    def __init__(self, pen: Pen | None = None) -> None:
        self.pen, self.count = pen, Count()
        self._lots: list[Lot] = []
        self._lot_of: dict[int, Lot] = {}
        #: The tracks of small lots that have ever been placed.
        self._counted: set[int] = set()
        self._marks, self._marking = Marks(), True
        self._views: deque[View | None] = deque(maxlen=_VIEWS)
        self._view: View | None = None
        #: By track, the lot and the place of each animal that is walking about by itself.
        self._strays: dict[int, tuple[Lot, Array]] = {}
        self._last = NO_POINTS, np.empty(0, object)
        self._turn = 0

    @property
    def lost(self) -> int:
        return sum(lot.lost for lot in self._lots)

    def saw(self, t: float, eye: Array, found: Array, view: View | None) -> None:
        """Every frame of the robot's best sensor."""
        self._view = view
        if self._marking:
            self._marks.update(t, eye, found, view)

    def update(self, t: float, things: Tracks, known: Known) -> None:
        """Once a `PERIOD`."""
        self._views.appendleft(self._view)
        marks, hidden = self._marks.sure(t)
        owners = cKDTree(things.positions).query(marks, distance_upper_bound=_OWN_MARK)[1]
        owners = np.append(things.ids, -1)[owners]
        wanted = known.believed | self._among_them(things, known.believed, known.possible)
        wanted |= np.isin(things.ids, list(self._lot_of))
        animals = things[wanted]
        believed, _, placed, moved, lying = (mask[wanted] for mask in known)
        groups = sub_flocks(animals.positions, _APART)
        lots = self._sorted(animals, groups, moved & believed)
        self._lot_of = dict(zip(animals.ids.tolist(), lots.tolist(), strict=True))
        self._counted &= self._lot_of.keys()
        present = list(dict.fromkeys(self._lot_of.values()))
        gone = [lot for lot in self._lots if lot not in present]
        self._lots = present + [lot for lot in gone if self._is_penned(lot)]
        company = np.bincount(groups, believed)[groups]
        self._follow_strays(animals, believed, placed, groups)
        self._last = animals.positions, lots
        for lot in present:
            if lot.source and lot.source not in self._lots:  # so these are they
                lot.best, lot.source = max(lot.best, lot.source.best), None
            # What is in doubt is counted with the rest until they have gone on without it.
            these = (lots == lot) & (believed | ((company > FEW) & (not lot.small)))
            own = np.isin(owners, animals.ids[these])
            self._sample(lot, animals[these], placed[these], marks[own], hidden[own])
            if (these & lying).any():
                lot.found_lying(animals.positions[these & lying])
            left = animals.positions[(lots == lot) & ~these]
            lot.clutter = int((cdist(left, lot.marks).min(axis=1, initial=np.inf) < _BODY).sum())
        # Marks are of no use among animals on the move, and cost as much as tracks.
        watched = [lot for lot in present if not (lot.small or lot.unwatched)]
        self._marking = not (watched and all(lot.moving for lot in watched))
        if not self._marking:
            self._marks.clear()
        self.count = self._total()

    def _among_them(self, things: Tracks, believed: Array, possible: Array) -> Array:
        among = np.zeros(len(things), bool)
        if not believed.all():
            gaps = cKDTree(things.positions[believed]).query(things.positions[~believed], [FEW])[0]
            among[~believed] = gaps[:, 0] < _AMONG
        return among & possible

    def _sorted(self, animals: Tracks, groups: Array, proven: Array) -> Array:
        """Each one's lot. Lots that meet become one."""
        lots = np.array([self._lot_of.get(i) for i in animals.ids.tolist()], object)
        for group in range(groups.max(initial=-1) + 1):
            members = groups == group
            known = [lot for lot in dict.fromkeys(lots[members].tolist()) if lot]
            known.sort(key=lambda lot: (lot.source in known, -lot.best))
            main = known[0] if known else self._lot_for(animals.positions[members])
            lots[members & ~lots.astype(bool)] = main
            for lot in known[1:]:
                # What has never moved may be a rock that the flock is passing.
                if not lot.small or proven[lots == lot].any():
                    main.absorb(lot)
                    lots[lots == lot] = main
                    self._replace(lot, main)
        return lots

    def _follow_strays(
        self, animals: Tracks, believed: Array, placed: Array, groups: Array
    ) -> None:
        """One that was seen to walk by itself, and has gone with no other near, is lost.

        Those on the other side of a pen's wall are no company for it.
        """
        walls = self.pen.walls if self.pen else Walls()
        for i in self._strays.keys() - self._lot_of.keys():
            lot, place = self._strays[i]
            near = animals.positions[norm(animals.positions - place) < _APART]
            if not lot.small and walls.blocks(place, near).all():
                lot.lost += 1
                lot.restart()
        if self.pen:
            groups = 2 * groups + self.pen.holds(animals.positions)
        alone = np.bincount(groups, believed)[groups] <= FEW
        walking = believed & placed & (norm(animals.velocities) > _WALKING)
        strays = animals[alone & (walking | np.isin(animals.ids, list(self._strays)))]
        places = zip(strays.ids.tolist(), strays.positions, strict=True)
        self._strays = {i: (self._lot_of[i], place) for i, place in places}

    def _replace(self, lot: Lot, by: Lot) -> None:
        self._lots = [each for each in self._lots if each is not lot]
        for each in self._lots:
            each.source = (None if each is by else by) if each.source is lot else each.source

    def _lot_for(self, places: Array) -> Lot:
        """For tracks that are new, and far from all others."""
        place, (before, lots) = centroid(places), self._last
        gaps = norm(before - place)
        if gaps.min(initial=np.inf) < _APART and lots[gaps.argmin()] in self._lots:
            return lots[gaps.argmin()]
        for lot in self._lots:
            if lot.lost >= len(places):
                lot.lost -= len(places)
                return lot
        sources = [
            lot
            for lot in self._lots
            if distance(lot.place, place) < _STRAYED
            # Some of a pen is always hidden, however closely one of its strays is being watched.
            and (
                self._is_penned(lot) or lot.unwatched > (_UNWATCHED if lot.moving else _GRAZED_OFF)
            )
        ]
        return Lot(source=max(sources, key=lambda lot: lot.best, default=None))

    def _is_penned(self, lot: Lot) -> bool:
        return bool(self.pen and not lot.small and self.pen.holds(lot.place[None])[0])

    def _sample(
        self, lot: Lot, animals: Tracks, placed: Array, marks: Array, hidden: Array
    ) -> None:
        in_sight = placed & (animals.unseen < IN_SIGHT)
        lot.place = centroid(animals.positions) if len(animals) else lot.place
        lot.unwatched = 0.0 if in_sight.any() else lot.unwatched + PERIOD
        if lot.small and len(animals) <= FEW:
            self._counted.update(animals.ids[placed].tolist())
            lot.best = len(self._counted.intersection(animals.ids.tolist()))
            return
        if lot.unwatched:
            lot.restart()
            return
        walking = np.count_nonzero(norm(animals.velocities[in_sight]) > _WALKING)
        moving = walking > (_SETTLED if lot.moving else _STIRRING) * in_sight.sum() + (
            not lot.moving
        )
        if moving != lot.moving:
            lot.moving = moving
            lot.restart()
        if moving:
            marks, hidden = animals.positions[placed], ~in_sight[placed]
        views = list(self._views)[: 2 if moving else lot.spell + 1]
        unseen = self._unseen(marks, views)
        remembered = max(int((~placed).sum()), len(animals) - len(marks))
        packed = int((cKDTree(marks).query(marks, [2])[0] < _BODY).sum())
        if lot.add(Sample(len(marks), int(hidden.sum()), unseen, remembered, packed)):
            lot.marks = marks

    def _unseen(self, places: Array, views: list[View | None]) -> float:
        """How many more the ground beside these would hold, where it is in none of the views."""
        if len(places) <= FEW or not all(views):
            return 0.0
        self._turn += 1
        rows = np.linspace(0, len(places), _PROBES, endpoint=False).astype(int)
        probes = places[rows] + _BESIDE * directions(2.4 * (np.arange(_PROBES) + self._turn))
        probes = probes[cKDTree(places).query(probes, distance_upper_bound=_BODY)[0] > _BODY]
        total = len(probes)
        for view in views:
            if view and len(probes):
                probes = probes[~view.contains(probes)]
        return len(places) * len(probes) / max(total - len(probes), 0.2 * _PROBES)

    def _total(self) -> Count:
        estimate = sum(lot.best - lot.clutter - lot.lost for lot in self._lots if not lot.source)
        most = sum(lot.best - lot.clutter + lot.unseen + lot.unsure for lot in self._lots)
        error = SIGMAS * math.sqrt(sum(lot.variance for lot in self._lots))
        high = estimate + math.hypot(error, most - estimate)
        low, middle = max(0, math.ceil(estimate - error)), max(0, round(estimate))
        return Count(middle, min(low, middle), max(math.floor(high), middle))
