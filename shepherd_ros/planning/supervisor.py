"""What comes before herding: a heading, the battery, the animals' welfare and a handler's word.

`Herder`, the lockstep loop and the planner's node all plan through this.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from shepherd_ros.core.brief import Word
from shepherd_ros.core.collision import REMEMBERED_FOR, CollisionMonitor, slide_past
from shepherd_ros.core.geometry import Array, direction, distance, norm
from shepherd_ros.core.mission import Mission, Safety, Welfare
from shepherd_ros.core.reasons import Code, State
from shepherd_ros.core.values import SIGMAS, Plan, Pose, Scene, Tracks
from shepherd_ros.planning.altitude import Altitude, over_wires
from shepherd_ros.planning.battery import Battery
from shepherd_ros.planning.context import LONGEST_STEP, Situation
from shepherd_ros.planning.handler_commands import ARRIVED, obey
from shepherd_ros.planning.navigation.obstacle_avoidance import ObstacleAvoider
from shepherd_ros.planning.tasks import hold
from shepherd_ros.planning.tasks.executor import TaskExecutor
from shepherd_ros.planning.welfare import WelfareMonitor

_WORKING = State.COLLECTING, State.DRIVING, State.SHEDDING
_CREEP = 0.5  # m/s
_IN_A_GAP = 4.0  # m from a fence, where a mob that was left might be split or jammed
_AT_WORK_WITHIN = 30.0  # m
_LAME_BERTH, _OBSTACLE_BERTH = 5.0, 0.7  # m; the second is beyond the safe distance from a fence
_STRIDES = 3.0  # s ahead, where someone who is walking is also given a berth
_STANDING = 0.3  # m/s
_BODY = 1.3  # m from a track, within which a LIDAR return is its own
_BRAKING_TIME = 1 / 1.2  # s
_FENCE_SLACK = 0.09  # m less than the margin, so that a path along the margin is not slowed
_CHARGE, _CHARGE_FELT, _STAND_FOR = 1.3, 6.0, 2.0  # m/s straight at the robot; m; s


class Supervisor:
    def __init__(
        self,
        planner: TaskExecutor,
        welfare: Welfare,
        safety: Safety = Safety(),
        battery: Battery | None = None,
    ) -> None:
        self.planner, self._safety = planner, safety
        self.battery = battery or Battery(safety.low_battery)
        self._welfare, self._detour = WelfareMonitor(welfare), ObstacleAvoider()
        self._altitude = Altitude()
        self._monitor: CollisionMonitor | None = None
        #: Where it returns to: where it was first started.
        self.base: Array | None = None
        #: A handler's command, which takes the planner's place.
        self.word: Word | None = None
        self._working = False
        self._last_t, self._skipped, self._still_until = math.nan, 0.0, -math.inf

    def take(self, mission: Mission, word: Word | None) -> None:
        """The mission as an operator has changed it."""
        self.word, planner = word, self.planner
        if mission.stages != planner.jobs.stages:
            planner.set_jobs(mission.stages, mission.site)
        elif mission.site.no_go != planner.context.site.no_go:
            planner.set_site(mission.site)
        else:
            planner.retry()

    def step(self, pose: Pose, scene: Scene, running: bool = True) -> Plan:
        """While it is not `running`, it only watches."""
        return replace(self._step(pose, scene, running), tally=self.planner.tally)

    def _step(self, pose: Pose, scene: Scene, running: bool) -> Plan:
        elapsed = scene.t - self._last_t if math.isfinite(self._last_t) else 0.0
        dt, self._last_t = min(max(elapsed, 0.0), LONGEST_STEP), scene.t
        # The planner's own clock stands still through a pause, or a jump of the computer's.
        self._skipped += elapsed - (0.0 if self.word or not running else dt)
        self._welfare.update(dt, scene.animals, self._working and running)
        if not running:
            self.planner.retry()
            self.battery.paused()
            return Plan(scene.t, np.zeros(2), None, State.WAITING, Code.WAITING_FOR_START())
        self.base = pose.position if self.base is None else self.base
        if not pose.knows_heading:
            ahead = _CREEP * direction(pose.yaw)
            return Plan(scene.t, ahead, None, State.WAITING, Code.FINDING_HEADING())
        own_time = replace(scene, t=scene.t - self._skipped) if self._skipped else scene
        context = self.planner.context
        if context.robot.heights:
            context.flock_model.fly_at(pose.z)
        context.paths.keep_clear_of(_standing(scene), context.robot.person_berth)
        plan = self._plan(dt, pose.position, own_time)
        if context.robot.heights:
            plan = replace(plan, height=self._altitude.height(context, pose.position, plan, scene))
        self._working = plan.state in _WORKING
        plan = self._round_obstacles(plan, pose.position, scene)
        plan = over_wires(context, pose, plan)
        # A published rule is left as its authors wrote it. On a robot the gate still guards it.
        as_written = plan.reason and plan.reason.code is Code.FOLLOWING_RULE
        velocity = plan.velocity if as_written else self._kept_clear(plan.velocity, pose, scene)
        return replace(plan, t=scene.t, velocity=velocity)

    def _plan(self, dt: float, position: Array, scene: Scene) -> Plan:
        context, t, animals = self.planner.context, scene.t, scene.animals
        assert self.base is not None
        self.battery.update(
            dt, context.paths, position, self.base, lambda: self._may_leave(position, scene)
        )
        resting, recalled = self._welfare.reason, self.battery.recalled
        # A low battery and the animals' rest outrank a handler, unless the word is to stop.
        if self.word == "lie down" or (self.word and not (recalled or resting)):
            self.planner.retry()
            return obey(self.word, context, self._last_t, position, animals.positions, self.base)
        if self.battery.swapping:
            return Plan(t, np.zeros(2), None, State.RETURNING, Code.SWAPPING_BATTERY(), self.base)
        if recalled:
            berth = hold.berth(context)
            going = context.paths.velocity(t, position, self.base, animals.positions, berth)
            code = Code.HOME if distance(position, self.base) < ARRIVED else Code.COMING_HOME
            return Plan(t, going, None, State.RETURNING, code(why=recalled), self.base)
        if resting and (len(animals) or scene.density):
            animals = Tracks.standing(scene.density.edge) if scene.density else animals
            loose = np.ones(len(animals), bool)
            situation = Situation(t, position, animals, loose, scene.robots.positions)
            return hold.back_off(context, situation, State.RESTING, resting)
        return self.planner.step(dt, position, scene)

    def _may_leave(self, position: Array, scene: Scene) -> bool:
        """Not while it has animals at a gate or a pen, or is guarding them there."""
        near = scene.animals.positions[norm(scene.animals.positions - position) < _AT_WORK_WITHIN]
        return bool((self.planner.context.site.solid.clearance(near) > _IN_A_GAP).all())

    def _round_obstacles(self, plan: Plan, position: Array, scene: Scene) -> Plan:
        if not plan.velocity.any():
            return plan
        robot, people = self.planner.context.robot, scene.people
        ahead = people.positions + _STRIDES * people.velocities
        parts = [
            (each, robot.person_berth)
            for each in (people.positions, ahead, scene.bystanders.positions)
        ]
        parts += [] if robot.height else self._on_the_ground(plan, scene)
        points = np.concatenate([points for points, _ in parts])
        if not len(points):
            return plan
        berths = np.concatenate([np.full(len(points), berth) for points, berth in parts])
        velocity = self._detour(plan.velocity, points - position, berths)
        if velocity is None:
            return plan
        return replace(plan, velocity=velocity).noting(Code.ROUND_OBSTACLE())

    def _on_the_ground(self, plan: Plan, scene: Scene) -> list[tuple[Array, float]]:
        """What is in the way of a robot that walks, and the berth to give each kind."""
        context, things, suspects = self.planner.context, scene.obstacles, scene.suspects
        lame = context.progress.left_behind.places
        if not (len(things) or len(lame) or len(suspects)):
            return []
        down = suspects.tested & suspects.flocked
        lame, doubtful = np.vstack([lame, suspects.positions[down]]), suspects.positions[~down]
        tracked = np.vstack([scene.animals.positions, scene.robots.positions, suspects.positions])
        things = things[cdist(things, tracked).min(axis=1, initial=np.inf) > _BODY]
        if plan.focus is not None:
            doubtful = doubtful[norm(doubtful - plan.focus) > _BODY]  # unless it is going to look
            stalled = context.progress.stalled_for > 2 * context.config.progress.period
            if stalled and plan.state in _WORKING:
                # The berth would otherwise shelter a target that stays beside a lame one.
                lame = lame[norm(lame - plan.focus) > _LAME_BERTH]
        berth = self._safety.fence_distance + _OBSTACLE_BERTH
        return [(things, berth), (doubtful, context.robot.closest), (lame, _LAME_BERTH)]

    def _kept_clear(self, velocity: Array, pose: Pose, scene: Scene) -> Array:
        """With wider margins than the gate's, which `Herder` does not have."""
        robot, site = self.planner.context.robot, self.planner.context.paths.passable
        if not self._monitor or self._monitor.site is not site:
            self._monitor = CollisionMonitor(site, robot.max_speed, _BRAKING_TIME)
        # The gate can only halt a robot that has no sidestep, so it must be turned aside first.
        berth = max(0.0, robot.fence_margin - _FENCE_SLACK) + SIGMAS * pose.error
        limits = self._monitor.fences(pose, berth)
        # One that flies is clear of them by its height, and must be free to leave from above them.
        if not robot.height:
            shy = not self.planner.context.followers.any
            if shy and _is_charged(pose, scene.animals, robot.closest + _CHARGE_FELT):
                self._still_until = scene.t + _STAND_FOR
            if 0 < self._still_until - scene.t <= _STAND_FOR + 1e-6:
                return 0 * velocity  # one that stands still is the easiest to run round
            limits += self._monitor.moving(
                pose, scene.animals, 0.0, robot.closest, Code.AVOIDING_ANIMAL
            )
            if len(scene.suspects):
                limits += self._monitor.obstacles(pose, scene.suspects.positions, robot.closest)
        east, north = velocity.tolist()
        return np.array(slide_past(east, north, limits)[:2]) if limits else velocity


def _standing(scene: Scene) -> Array:
    still = scene.people.positions[norm(scene.people.velocities) < _STANDING]
    return np.concatenate([still, scene.bystanders.positions])


def _is_charged(pose: Pose, animals: Tracks, within: float) -> bool:
    gaps = norm(offsets := animals.positions - (pose.x, pose.y))
    if not (close := (gaps < within) & (animals.unseen <= REMEMBERED_FOR)).any():
        return False
    return bool(((animals.velocities * offsets).sum(axis=1) < -_CHARGE * gaps)[close].any())
