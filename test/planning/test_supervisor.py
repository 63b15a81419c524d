import ast
import math
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from shepherd_ros.core.geometry import directions
from shepherd_ros.core.mission import Welfare
from shepherd_ros.core.paddock import Site
from shepherd_ros.core.reasons import Code, State
from shepherd_ros.core.tasks import Drive
from shepherd_ros.core.values import Plan, Pose, Scene, Tracks
from shepherd_ros.planning.context import PlannerContext, RobotLimits
from shepherd_ros.planning.supervisor import Supervisor
from shepherd_ros.planning.tactics.collect_and_drive import CollectAndDrive
from shepherd_ros.planning.tasks.executor import TaskExecutor
from shepherd_ros.planning.welfare import WelfareMonitor, share_running
from shepherd_ros.scenario.loading import load_scenario
from shepherd_ros.sim.lockstep import Lockstep


def lockstep(*settings):
    return Lockstep(
        load_scenario("trial", ["robots.0.profile=spot", "sensors=positions", *settings])
    )


def watch(run, seconds, each_step=lambda: None):
    """What it was doing at each step."""
    said = []
    while run.world.t < seconds and not run.referee.finished:
        run.step()
        each_step()
        said.append(run.pipelines[0].doing.words)
    assert not run.referee.violations
    return said


def gap(run):
    return np.linalg.norm(run.world.herd.positions - run.world.poses[0].position, axis=1)


@pytest.mark.parametrize(
    ("limit", "why"),
    [("drive_time: 20", "been driven for 20 s"), ("drive_distance: 10", "been driven 10 m")],
)
def test_the_animals_are_rested_and_then_worked_again(limit, why):
    run, gaps = lockstep(f"welfare={{{limit}, rest: 30}}"), []
    said = watch(run, 600, lambda: gaps.append(gap(run).min()))
    first = next(step for step, text in enumerate(said) if "resting" in text)
    assert why in said[first] and all("resting" in text for text in said[first : first + 290])
    assert gaps[first + 250] > gaps[first] and run.referee.success


def test_running_is_limited_too():
    run = lockstep("welfare={running_time: 2}", "events=[{at: 15, shock: 6}]")
    assert "they have run for 2 s" in watch(run, 30)[-1]


def test_an_animal_that_will_not_move_is_reported_and_left_and_the_rest_are_penned():
    run, gaps = lockstep(), []
    herd = run.world.herd
    place = herd.positions[0].copy()

    def lame():
        herd.positions[0], herd.velocities[0] = place, 0.0
        gaps.append(gap(run)[0])

    said = watch(run, 300, lame)
    first = next(step for step, text in enumerate(said) if "1 that will not move" in text)
    assert math.dist(ast.literal_eval(re.search(r"at (\(.*?\))", said[first])[1]), place) < 1
    assert min(gaps[first + 150 :]) > 4 and run.referee.penned == 11
    assert said[-1].startswith("holding 11")


@pytest.mark.parametrize(("charge", "why"), [(0.2, "is at 20%"), (None, "does not report")])
def test_it_comes_home_on_a_low_battery(charge, why):
    run = lockstep()
    watch(run, 20)
    run.pipelines[0].supervisor.battery.hear(charge)
    run.pipelines[0].supervisor.battery.hear(charge and charge + 0.1)
    assert watch(run, 70)[-1] == f"home: its battery {why}"
    assert math.dist(run.world.poses[0][1:3], (78, 22)) < 1.5


@pytest.mark.parametrize(("profile", "row"), [("spot", range(-2, 3)), ("twist", [0])])
def test_it_goes_round_what_is_not_on_the_map(profile, row):
    posts = ", ".join(f"{{at: [{72 + 2 * i}, {25 + 2.5 * i}], radius: 0.5}}" for i in row)
    run = lockstep(f"robots.0.profile={profile}", "sensors=rendered", f"clutter=[{posts}]")
    said = watch(run, 400)
    assert any("obstacle" in text for text in said) and run.referee.success


def test_it_waits_while_a_person_walks_by():
    run = lockstep("seed=1", "people=[{at: [72, 14], walks_to: [72, 68]}]")
    assert any("stopped: a person" in text for text in watch(run, 200)) and run.referee.success


@pytest.mark.parametrize(
    ("spacing", "together", "rested"), [(0.5, False, False), (0.5, True, True), (3, False, True)]
)
def test_tracks_that_jump_about_in_a_packed_mob_are_not_running(spacing, together, rested):
    places = spacing * np.mgrid[:20, :20].reshape(2, -1).T.astype(float)
    rng = np.random.default_rng(0)
    ways = directions(np.zeros(400) if together else rng.uniform(0, math.tau, 400))
    fast = np.ones(400) if together else rng.random(400) < 0.1
    animals = replace(Tracks.standing(places), velocities=3 * ways * fast[:, None])
    rest = WelfareMonitor(Welfare())
    rest.update(1000, animals, working=True)
    assert bool(rest.reason) == rested == (share_running(animals) > 0.05)


def test_the_users_running_time_is_the_only_limit_on_running():
    monitor = WelfareMonitor(Welfare(running_time=100))
    running = replace(Tracks.standing(np.zeros((1, 2))), velocities=np.array([(3.0, 0)]))
    reasons = [monitor.update(1.0, running, True) or monitor.reason for _ in range(100)]
    assert not any(reasons[:99]) and reasons[99].code is Code.RESTING_AFTER_RUNNING


@pytest.mark.parametrize(
    ("wanted", "coming", "allowed"),
    [((0, 0), 1.0, (0, 0)), ((1, 1), 1.0, (0, 1)), ((1, 1), 2.0, (0, 0)), ((-1, 0), 0.0, (-1, 0))],
)
def test_it_slides_past_an_animal_never_backs_off_and_stands_for_a_charge(wanted, coming, allowed):
    plan = Plan(0.0, np.array(wanted, float), None, State.DRIVING, Code.DRIVING(count=1))
    tactic = SimpleNamespace(step=lambda situation: plan)
    context = PlannerContext.of(Site(), RobotLimits(1.6))
    executor = TaskExecutor(context, Drive(centre=(90, 0), radius=5), lambda *_: tactic)
    animal = replace(Tracks.standing(np.array([(2.2, 0)])), velocities=np.array([(-coming, 0)]))
    velocity = Supervisor(executor, Welfare()).step(Pose(0, 0, 0), Scene(0, animal)).velocity
    assert velocity == pytest.approx(allowed, abs=1e-6)


def test_it_finds_its_way_round_two_people_who_stand_too_close_to_pass_between():
    robot, position = RobotLimits(1.6, person_berth=8.2), np.array([-60.0, 0.5])
    task = Drive(centre=(80, 0), radius=5)
    planner = TaskExecutor(PlannerContext.of(Site(), robot, 5), task, CollectAndDrive)
    supervisor, flock = Supervisor(planner, Welfare()), Tracks.standing(directions(np.arange(5.0)))
    pair = Tracks.standing(np.array([(-35.0, 8), (-35, -8)]))
    for t in np.arange(0, 70, 0.2):
        plan = supervisor.step(Pose(t, *position), Scene(t, flock, bystanders=pair))
        position = position + 0.2 * plan.velocity
        assert np.linalg.norm(pair.positions - position, axis=1).min() > 8
    assert position[0] > -25


@pytest.mark.parametrize(("error", "fence_distance"), [(0.14, 0.6), (0.4, 0.6), (0.0, 3.0)])
def test_a_robot_with_no_sidestep_is_not_held_at_a_corner_by_its_gate(error, fence_distance):
    settings = "robots.0.profile=nav2", "robots.0.start=[30, 33]", "flock.count=1"
    run = lockstep(*settings, f"safety.fence_distance={fence_distance}")
    pipeline, world, robot = run.pipelines[0], run.world, run.world.robots[0]
    pipeline.supervisor.base, pipeline.supervisor.word = np.array([10.0, 44]), "that'll do"
    while world.t < 30:
        pose = world.odometry(robot)._replace(error=error)
        robot.command(pipeline.step(pose, world.readings(robot)))
        run.advance()
    assert pipeline.plan.reason.code is Code.BACK_AT_START and not run.referee.violations
