import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shepherd_ros.control.controller import Controller
from shepherd_ros.control.gate import SafetyGate
from shepherd_ros.core.geometry import direction, norm
from shepherd_ros.core.loading import load_scenario
from shepherd_ros.core.values import Command, Plan, Pose, Scene, Tracks
from shepherd_ros.sim.robot import SimulatedRobot

AHEAD, HERE = Command(10.0, forward=1.0), Pose(10.0, 70.0, 50.0)
GATEWAY = load_scenario("gateway")


def tracks(*positions):
    points, count = np.array(positions, dtype=float).reshape(-1, 2), len(positions)
    return Tracks(points, np.zeros_like(points), np.zeros(count), np.arange(count), np.zeros(count))


EMPTY = Scene(10.0, tracks())


def started(mission):
    gate = SafetyGate(mission)
    gate.start()
    return gate


@pytest.mark.parametrize(
    ("inputs", "reason"),
    [
        ((None, HERE, EMPTY), "no plan yet"),
        ((AHEAD._replace(t=9.0), HERE, EMPTY), "no plan for 1.0 s"),
        ((AHEAD, HERE._replace(t=9.0), EMPTY), "no odometry for 1.0 s"),
        ((AHEAD, HERE, Scene(9.0, tracks())), "no perception for 1.0 s"),
        ((AHEAD, HERE._replace(t=1e9), EMPTY), "clocks"),
        ((AHEAD._replace(turn=math.nan), HERE, EMPTY), "command is not finite"),
        ((AHEAD, HERE._replace(yaw=math.inf), EMPTY), "odometry is not finite"),
        ((AHEAD, HERE, Scene(10.0, tracks((math.nan, 0)))), "perception is not finite"),
        ((AHEAD, HERE._replace(x=-3), EMPTY), "outside the paddock"),
    ],
)
def test_in_doubt_it_stops_and_says_why(mission, inputs, reason):
    gate = started(mission())
    assert gate.step(10.0, AHEAD, HERE, EMPTY) == (AHEAD, "")
    verdict = gate.step(10.0, *inputs)
    assert verdict.command == Command(10.0)
    assert reason in verdict.reason


def test_the_estop_latches_and_clearing_it_never_resumes(mission):
    gate = SafetyGate(mission())
    moves = []
    for action in (gate.pause, gate.start, gate.estop, gate.start, gate.clear_estop, gate.start):
        action()
        moves.append(bool(gate.step(10.0, AHEAD, HERE, EMPTY).command.forward))
    assert moves == [False, True, False, False, False, True]


@given(st.tuples(*[st.floats()] * 4), st.tuples(*[st.floats()] * 9), st.booleans())
def test_nothing_gets_a_bad_command_through(command, pose, sane_pose):
    gate = started(GATEWAY.mission(GATEWAY.robots[0]))
    pose = Pose(10.0, 1.0, 1.0, yaw=2.0) if sane_pose else Pose(10.0, *pose)
    _, forward, left, up, turn = gate.step(10.0, Command(10.0, *command), pose, EMPTY).command
    assert forward >= -0.8001 and math.hypot(forward, left) <= 1.6001
    assert abs(left) <= 0.6001 and abs(turn) <= 1.5 and up == 0


@given(st.integers(0, 10_000))
def test_a_reckless_driver_never_reaches_a_fence_an_animal_or_a_robot(seed):
    rng = np.random.default_rng(seed)
    robot = SimulatedRobot(GATEWAY.robots[0], GATEWAY.site.solid)
    robot.pose = Pose(0.0, 66.0, rng.choice([4.0, 34.0]), yaw=rng.uniform(-3, 3))
    animal, teammate = (robot.pose.position - 5 * direction(rng.uniform(-1, 1)) for _ in range(2))
    gate = started(GATEWAY.mission(GATEWAY.robots[0]))
    for tick in range(150):
        if tick % 15 == 0:
            wanted = 9.0, rng.uniform(-1, 1), 0.0, rng.uniform(-2, 2)
        t, place = robot.pose.t, robot.pose.position
        scene = Scene(t, tracks(animal), tracks(teammate))
        robot.command(gate.step(t, Command(t, *wanted), robot.pose, scene).command)
        robot.step((tick + 1) / 10)
        assert GATEWAY.site.limits.clearance(place[None])[0] >= 0.6
        assert norm(place - animal) >= 1.5 and norm(place - teammate) >= 2.0


@pytest.mark.parametrize("name", ["demo", "drone"])
def test_the_controller_follows_a_map_velocity_from_any_yaw(name):
    scenario = load_scenario(name, ["robots.0.yaw=2.5"])
    robot = SimulatedRobot(scenario.robots[0], scenario.site.solid)
    robot.pose = robot.pose._replace(z=robot.pose.z / 2)
    controller = Controller(robot.profile)
    for tick in range(120):
        focus = robot.pose.position + np.array([0, 10])
        robot.command(controller.step(robot.pose, Plan(0.0, np.array([1.5, 0.0]), focus)))
        robot.step((tick + 1) / 10)
    assert (robot.pose.vx, robot.pose.vy) == pytest.approx((1.5, 0), abs=0.02)
    # A quadcopter holds its height and watches the flock; a quadruped looks where it runs.
    assert (robot.pose.z, robot.pose.yaw) == pytest.approx(
        (8, math.pi / 2) if robot.profile.flies else (0, 0), abs=0.05
    )
