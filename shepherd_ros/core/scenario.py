"""A scenario file: the mission, the team and the simulated world together."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Literal

import numpy as np

from shepherd_ros.core import documents
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.mission import Mission, Safety, TacticName
from shepherd_ros.core.paddock import Paddock, Site
from shepherd_ros.core.profile import Profile
from shepherd_ros.core.schema import Angle, Length, Point, Range
from shepherd_ros.core.tasks import Drive, Pen, Task
from shepherd_ros.core.world import Breed, Flock

MAX_ROBOTS = 32
MAX_SEED = 2**32 - 1


@dataclass(frozen=True, kw_only=True)
class Robot:
    name: str
    profile: str | Profile = "quadruped"
    start: Point | None = None
    yaw: Angle = 0.0
    #: Replaces the profile's working height: unlinked drones keep apart by height.
    height: Length | None = None
    #: An SDF file to use in Gazebo in place of our model.
    gazebo_model: str | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9]){0,39}", self.name):
            raise InputError(
                f"name: {self.name[:60]!r} cannot be a ROS namespace; "
                "use up to 40 letters and digits, with single underscores, starting with a letter"
            )
        if self.name == "shepherd":
            raise InputError("name: 'shepherd' is the namespace of the team-wide topics")

    @cached_property
    def model(self) -> Profile:
        profile = self.profile
        if isinstance(profile, str):
            profile = documents.load(Profile, documents.locate(profile, "robots"))
        return replace(profile, height=self.height) if self.height else profile

    @property
    def position(self) -> np.ndarray:
        """Where it starts, in three dimensions. Loading a scenario gives every robot a start."""
        assert self.start is not None
        return np.array([*self.start, self.model.height or 0.0])


@dataclass(frozen=True, kw_only=True)
class Scenario:
    version: Literal[1] = 1
    description: str = ""
    seed: Annotated[int, Range(0, MAX_SEED)] = 0
    time_limit: Annotated[float, Range(0.1, 86_400, "s")] = 900.0
    tactic: TacticName = "auto"
    sensors: Literal["rendered", "positions"] = "rendered"
    paddock: Paddock
    pen: Pen | None = None
    goal: Drive | None = None
    flock: Flock = Flock()  # noqa: RUF009 (frozen)
    robots: tuple[Robot, ...] = (Robot(name="dog"),)
    safety: Safety = Safety()  # noqa: RUF009 (frozen)

    def __post_init__(self) -> None:
        if not 1 <= len(self.robots) <= MAX_ROBOTS:
            raise InputError(f"robots: expected 1 to {MAX_ROBOTS} robots, not {len(self.robots)}")
        names = [robot.name for robot in self.robots]
        for index, name in enumerate(names):
            if name in names[:index]:
                raise InputError(f"robots.{index}.name: two robots are called {name!r}")

    @property
    def task(self) -> Task:
        task = self.goal or self.pen
        assert task, "loading a scenario gives it a pen if it has no task"
        return task

    @cached_property
    def site(self) -> Site:
        return self.paddock.site(self.pen)

    @cached_property
    def breed(self) -> Breed:
        breed = self.flock.breed
        if isinstance(breed, str):
            return documents.load(Breed, documents.locate(breed, "breeds"))
        return breed

    def flattened(self) -> "Scenario":
        """For the built-in simulator, which has no hills."""
        return replace(self, paddock=replace(self.paddock, terrain=None))

    def mission(self, robot: Robot) -> Mission:
        return Mission(
            paddock=self.paddock,
            pen=self.pen,
            goal=self.goal,
            head_count=self.flock.count,
            species=self.breed.species,
            safety=self.safety,
            tactic=self.tactic,
            profile=robot.model,
        )
