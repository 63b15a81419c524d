"""What a user sees of a simulated run: a progress line, and the files in `--out`."""

import csv
import json
import shutil
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from shepherd_ros.analysis.metrics import Metrics, write_metrics
from shepherd_ros.core import documents
from shepherd_ros.core.scenario import Scenario
from shepherd_ros.sim.referee import Frame

_LOG_PERIOD = 20.0  # simulated seconds between lines, where the line cannot be redrawn
_REDRAW_PERIOD = 0.1  # s of wall time
_MOST_FRAMES = 400
_MOST_RESUMED = 20_000  # animals; any more would pass the limit on a scenario's size


class Witness:
    def __init__(self, scenario: Scenario, out: Path | None) -> None:
        self._scenario, self._out = scenario, out
        self._terminal = sys.stderr.isatty()
        self._shown_at = -float("inf")
        self._last: Frame | None = None
        self._metrics: list[Metrics] = []
        self._frames: list[Frame] = []
        self._stride = 1
        if out:
            documents.save(scenario, out / "scenario.yaml")
            (out / "tracks.csv").write_text("t,id,kind,x,y\n")

    def watch(self, frame: Frame) -> None:
        self._last = frame
        clock, period = (
            (time.monotonic(), _REDRAW_PERIOD) if self._terminal else (frame.t, _LOG_PERIOD)
        )
        if clock - self._shown_at >= period - 1e-6:
            self._shown_at = clock
            self._show(frame)
        if self._out:
            self._record(frame, self._out)

    def finish(self, result: dict[str, Any]) -> None:
        if not self._last:
            return
        self._show(self._last)
        print("\n" * self._terminal + outcome(result), file=sys.stderr)
        if self._out:
            from shepherd_ros.sim import pictures  # matplotlib is slow to load

            (self._out / "result.json").write_text(json.dumps(result, indent=2) + "\n")
            if not result["success"] and len(self._last.animals) <= _MOST_RESUMED:
                documents.save(_carrying_on(self._scenario, self._last), self._out / "resume.yaml")
            write_metrics(self._metrics, self._out / "metrics.csv")
            frames = [*(frame for frame in self._frames if frame is not self._last), self._last]
            pictures.draw_paths(self._scenario, frames, outcome(result), self._out / "paths.png")
            pictures.animate(self._scenario, frames, self._out / "animation.gif")
            print(f"Pictures and tables are in {self._out}", file=sys.stderr)

    def _show(self, frame: Frame) -> None:
        names = (robot.name for robot in self._scenario.robots)
        doing = " | ".join(f"{name}: {what}" for name, what in zip(names, frame.doing, strict=True))
        counts = f"penned {frame.penned}  lost {frame.lost}  total {len(frame.animals)}"
        line = f"{frame.t:5.0f} s  {counts}  {doing}"
        if self._terminal:
            line = f"\r{line[: shutil.get_terminal_size().columns - 1]}\x1b[K"
        print(line, end="" if self._terminal else "\n", file=sys.stderr, flush=True)

    def _record(self, frame: Frame, out: Path) -> None:
        if len(self._metrics) % self._stride == 0:
            self._frames.append(frame)
        if len(self._frames) > _MOST_FRAMES:  # a long run is drawn more coarsely, in flat memory
            self._frames, self._stride = self._frames[::2], 2 * self._stride
        self._metrics.append(Metrics.of(frame.t, frame.animals))
        t, species = round(frame.t, 3), self._scenario.breed.species
        with (out / "tracks.csv").open("a", newline="") as file:
            writer = csv.writer(file)
            writer.writerows(
                (t, i, species, *p) for i, p in enumerate(frame.animals.round(3).tolist())
            )
            for robot, pose in zip(self._scenario.robots, frame.robots, strict=True):
                writer.writerow((t, robot.name, "robot", round(pose.x, 3), round(pose.y, 3)))


def _carrying_on(scenario: Scenario, frame: Frame) -> Scenario:
    """The same job, with everyone where they now are. The robots start it knowing nothing."""
    positions = tuple(map(tuple, frame.animals.round(2).tolist()))
    robots = tuple(
        replace(robot, start=(round(pose.x, 2), round(pose.y, 2)), yaw=round(pose.yaw, 2))
        for robot, pose in zip(scenario.robots, frame.robots, strict=True)
    )
    if goal := scenario.goal:
        goal = replace(goal, via=goal.via[len(goal.via) - frame.waypoints_left :])
    events = tuple(replace(e, at=e.at - frame.t) for e in scenario.events if e.at > frame.t)
    flock = replace(scenario.flock, positions=positions)
    return replace(scenario, flock=flock, robots=robots, goal=goal, events=events)


def outcome(result: dict[str, Any]) -> str:
    counts = f"{result['penned']} of {result['total']}"
    lost = f", {result['lost']} lost" if result["lost"] else ""
    head = f"Done: {counts} in" if result["success"] else f"Not done: {counts}{lost} after"
    return (
        f"{head} {result['time_s']:.0f} s. Closest approach {result['min_distance_m']} m, "
        f"running {result['running_fraction']:.1%} of the time, "
        f"{result['violations']} safety violations."
        + (f"\nIt {result['gave_up']}." if result["gave_up"] else "")
    )
