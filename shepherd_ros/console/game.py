"""One game of `shepherd play`, on the simulator that everything else runs on."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np

from shepherd_ros.control.controller import Controller
from shepherd_ros.core.geometry import Array, limit_length
from shepherd_ros.core.schema import Point, Range, Share
from shepherd_ros.core.values import Plan
from shepherd_ros.scenario.loading import load_scenario
from shepherd_ros.scenario.scenario import MAX_SEED, Scenario
from shepherd_ros.sim.lockstep import Lockstep
from shepherd_ros.sim.world import STEP

Player = Literal["you", "planner"]
_EAGERNESS = 1.2  # m/s for each metre to the pointer
_SHORTEST = 2.0  # s
_MARGIN = 1.0  # m inside the field


@dataclass(frozen=True, kw_only=True)
class Setup:
    breed: Literal["merino", "blackface", "custom"] = "merino"
    #: For `custom`. At a half, each is a Merino's; the ends are a quarter and four times that.
    separation: Share = 0.5
    alignment: Share = 0.5
    cohesion: Share = 0.5
    count: Annotated[int, Range(1, 200)] = 30
    fenced: bool = True
    seed: Annotated[int, Range(0, MAX_SEED)] = 0

    def scenario(self) -> Scenario:
        side = max(14, math.ceil(1.7 * math.sqrt(self.count)))
        scenario = load_scenario(
            "play",
            [
                f"flock.breed={'merino' if self.breed == 'custom' else self.breed}",
                *(f"flock.count={self.count}", f"seed={self.seed}"),
                *(f"paddock.fenced={self.fenced}", f"pen.size=[{side}, {side}]"),
                f"pen.mouth={side / 2}",
            ],
        )
        if self.breed != "custom":
            return scenario
        sliders = self.separation, self.alignment, self.cohesion
        apart, alike, together = (16 ** (slider - 0.5) for slider in sliders)
        usual = scenario.breed
        breed = replace(
            usual,
            huddle=apart * usual.huddle,
            grazing_space=math.sqrt(apart) * usual.grazing_space,
            copying=alike * usual.copying,
            bunching=together * usual.bunching,
        )
        return replace(scenario, flock=replace(scenario.flock, breed=breed))


class Game:
    """The planner has its safety gate. You have none, and so may rush them."""

    def __init__(self, setup: Setup, player: Player) -> None:
        self.setup, self.player, self.scenario = setup, player, setup.scenario()
        self._run = Lockstep(self.scenario)
        self._legs = Controller(self.scenario.robots[0].model)
        self._target: Array | None = None
        self._quit = False

    def steer(self, point: Point) -> None:
        corners = np.array(self.scenario.paddock.boundary)
        self._target = np.clip(point, corners.min(axis=0) + _MARGIN, corners.max(axis=0) - _MARGIN)

    def quit(self) -> None:
        self._quit = True

    @property
    def ending(self) -> str:
        """Why it is over, in words, or nothing while it is not."""
        referee = self._run.referee
        if referee.success:
            return "all are penned"
        if referee.lost and referee.penned + referee.lost == self.setup.count:
            return "the rest have left the field"
        if referee.finished:
            return f"it {referee.gave_up}" if referee.gave_up else "the time ran out"
        return ("you gave up" if self.player == "you" else "you stopped it") * self._quit

    @property
    def over(self) -> bool:
        return bool(self.ending)

    @property
    def counts(self) -> bool:
        """A planner that was stopped has not failed, and a game that never began was not lost."""
        played = self.player == "you" and self._run.world.t >= _SHORTEST
        return self.over and (played or not self.ending.startswith("you"))

    def step(self) -> None:
        if self.player == "planner":
            self._run.step()
            if self._run.referee.frame_due:
                self._run.frame()  # where the referee hears of a planner that has given up
            return
        dog, velocity = self._run.world.robots[0], np.zeros(2)
        if self._target is not None:
            ahead = dog.pose.at(dog.pose.t + 3 * STEP).position
            velocity = limit_length(_EAGERNESS * (self._target - ahead), dog.profile.limits.forward)
        dog.command(self._legs.step(dog.pose, Plan(dog.pose.t, velocity, self._target)))
        self._run.advance()

    @property
    def score(self) -> dict[str, Any]:
        result = self._run.result
        kept = "success", "time_s", "penned", "lost", "total", "running_fraction", "min_distance_m"
        return {"player": self.player, "ending": self.ending} | {key: result[key] for key in kept}

    @property
    def picture(self) -> dict[str, Any]:
        herd, pose = self._run.world.herd, self._run.world.poses[0]
        plan = self._run.pipelines[0].plan
        return {
            "animals": np.column_stack([herd.positions, herd.headings]),
            "dog": [pose.x, pose.y, pose.yaw],
            "aim": plan.aim if plan else self._target,
            "doing": self._run.pipelines[0].doing.words,
        }
