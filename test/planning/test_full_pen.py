"""A robot keeps out of a pen whose animals have no room to give way to it."""

import numpy as np
import pytest

from shepherd_ros.core.geometry import NO_POINTS
from shepherd_ros.core.paddock import Site
from shepherd_ros.core.reasons import Code
from shepherd_ros.core.tasks import Pen
from shepherd_ros.core.values import Tracks
from shepherd_ros.planning.context import PlannerContext, RobotLimits, Situation
from shepherd_ros.planning.tasks.full_pen import keep_out
from shepherd_ros.scenario.loading import load_scenario
from shepherd_ros.sim.lockstep import Lockstep

PEN = Pen(centre=(0, 0), size=(10, 10), mouth=4)
MIDDLE = np.zeros((1, 2))


def context_of(**robot):
    return PlannerContext.of(Site(fences=PEN.walls), RobotLimits(1.6, **robot))


def step(context, penned, position=(20, 0)):
    animals = Tracks.standing(np.random.default_rng(0).uniform(-4.5, 4.5, (penned, 2)))
    loose = np.zeros(penned, bool)
    return keep_out(
        context, PEN, Situation(0.0, np.array(position, float), animals, loose, NO_POINTS)
    )


@pytest.mark.parametrize("height", [0.0, 6.0])
def test_a_pen_is_closed_from_when_it_is_full_until_it_has_clearly_emptied(height):
    context, is_open = context_of(height=height), []
    for penned in (50, 51, 45, 39, 45):
        assert step(context, penned) is None
        is_open.append(context.paths.site.has_room(MIDDLE, 0.9)[0])
        assert context.paths.passable.limits.between(PEN.in_front(5), MIDDLE[0]) != is_open[-1]
    assert is_open == [True, False, False, True, True]


def test_a_robot_that_is_inside_when_it_fills_leaves_by_the_mouth():
    context = context_of()
    for east in (2.0, 5.5):
        plan = step(context, 80, (east, 0))
        assert plan.reason.code is Code.LEAVING_FULL_PEN
        assert plan.velocity == pytest.approx([1.6, 0])
    assert step(context, 80, (6.0, 0)) is None
    assert step(context, 80, (5.5, 0)) is None and context.paths.closed is PEN


def test_a_watcher_may_stay_over_it():
    context = context_of(height=30.0, role="watch")
    assert step(context, 80, (0, 0)) is None and context.paths.closed is None


@pytest.mark.parametrize("seed", [1, 2])
def test_strays_along_the_wall_are_fetched_from_outside(seed):
    robots = "robots=[{name: drone, profile: quadcopter, start: [40, 50]}]"
    settings = ["pen.size=[12, 12]", "pen.mouth=5", "flock.count=123", "time_limit=300", robots]
    scenario = load_scenario("pen400", [*settings, f"seed={seed}"])
    run, track = Lockstep(scenario), []
    penned = np.random.default_rng(seed).uniform(-5.5, 5.5, (120, 2)) + scenario.pen.centre
    run.world.herd.positions[:] = [*penned, (22, 57), (22, 57.7), (22.3, 58.4)]
    result = run.run(lambda _: track.append(run.world.poses[0].position))
    assert not scenario.pen.holds(np.array(track)).any()
    assert result["success"]
