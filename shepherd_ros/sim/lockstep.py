"""Runs a scenario with no ROS and no clock: the same seed gives the same run."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from shepherd_ros.pipeline import Pipeline
from shepherd_ros.scenario.scenario import Scenario
from shepherd_ros.sim.referee import Frame, Referee
from shepherd_ros.sim.world import World

if TYPE_CHECKING:
    from shepherd_ros.sim.recorder import Recorder


class Lockstep:
    def __init__(self, scenario: Scenario) -> None:
        scenario = scenario.flattened()
        self.recorder: Recorder | None = None
        self._is_linked = scenario.is_linked
        self.world = World(scenario)
        self.referee = Referee(scenario)
        self.pipelines = [
            Pipeline(scenario.mission(robot), robot.name) for robot in scenario.robots
        ]
        for pipeline in self.pipelines:
            pipeline.gate.authority.start()
        self._started = self._ended = 0.0

    def step(self) -> None:
        world, recorder = self.world, self.recorder
        for robot, pipeline in zip(world.robots, self.pipelines, strict=True):
            sensed = world.odometry(robot), world.readings(robot)
            robot.command(
                pipeline.step(*(recorder.sensed(robot.name, *sensed) if recorder else sensed))
            )
            while pipeline.perception.snapshots:
                self.referee.album.add(pipeline.perception.snapshots.popleft())
            if recorder:
                recorder.acted(robot.name, world.t, pipeline)
            if self._is_linked(robot.name, world.t) and (
                report := pipeline.perception.link.report()
            ):
                report = recorder.relayed(world.t, report) if recorder else report
                for listener in self.pipelines:
                    listener.perception.hear(report)
        self.advance()

    def advance(self) -> None:
        """The world alone, with the commands that its robots have."""
        world = self.world
        world.step()
        self.referee.observe(world.t, world.herd.positions, world.herd.velocities, world.poses)

    def frame(self) -> Frame:
        doing = [pipeline.doing for pipeline in self.pipelines]
        return self.referee.frame(self.world.herd, self.world.poses, doing)

    def run(self, watch: Callable[[Frame], None] = lambda frame: None) -> dict[str, Any]:
        """`watch` gets a frame each simulated second, and the last."""
        self.step()  # loads the compiled kernels, which is not the run's speed
        watch(self.frame())
        self._started = time.perf_counter()
        while not self.referee.finished:
            self.step()
            if self.referee.frame_due:
                watch(self.frame())
            self._ended = time.perf_counter()
        return self.result

    @property
    def result(self) -> dict[str, Any]:
        return self.referee.result(max(0.0, self._ended - self._started))
