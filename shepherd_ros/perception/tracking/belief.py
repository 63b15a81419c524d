"""What one robot believes is around it: animals, doubtful things, clutter and people."""

import math

import numpy as np

from shepherd_ros.core.geometry import Array, Walls
from shepherd_ros.core.tasks import Pen
from shepherd_ros.core.values import IN_SIGHT, Detections, Kind, Scene, Suspects, Tracks
from shepherd_ros.perception.tracking import census, clutter, tracker
from shepherd_ros.perception.tracking.evidence import Evidence
from shepherd_ros.perception.tracking.people import People

_PINNED_AFTER = 1.5  # s at rest
_LONGEST_STEP = 1.0  # s, beyond which a gap between scenes is no evidence
_REFOUND_FOR = 0.3  # s
_LIKELY, _POSSIBLE = 0.5, 0.15  # probabilities of being an animal
_LOW_LOOKS, _LYING_FOR = -0.6, 1.0  # log odds, from a LIDAR; s at rest


class Belief:
    """It is told no head count, so that its own is independent of the one that it will check."""

    def __init__(
        self, walls: Walls, closest: float, pen: Pen | None = None, person_range: float = 0.0
    ) -> None:
        """The robot goes no nearer than `closest`, and can tell heights within `person_range`."""
        self.tracker, self.census = tracker.Tracker(walls), census.Census(pen)
        self._clutter, self._evidence = clutter.ClutterMap(), Evidence(closest)
        self._people = People(person_range)
        self._robot, self._things = np.zeros(2), Tracks.none()
        self._has_ranges = self._has_lidar = False
        self._t = self._counted_at = -math.inf

    def update(self, robot: Array, seen: Detections, own: bool = True) -> None:
        """`robot` is where the sensor was. What a teammate saw is not our `own`."""
        t, kinds, view = seen.t, seen.kinds, seen.view
        people, tall = kinds == Kind.PERSON.value, kinds == Kind.TALL.value
        self._people.recognised(t, seen.positions[people], seen.errors[people])
        if seen.from_lidar:
            self._has_lidar = True
            self._people.saw_tall(t, robot, seen.positions[tall], seen.errors[tall])
        rows = (kinds == Kind.ANIMAL.value).nonzero()[0]
        if own:
            self._robot = robot
        self._has_ranges |= own and not seen.cover
        if own and not (seen.cover and self._has_ranges):
            self.census.saw(t, robot, seen.positions[rows], view)
        if seen.cover:
            self._evidence.looked(self._things, seen.cover)
        else:
            rows = rows[
                self._clutter.unexplained(t, robot, seen.positions[rows], view, seen.from_lidar)
            ]
        headings, looks = (x if x is None else x[rows] for x in (seen.headings, seen.looks))
        self.tracker.update(t, seen.positions[rows], seen.errors[rows], view, headings, own, looks)

    def scene(self, t: float) -> Scene:
        dt, self._t = min(max(t - self._t, 0.0), _LONGEST_STEP) * math.isfinite(self._t), t
        table, pinned, evidence = self.tracker.table, self._clutter.table, self._evidence
        confirmed = table[:, tracker.CONFIRMED] > 0
        rows = table[confirmed]
        things, placed = self.tracker.as_tracks(rows), tracker.is_placed(rows)
        looks, refound = rows[:, tracker.LOOKS], t - rows[:, tracker.FOUND_AT] < _REFOUND_FOR
        free = np.ones(len(rows), bool)
        if len(pinned):
            fixed, none = self._clutter.tracks(t), np.zeros(len(pinned), bool)
            order = np.argsort(np.append(things.ids, fixed.ids))
            things, looks = (
                (things + fixed)[order],
                np.append(looks, pinned[:, clutter.LOOKS])[order],
            )
            placed, refound, free = (
                np.append(*parts)[order]
                for parts in ((placed, ~none), (refound, none), (free, none))
            )
        self._things = things
        evidence.update(dt, self._robot, things, refound)
        legs, people, bystanders = self._people.sorted_out(t, things)
        probabilities = evidence.probabilities(looks)
        believed, rejected = (probabilities >= _LIKELY) & ~legs, evidence.rejected & ~legs
        doubted = ~believed & ~legs
        at_rest = (evidence.still_for >= _PINNED_AFTER) & (things.unseen < IN_SIGHT)
        if (pin := doubted & free & at_rest).any():
            self._clutter.pin(t, things[pin], looks[pin], self._robot)
            self.tracker.drop(things.ids[pin])
        if (unpin := believed & ~free & evidence.moved).any():
            self._clutter.unpin(things.ids[unpin])
            self.tracker.restore(things[unpin])
        if not 0 <= t - self._counted_at < census.PERIOD - 0.05:
            self._counted_at = t
            possible = (probabilities > _POSSIBLE) & ~legs
            lying = self._has_lidar & (looks < _LOW_LOOKS) & (evidence.still_for >= _LYING_FOR)
            known = census.Known(believed, possible, placed, evidence.moved, lying & placed)
            self.census.update(t, things, known)
            self.tracker.most = self.census.count.high or math.inf
        facts = things.positions, things.ids, probabilities, evidence.flocked, evidence.tested
        return Scene(
            t,
            things[believed],
            people=people,
            bystanders=bystanders,
            suspects=Suspects(*(fact[doubted & ~rejected] for fact in facts)),
            obstacles=things.positions[doubted & rejected],
            glimpsed=table[~confirmed, tracker.POSITION],
            count=self.census.count,
            lost=self.census.lost,
        )
