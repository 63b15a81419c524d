"""What a user sees of a simulated run: a progress line, and the files in `--out`."""

import json
import math
import shutil
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shepherd_ros.analysis.account import Account
from shepherd_ros.analysis.folders import free_name
from shepherd_ros.analysis.outcome import outcome
from shepherd_ros.analysis.sampling import Thinned
from shepherd_ros.analysis.subject import Moment, Subject, Worker
from shepherd_ros.core.activity import BROKEN_DOWN
from shepherd_ros.core.files import write_whole
from shepherd_ros.scenario import documents
from shepherd_ros.scenario.scenario import Scenario
from shepherd_ros.sim.referee import Frame
from shepherd_ros.sim.resuming import carrying_on

_LOG_PERIOD = 20.0  # simulated seconds between lines, where the line cannot be redrawn
_REDRAW_PERIOD = 0.1  # s of wall time
_MOST_FRAMES, _MOST_NAMED = 400, 10
_MOST_KEPT = 2000  # animals, since all of a great mob would fill gigabytes
_MOST_RESUMED = 20_000  # animals; any more would pass the limit on a scenario's size


class RunOutput:
    def __init__(self, scenario: Scenario, out: Path | None) -> None:
        self._scenario, self._out = scenario, out
        self._terminal = sys.stderr.isatty()
        self._shown_at = -float("inf")
        self._last: Frame | None = None
        self._announced = False
        self._frames = Thinned[Frame](_MOST_FRAMES)
        self._ids = np.arange(0, scenario.flock.count, math.ceil(scenario.flock.count / _MOST_KEPT))
        self._account: Account | None = None
        if out:
            documents.save(scenario, free_name(out, "scenario.yaml"))
            subject = Subject(out.resolve().name)
            subject.adopt(scenario)
            if len(self._ids) < scenario.flock.count:
                subject.head_count = len(self._ids)
                subject.notes.append(f"Tables and pictures hold {len(self._ids):,} of the animals.")
            self._account = Account(subject, out)

    def watch(self, frame: Frame) -> None:
        working = (self._scenario.is_working(each.name, frame.t) for each in self._scenario.robots)
        doing = [
            said if works else BROKEN_DOWN for said, works in zip(frame.doing, working, strict=True)
        ]
        self._last = frame = replace(frame, doing=doing)
        clock, period = (
            (time.monotonic(), _REDRAW_PERIOD) if self._terminal else (frame.t, _LOG_PERIOD)
        )
        if clock - self._shown_at >= period - 1e-6:
            self._shown_at = clock
            self._show(frame)
        if self._account:
            self._record(frame, self._account)

    def announce(self, result: dict[str, Any]) -> None:
        if self._last and not self._announced:
            self._show(self._last)
            print(
                "\n" * self._terminal + outcome(result, self._scenario), file=sys.stderr, flush=True
            )
            self._announced = True

    def finish(self, result: dict[str, Any]) -> None:
        if not self._last:
            return
        self.announce(result)
        if self._out and self._account:
            from shepherd_ros.analysis.report import write_report  # matplotlib is slow to load
            from shepherd_ros.sim import pictures

            write_whole(self._out / "result.json", json.dumps(result, indent=2) + "\n")
            if not result["success"] and len(self._last.animals) <= _MOST_RESUMED:
                resume = free_name(self._out, "resume.yaml")
                documents.save(carrying_on(self._scenario, self._last), resume)
                print(f"To carry on from here, run {resume}", file=sys.stderr)
            self._account.subject.result, frames = result, self._frames.items
            self._account.close()
            write_report(self._account, self._out)
            title = outcome(result, self._scenario)
            pictures.draw_paths(self._scenario, frames, title, self._out / "paths.png")
            pictures.animate(self._scenario, frames, self._out / "animation.gif")
            print(f"The report, pictures and tables are in {self._out}", file=sys.stderr)

    def _show(self, frame: Frame) -> None:
        names = (robot.name for robot in self._scenario.robots)
        doing = " | ".join(
            f"{name}: {what.words}"
            for name, what in zip(names, frame.doing[:_MOST_NAMED], strict=False)
        )
        counts = f"penned {frame.penned}  lost {frame.lost}  total {len(frame.animals)}"
        line = f"{frame.t:5.0f} s  {counts}  {doing}"
        if self._terminal:
            line = f"\r{line[: shutil.get_terminal_size().columns - 1]}\x1b[K"
        print(line, end="" if self._terminal else "\n", file=sys.stderr, flush=True)

    def _record(self, frame: Frame, account: Account) -> None:
        frame = replace(frame, animals=frame.animals[self._ids], headings=frame.headings[self._ids])
        self._frames.add(frame)
        robots = zip(self._scenario.robots, frame.robots, frame.doing, strict=True)
        workers = {robot.name: Worker("robot", *pose[1:4], doing) for robot, pose, doing in robots}
        account.add(Moment(round(frame.t, 3), self._ids, frame.animals, workers))
        account.flush()
