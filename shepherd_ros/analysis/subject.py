"""What is reported on, whether it came from a run, a bag, a video or a table."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from shepherd_ros.analysis.clock import Clock
from shepherd_ros.analysis.tracks.set_aside import SetAside
from shepherd_ros.core.activity import Activity
from shepherd_ros.core.geometry import Array
from shepherd_ros.core.map_frame import MapFrame
from shepherd_ros.core.paddock import Origin
from shepherd_ros.core.tasks import Drive, Move, Pen
from shepherd_ros.scenario.scenario import Scenario
from shepherd_ros.scenario.world import Imagery


class Worker(NamedTuple):
    """A robot, a dog or a person."""

    kind: str
    x: float
    y: float
    z: float = 0.0
    doing: Activity = Activity()
    #: Seconds between its fixes, if it wore a tag.
    period: float = 0.0


@dataclass(frozen=True)
class Moment:
    t: float
    #: Whole numbers, each of which stays with one animal for as long as it can be followed.
    ids: Array
    positions: Array
    workers: Mapping[str, Worker] = field(default_factory=dict)
    #: Which are in view, where the rest are only remembered.
    seen: Array | None = None
    #: The metres that each has gone, where that is known better than from frame to frame.
    odometer: Array | None = None
    #: Which have had a gap of their own since they were last in a frame.
    resumed: Array | None = None
    after_gap: bool = False


@dataclass
class Subject:
    """A reader fills in the later fields as it learns them."""

    title: str
    units: str = "m"
    #: Where the animals are wanted.
    gate: tuple[float, float] | None = None
    scenario: Scenario | None = None
    head_count: int | None = None
    #: An animal's name and kind, by its id.
    label: Callable[[int], tuple[object, str]] = lambda number: (number, "animal")
    #: Gives longitudes and latitudes, where the place is known.
    to_geographic: Callable[[Array], Array] | None = None
    #: Whether the count comes from sensors, and so wavers.
    counted: bool = False
    result: dict[str, Any] | None = None
    topics: dict[str, int] | None = None
    #: False if nothing could be read that would have shown an animal, had there been one.
    legible: bool = True
    duration: float = 0.0
    clock: Clock = Clock()
    #: Seconds between frames, and between each animal's fixes, where they are known beforehand.
    period: float | None = None
    periods: Array | None = None
    #: Whether it is only a stretch of what was recorded.
    partial: bool = False
    #: Where on Earth x and y are from, and an aerial picture of it.
    origin: Origin | None = None
    imagery: Imagery | None = None
    set_aside: SetAside = field(default_factory=SetAside)
    notes: list[str] = field(default_factory=list)

    def adopt(self, scenario: Scenario) -> None:
        self.scenario, self.head_count = scenario, scenario.flock.count
        self.label = lambda number: (number, scenario.breed.species)
        self.imagery = self.imagery or scenario.imagery
        self.place_at(scenario.paddock.origin)
        task = scenario.task
        if not self.gate and isinstance(task, Pen | Drive | Move):
            x, y = task.in_front(0.0) if isinstance(task, Pen) else task.centre
            self.gate = float(x), float(y)

    def place_at(self, origin: Origin | None) -> None:
        if origin:
            self.origin, self.to_geographic = origin, MapFrame(origin).to_geographic

    def periods_of(self, ids: Array) -> Array:
        return np.zeros(len(ids)) if self.periods is None else self.periods[ids]

    def distance_to_gate(self, x: float, y: float) -> float:
        return math.dist(self.gate, (x, y)) if self.gate else math.nan
