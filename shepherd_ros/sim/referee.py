"""Scores a run from the simulator's truth, which nothing else may see."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from shepherd_ros.analysis.welfare import RUNNING_SPEED, densest
from shepherd_ros.core.activity import Activity
from shepherd_ros.core.geometry import Array, norm
from shepherd_ros.core.hazards import WIRE_DISTANCE
from shepherd_ros.core.mission import HEIGHT_BAND
from shepherd_ros.core.reasons import State
from shepherd_ros.core.results import LISTED_WITHIN, Album, own_account
from shepherd_ros.core.tally import Tally, of_team
from shepherd_ros.core.tasks import Drive
from shepherd_ros.core.values import Pose
from shepherd_ros.scenario.scenario import Scenario
from shepherd_ros.sim.batteries import Batteries
from shepherd_ros.sim.ending import LastMinute
from shepherd_ros.sim.flocks.herd import Herd
from shepherd_ros.sim.grid import closest

GONE_DISTANCE = 30.0  # m beyond an unfenced boundary, from where no robot can fetch it
_CLOSING_SPEED = 0.1  # m/s; slower than this, it is the other that came too close
_SPEED_TOLERANCE = 1.05
_COUNT_PERIOD = 0.5  # s
FRAME_PERIOD = 1.0  # s
TOO_CLOSE = "moved toward an animal that was too close"


@dataclass(frozen=True)
class Frame:
    """One moment of the truth, kept for the pictures and tables."""

    t: float
    animals: Array
    headings: Array
    robots: Sequence[Pose]
    doing: Sequence[Activity]
    penned: int
    lost: int
    waypoints_left: int = 0
    jobs_done: int = 0
    #: The animals that have not yet got up.
    lying: Sequence[int] = ()


class Referee:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._sites = [scenario.site.at_height(robot.position[2]) for robot in scenario.robots]
        self._heights = [scenario.mission(robot).heights for robot in scenario.robots]
        self.t = 0.0
        self.penned = self.lost = 0
        self.success = False
        self._begin(0)
        self._batteries = [Batteries(robot) for robot in scenario.robots]
        self._framed_at = 0.0
        #: Why the robots gave up, once all of them have.
        self.gave_up: str | None = None
        self._cause, self._last_minute = "", LastMinute()
        #: The robots' own account, and when they first said that they had finished.
        self.tally, self.album = Tally(), Album()
        self._declared_at: float | None = None
        self._first_done_at: float | None = None
        self._unlisted = 0
        self._densest = 0.0
        #: The first moment of each breach of a safety limit.
        self.violations: list[str] = []
        self._breaches: set[tuple[str, str]] = set()
        self._gone = 0
        self._counted_at = self._next_frame_at = -math.inf
        self._closest = math.inf
        self._running_time = self._path = 0.0
        self._fence_room = [0.0] * len(scenario.robots)
        self._reached_height = [False] * len(scenario.robots)

    def _begin(self, job: int) -> None:
        self._job, self._stage = job, self._scenario.stages[job]
        self.waypoints_left = len(task.via) if isinstance(task := self._stage.task, Drive) else 0
        self._home_since: float | None = None

    @property
    def finished(self) -> bool:
        return self._ending is not None

    @property
    def _ending(self) -> str | None:
        """The code for how the run has ended, if it has."""
        scenario = self._scenario
        if self._declared_at is not None if scenario.until == "declared" else self.success:
            return "done"
        if self._gone and self.penned + self._gone == scenario.flock.count:
            return "lost"
        if self.gave_up:
            return self._cause
        if any(each.charge <= 0 for each in self._batteries):
            return "battery_flat"
        return "time_limit" if self.t >= scenario.time_limit - 1e-6 else None

    @property
    def frame_due(self) -> bool:
        return self.finished or self.t >= self._next_frame_at - 1e-6

    def frame(self, herd: Herd, robots: Sequence[Pose], doing: Sequence[Activity]) -> Frame:
        self._next_frame_at = (self.t + 1e-6) // FRAME_PERIOD * FRAME_PERIOD + FRAME_PERIOD
        animals, headings = herd.positions.copy(), herd.headings.copy()
        self._densest = max(self._densest, densest(animals))
        herding = [
            said
            for robot, said in zip(self._scenario.robots, doing, strict=True)
            if self._scenario.is_herding(robot.name, self.t)
        ]
        self._last_minute.add(herding)
        dt, self._framed_at = self.t - self._framed_at, self.t
        for robot, batteries, pose, said in zip(
            self._scenario.robots, self._batteries, robots, doing, strict=True
        ):
            batteries.update(dt * self._scenario.is_working(robot.name, self.t), pose, said.code)
        if herding and all(said.state == State.GAVE_UP for said in herding):
            self.gave_up, self._cause = herding[0].words, herding[0].code
        if tallies := [said.tally for said in herding if said.tally]:
            self._hear(of_team(tallies), herd)
        counts = self.penned, self.lost, self.waypoints_left, self._job
        return Frame(
            self.t, animals, headings, robots, doing, *counts, herd.lying.nonzero()[0].tolist()
        )

    def _hear(self, tally: Tally, herd: Herd) -> None:
        self.tally = tally
        if not tally.done:
            return
        self._declared_at = self.t if self._declared_at is None else self._declared_at
        outside = herd.positions[~self._scenario.task.holds(herd.positions) & ~herd.lame]
        listed = np.reshape([left[:2] for left in tally.left_behind], (-1, 2))
        unlisted = int((cKDTree(listed).query(outside)[0] > LISTED_WITHIN).sum())
        others = len(herd) - self._scenario.stages[-1].head_count(len(herd))[0]
        self._unlisted = max(0, unlisted - others)

    def observe(self, t: float, animals: Array, velocities: Array, robots: Sequence[Pose]) -> None:
        dt, self.t = t - self.t, t
        running = np.einsum("ij,ij->i", velocities, velocities) > RUNNING_SPEED**2
        self._running_time += dt * np.count_nonzero(running) / len(animals)
        breaches = set()
        for index, pose in enumerate(robots):
            name = self._scenario.robots[index].name
            breaches |= {(name, what) for what in self._breached(index, pose, robots, animals, dt)}
        self.violations += [
            f"{t:.1f} s: {n} {what}" for n, what in sorted(breaches - self._breaches)
        ]
        self._breaches = breaches
        if t - self._counted_at >= _COUNT_PERIOD - 1e-6 or self.finished:
            self._count(t, animals)

    def _breached(
        self, index: int, pose: Pose, robots: Sequence[Pose], animals: Array, dt: float
    ) -> list[str]:
        safety, profile = self._scenario.safety, self._scenario.robots[index].model
        speed = math.hypot(pose.vx, pose.vy)
        self._path += speed * dt
        breaches = []
        if speed > _SPEED_TOLERANCE * profile.limits.forward:
            breaches.append("went over its speed limit")

        near = closest(animals, pose.x, pose.y, max(self._closest, safety.animal_distance))
        if len(near):
            offsets = animals[near] - (pose.x, pose.y)
            slant = np.hypot(norm(offsets), pose.z)
            self._closest = min(self._closest, float(slant[0]))
            closing = offsets @ (pose.vx, pose.vy) > _CLOSING_SPEED * slant
            if (closing & (slant < safety.animal_distance)).any():
                breaches.append(TOO_CLOSE)

        def closes_on(x: float, y: float, gap: float, limit: float) -> bool:
            approach = (x - pose.x) * pose.vx + (y - pose.y) * pose.vy
            return gap < limit and approach > _CLOSING_SPEED * gap

        for other in robots:
            gap = math.dist(pose[1:4], other[1:4])
            if other is not pose and closes_on(other.x, other.y, gap, safety.robot_distance):
                breaches.append("moved toward a robot that was too close")
        for person in self._scenario.people:
            place = person.place(self.t)
            if closes_on(*place, math.dist(pose[1:3], place), safety.person_distance):
                breaches.append("moved toward a person who was too close")
        for thing in self._scenario.clutter:
            gap = math.dist(pose[1:3], thing.at) - thing.radius
            if gap < safety.fence_distance and pose.z < thing.height:
                breaches.append("came too close to an obstacle")

        # The fences are searched only when the robot could have reached one.
        self._fence_room[index] -= 2 * speed * dt + 0.01
        if self._fence_room[index] < safety.fence_distance:
            site, position = self._sites[index], pose.position[None]
            self._fence_room[index] = (
                site.limits.clearance(position)[0] * site.contains(position)[0]
            )
            if self._fence_room[index] < safety.fence_distance:
                hazard = self._scenario.site.hazard_near(pose.position, safety.fence_distance)
                breaches.append(f"came too close to {'a hazard' if hazard else 'a fence'}")

        if len(wires := self._sites[index].wires):
            level, above = np.hypot(*wires.offsets(pose.x, pose.y)), pose.z - wires.heights
            if np.hypot(level, np.maximum(above, 0.0)).min() < WIRE_DISTANCE:
                breaches.append("came too close to a power line")

        if profile.height:
            lowest, highest = self._heights[index]
            at_height = lowest - HEIGHT_BAND <= pose.z <= highest + HEIGHT_BAND
            self._reached_height[index] |= at_height
            if self._reached_height[index] and not at_height:
                breaches.append("left its height")
        return breaches

    def _count(self, t: float, animals: Array) -> None:
        scenario = self._scenario
        self._counted_at = t
        self.penned = int(np.count_nonzero(self._stage.task.holds(animals)))
        if not scenario.paddock.fenced and scenario.site.boundary:
            outside = animals[~scenario.site.boundary.contains(animals)]
            self.lost = len(outside)
            self._gone = int((scenario.site.limits.clearance(outside) > GONE_DISTANCE).sum())
        task, (fewest, most) = self._stage.task, self._stage.head_count(len(animals))
        if isinstance(task, Drive) and self.waypoints_left:
            self.waypoints_left -= task.reaches(-self.waypoints_left, animals)
        if not scenario.enough * fewest <= self.penned <= most or self.waypoints_left:
            self._home_since = None
        elif self._home_since is None:
            self._home_since = t
        home_for = -1.0 if self._home_since is None else t - self._home_since
        self.success = home_for >= scenario.hold_for - 1e-6
        if self.success and self._job + 1 < len(scenario.stages):
            self.success = False
            self._begin(self._job + 1)
        if self.success and self._first_done_at is None:
            self._first_done_at = self._home_since

    def result(self, wall_time: float) -> dict[str, Any]:
        reason, why = self._ending or "interrupted", self.gave_up
        if reason == "time_limit":
            reason, why = self._last_minute.out_of_time()
        elif reason == "lost":
            why = "the rest are too far beyond the boundary to be fetched"
        elif reason == "battery_flat":
            why = "a robot's battery ran flat before it was home"
        jobs = {"jobs": len(self._scenario.jobs), "jobs_done": self._job + self.success}
        return {
            "success": self.success,
            "time_s": round(self.t, 1),
            "penned": self.penned,
            "lost": self.lost,
            "total": self._scenario.flock.count,
            "min_distance_m": round(self._closest, 2) if math.isfinite(self._closest) else None,
            "running_fraction": round(float(self._running_time) / max(self.t, 1e-9), 4),
            "path_m": round(self._path, 1),
            "densest_per_m2": round(float(self._densest), 2),
            "batteries": sum(each.used for each in self._batteries),
            "lowest_charge": round(min(each.lowest for each in self._batteries), 3),
            **(jobs if self._scenario.jobs else {}),
            "gave_up": self.gave_up,
            "reason": reason,
            "why": why,
            **own_account(self.tally, self._declared_at, self._scenario.paddock.origin, self.album),
            "truly_done_s": self._first_done_at and round(self._first_done_at, 1),
            "unlisted": self._unlisted,
            "violations": len(self.violations),
            "violation_log": self.violations[:20],
            "realtime_factor": round(self.t / wall_time, 2) if wall_time else 0.0,
        }
