"""All that a robot is told: what a handler would know, and nothing of the simulated world."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

from shepherd_ros.core import plugins
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.paddock import Paddock, Site
from shepherd_ros.core.profile import Profile
from shepherd_ros.core.schema import Length, Named, Range
from shepherd_ros.core.tasks import Orders

BY_COLOUR = "opencv"
Species = Literal["sheep", "cattle"]
TACTICS = Named(("auto", "strombom", "fat", "li", "field"), plugins.TACTICS)
TacticName = Annotated[str, TACTICS]
Role = Literal["herd", "push", "flank", "watch"]
HeadCount = Annotated[int, Range(1, 50_000)]


@dataclass(frozen=True)
class BodySize:
    """A typical adult without its head, in metres."""

    length: float
    width: float
    height: float


BODY_SIZES: dict[str, BodySize] = {
    "sheep": BodySize(1.05, 0.48, 0.85),
    "cattle": BodySize(2.0, 0.8, 1.4),
}


@dataclass(frozen=True, kw_only=True)
class Safety:
    """Distances are from the robot's centre, and to an animal's or a robot's centre."""

    animal_distance: Length = 1.5
    robot_distance: Length = 2.0
    fence_distance: Length = 0.6
    #: Input older than this stops the robot.
    stale_after: Annotated[float, Range(0.1, 5, "s")] = 0.6


@dataclass(frozen=True, kw_only=True)
class Mission(Orders):
    version: Literal[1] = 1
    paddock: Paddock
    head_count: HeadCount
    species: Species
    safety: Safety
    tactic: TacticName
    profile: Profile
    role: Role = "herd"
    #: Whether it shares what it sees with its teammates.
    link: bool = False
    #: `auto` is `aerial` on a robot that flies, and `coco` on one that walks.
    detector: str = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.has_task:
            raise InputError("pen: give a pen, or another task")

    @cached_property
    def site(self) -> Site:
        return self.paddock.site(self.pen)

    @property
    def body(self) -> BodySize:
        return BODY_SIZES[self.species]
