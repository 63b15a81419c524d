"""One robot's planner: finds the animals, has a tactic work them, and knows when it is done."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shepherd_ros.core.density import Density
from shepherd_ros.core.geometry import NO_POINTS, Array, Region, directions, distance, norm
from shepherd_ros.core.paddock import Site
from shepherd_ros.core.planner_config import PlannerConfig
from shepherd_ros.core.reasons import Code, State
from shepherd_ros.core.tally import Tally
from shepherd_ros.core.tasks import Drive, Goal, Move, Pen, Shed, Stage, Task
from shepherd_ros.core.values import IN_SIGHT, Plan, Scene, Suspects, Tracks
from shepherd_ros.planning.context import PlannerContext, Situation, Tactic, TacticMaker
from shepherd_ros.planning.tactics.density import DensityTactic
from shepherd_ros.planning.tasks import hold
from shepherd_ros.planning.tasks.accounts import Accounts, count_mob
from shepherd_ros.planning.tasks.completion import Completion
from shepherd_ros.planning.tasks.counting import Counting, short_sighted
from shepherd_ros.planning.tasks.full_pen import keep_out
from shepherd_ros.planning.tasks.goals import GoalSequence
from shepherd_ros.planning.tasks.inspection import Inspection
from shepherd_ros.planning.tasks.jobs import JobList
from shepherd_ros.planning.tasks.search import Search
from shepherd_ros.planning.tasks.shed import ShedTask
from shepherd_ros.planning.tasks.slipping_out import SlippingOut

# These tactics never step closer, so an animal is left once it has stood a lighter pressure.
_WITHOUT_RECOVERIES = Code.FOLLOWING_POLICY, Code.FOLLOWING_RULE
#: Metres beyond the closest that is safe, or else a share of the flight distance.
_GENTLE, _HARDEST = (2.0, 0.6), (1.0, 0.45)
_AT_ITS_HEELS = 2.5  # m beyond the closest, since a stubborn one may need that much
_CORNERED = 3.0  # m from a wall, where one may stand for want of a way out
_PRESSING = State.COLLECTING, State.DRIVING
_OPEN_GROUND = 150.0  # m to search each way from the goal, where there is no boundary
_NEARBY, _RIM = 20.0, directions(np.linspace(0, math.tau, 12, endpoint=False))
_ARRIVED = 3.0  # m from its post


class TaskExecutor:
    def __init__(self, context: PlannerContext, task: Task, tactic: TacticMaker) -> None:
        self.context, self.flock_model = context, context.flock_model
        self._make_tactic, self.accounts = tactic, Accounts(context.expected_count)
        self._search: Search | None = None
        self._searched_round = context.site.no_go
        self._inspection, self._counting = Inspection(), Counting()
        #: The farthest that an animal has been seen from.
        self._sight, self._sees_all = _NEARBY, False
        self._tactic: Tactic
        self.set_task(task, context.site)

    def set_task(self, task: Task, site: Site) -> None:
        self.set_jobs([Stage(task)], site)

    def set_jobs(self, stages: Sequence[Stage], site: Site) -> None:
        self.jobs = JobList(stages)
        self._begin(site)

    def _begin(self, site: Site) -> None:
        task = self.task = self.jobs.stage.task
        self.tally, self._slipping_out = Tally(), SlippingOut()
        #: Where the animals are that this job is not for.
        self._others = NO_POINTS
        told = self.accounts.told
        self._legs = None if isinstance(task, Shed) else GoalSequence(task, told)
        self._completion = Completion(self.context.config)
        self._holding = self._done = False
        self.set_site(site)

    def set_site(self, site: Site) -> None:
        """Waypoints that are passed stay passed."""
        self.context, task = self.context.on(site), self.task
        self._work = ShedTask(self.context, task) if isinstance(task, Shed) else self._legs
        self._goal: Goal | None = None
        if site.boundary is None or site.no_go != self._searched_round:
            self._search, self._searched_round = None, site.no_go

    @property
    def waypoints_passed(self) -> int:
        return self._legs.passed if self._legs else 0

    def reconfigure(self, config: PlannerConfig) -> None:
        """It keeps what it has learned of the animals, and starts a shed afresh."""
        self.context = replace(self.context, config=config)
        self.flock_model.config, self.context.progress.config = config.flock_model, config.progress
        self.context.progress.left_behind.leave_after = config.progress.leave_after
        self._completion.config = config
        self.set_site(self.context.site)

    def retry(self) -> None:
        """Tries again where it had given up. What is done stays done."""
        self._goal = None

    def step(self, dt: float, position: Array, scene: Scene) -> Plan:
        if scene.density and self._legs:
            return self._as_a_mob(position, scene, scene.density, self._legs)
        left_behind, self._sees_all = self.context.progress.left_behind, scene.views is None
        search = self._looked_round(position, scene)
        everyone, suspects = scene.animals, scene.suspects
        if len(suspects):
            # That one stands its ground says nothing against it, in a flock that follows.
            vouched = suspects.flocked & self.context.followers.any
            if self._sees_all or not search.unexplored:
                vouched |= self.accounts.vouched_for(suspects, len(everyone))
            everyone, suspects = everyone + suspects[vouched].tracks, suspects[~vouched]
        vetted = replace(scene, animals=everyone, suspects=suspects)
        self.accounts.check(vetted, short_sighted(self.context))
        if len(suspects) and isinstance(self.task, Goal):
            suspects = suspects[~self.task.holds(suspects.positions)]
        animals, self._done = left_behind.others(dt, everyone), False
        people = np.concatenate([scene.people.positions, scene.bystanders.positions])
        loose = np.ones(len(animals), bool)
        situation = Situation(
            scene.t, position, animals, loose, scene.robots.positions, None, people
        )

        self.context.followers.observe(dt, position, animals)
        wanted = self.jobs.wanted(animals)
        these, self._others = situation, animals.positions[~wanted]
        if len(self._others):
            these = replace(situation, animals=animals[wanted], loose=loose[wanted])
        plan = keep_out(self.context, self.task, situation) if isinstance(self.task, Pen) else None
        if not plan and wanted.any():
            plan = self._with_animals(dt, these, suspects, search)
        plan = plan or self._look_for_more(situation, suspects, search)
        if plan.state in _PRESSING:
            followers = self.context.followers
            shy = animals[~followers.among(animals)] if followers.any else animals
            if len(shy):
                self._check_pressed(dt, position, shy, plan)

        home = self.task.holds(animals.positions) if len(animals) else loose
        unseen = animals.unseen > 2 * IN_SIGHT
        done = self._done and self.jobs.is_last
        self.tally = self.accounts.tally(home, unseen, suspects, left_behind.listed, done)
        plan = self._noted(plan)
        if len(self.jobs.stages) > 1:
            self._change_job(dt, animals, animals.positions[wanted & ~home])
        return plan

    def _change_job(self, dt: float, animals: Tracks, loose: Array) -> None:
        jobs = self.jobs
        if finished := self._done and not jobs.is_last:
            jobs.advance(animals)
        if finished or jobs.shed_again(dt, loose, self._others):
            self._begin(self.context.site)

    def _check_pressed(self, dt: float, position: Array, animals: Tracks, plan: Plan) -> None:
        """Whether the nearest animal is under a pressure to which any sound one would give way."""
        context, gaps = self.context, norm(animals.positions - position)
        nearest, gap = animals.positions[gaps.argmin()], gaps.min()
        closest, flight = context.robot.closest, self.flock_model.flight_distance
        gentle = plan.reason and plan.reason.code in _WITHOUT_RECOVERIES
        near, felt = _GENTLE if gentle else _HARDEST
        felt_within = felt * flight if gentle else min(felt * flight, closest + _AT_ITS_HEELS)
        if gap > max(closest + near, felt_within):
            return
        cornered = context.site.solid.clearance(nearest[None])[0] < _CORNERED
        if gentle or gap < closest + near or not cornered:
            context.progress.check_pressed(dt, nearest, animals)

    def _looked_round(self, position: Array, scene: Scene) -> Search:
        search = self._search = self._search or self._new_search(position)
        if scene.views is None:
            # If all is in view and some are still missing, the view was not what it was said to be.
            seen = scene.animals.positions[scene.animals.unseen < IN_SIGHT]
            self._sight = norm(seen - position).max(initial=self._sight)
        for outline in (position + self._sight * _RIM,) if scene.views is None else scene.views:
            search.saw(scene.t, outline)
        return search

    def _noted(self, plan: Plan) -> Plan:
        tally, told = self.tally, self.accounts.told
        if plan.reason and plan.reason.code is Code.HOLDING:
            plan = replace(plan, reason=Code.HOLDING(count=tally.count))
        elif plan.state is not State.SEARCHING and self._through and tally.estimate:
            plan = plan.noting(Code.COUNTED_THROUGH(count=tally.estimate))
        if len(self.jobs.stages) > 1:
            plan = plan.noting(Code.JOB(number=self.jobs.number + 1, jobs=len(self.jobs.stages)))
        if stood := tally.stood:
            plan = plan.noting(Code.LEFT_BEHIND(count=len(stood), x=stood[0].x, y=stood[0].y))
        if tally.done:
            plan = plan.noting(Code.DONE())
            if told and told != tally.estimate and self.accounts.disagree:
                plan = plan.noting(Code.NOT_AS_TOLD(told=told))
        return plan

    @property
    def _through(self) -> bool:
        return isinstance(self.task, Move) and self.context.robot.role != "watch"

    def _as_a_mob(
        self, position: Array, scene: Scene, density: Density, legs: GoalSequence
    ) -> Plan:
        """All of it is in view, and there are too many to miss one."""
        goal = legs.goal(scene.t, density.occupied, True)
        self.accounts.missing = self.accounts.told and 0
        if goal is not self._goal or not isinstance(self._tactic, DensityTactic):
            self._goal, self._tactic = goal, DensityTactic(self.context, goal)
        done = not legs.waypoint and bool(self.task.holds(density.occupied).all())
        if done and not self.jobs.is_last:
            self.jobs.advance(scene.animals)
            self._begin(self.context.site)
            done = False
        self.tally = Tally(*count_mob(density, self.task), done)
        near, others = scene.animals, scene.robots.positions
        loose = np.ones(len(near), bool)
        return self._tactic.step(Situation(scene.t, position, near, loose, others, density))

    def _with_animals(
        self, dt: float, situation: Situation, suspects: Suspects, search: Search
    ) -> Plan | None:
        """None if the time is better spent looking for more."""
        t, animals, context, work = situation.t, situation.animals, self.context, self._work
        accounts, watching = self.accounts, context.robot.role == "watch"
        missing = bool(accounts.missing) and not accounts.agreed
        if missing and (watching or isinstance(work, ShedTask)) and search.unexplored:
            return None
        if isinstance(work, ShedTask):
            plan = hold.watch(context, situation) if watching else work.step(situation)
            if not work.done:
                self._completion.worked(t)
            self._done = work.done and self._completion.have_stayed(t)
            return plan

        assert work
        goal = work.goal(t, animals.positions, missing and not search.unexplored)
        situation = replace(situation, loose=work.loose(animals.positions, self._holding))
        self._holding = not situation.loose.any()
        if watching:
            return hold.watch(context, situation)
        if self._holding:
            return self._hold(goal, situation, suspects, search)

        self._completion.worked(t)
        self._slipping_out.interrupt()
        home = np.array(goal.centre)
        if counting := self._counting.step(context, dt, situation, accounts.total, home):
            return counting
        if goal is not self._goal:
            self._goal = goal
            self._tactic = self._make_tactic(replace(context, shunned=self._others), goal)
        if (worked := self._tactic.step(situation)) is None:
            # With none missing, it stays where it would see its teammates leave the animal.
            searching = search.unexplored and accounts.missing != 0
            return None if searching else hold.stand_by(context, goal, situation)
        return worked.noting(Code.NEXT_WAYPOINT(number=work.waypoint)) if work.waypoint else worked

    def _hold(
        self, goal: Goal, situation: Situation, suspects: Suspects, search: Search
    ) -> Plan | None:
        """All that are known are home. None while there may be others."""
        t, accounts, completion = situation.t, self.accounts, self._completion
        if accounts.short:
            completion.reopen_search(t, search)
        waiting = self._inspection.waiting(suspects)
        unsure = accounts.worth_a_look(waiting).any() or self._could_be_more(search)
        sure = completion.sure(t, bool(unsure))
        stays = isinstance(self.task, Drive) and self.task.stay
        if unsure and not stays and completion.may_leave(t):
            return None
        if self.context.followers.any:
            plan, settled = self._slipping_out.step(self.context, goal, situation)
            self._done = completion.seen_to_stay(t, True) and settled and sure
            return plan
        plan = hold.hold(self.context, goal, situation)
        assert plan.aim is not None
        at_its_post = distance(situation.position, plan.aim) < _ARRIVED
        self._done = completion.seen_to_stay(t, at_its_post) and sure
        return plan

    def _could_be_more(self, search: Search) -> bool:
        accounts = self.accounts
        return (accounts.short if self._sees_all else not accounts.agreed) and search.unexplored

    def _look_for_more(self, situation: Situation, suspects: Suspects, search: Search) -> Plan:
        """It inspects or searches, whichever is expected to find more animals for the walk."""
        t, position = situation.t, situation.position
        context, accounts = self.context, self.accounts
        flock, waiting = situation.animals.positions, self._inspection.waiting(suspects)
        waiting = waiting[accounts.worth_a_look(waiting)]
        searching = self._could_be_more(search) and not (self._sees_all and len(waiting))
        by_search = search.gain(accounts.missing or 1) if searching else 0.0
        if len(waiting) and self._inspection.gains(position, waiting).sum() > by_search:
            return self._inspection.step(context, t, position, waiting, flock)
        stood = np.vstack(
            [context.progress.left_behind.places, suspects.positions[suspects.tested]]
        )
        if len(stood) and not len(flock) and not searching:
            left = replace(situation, animals=Tracks.standing(stood))
            return hold.back_off(context, left, State.GAVE_UP, Code.NO_RESPONSE())

        place = search.next_place(t, position, situation.teammates, context.robot.max_speed)
        velocity = context.paths.velocity(t, position, place, flock, hold.berth(context))
        reason = Code.LOOKING_FOR_FLOCK()
        if len(flock) and accounts.missing:
            reason = Code.LOOKING_FOR_MORE(missing=accounts.missing)
        elif len(flock):
            reason = Code.CHECKING_FOR_STRAYS()
        return Plan(t, velocity, place, State.SEARCHING, reason, place)

    def _new_search(self, position: Array) -> Search:
        site, task, robot = self.context.paths.passable, self.task, self.context.robot
        if site.boundary:
            extent = site.boundary.outline
        else:
            home = np.array(task.centre) if isinstance(task, Goal) else position
            half = _OPEN_GROUND + distance(position, home)
            extent = np.array([home - half, home + half])
        done = task.region if isinstance(task, Move) else None
        done = Region(task.outline) if isinstance(task, Pen) else done
        config = self.context.config.search
        return Search(site, extent, position, robot.fence_margin, robot.sensor_range, done, config)
