import numpy as np
import pytest

from shepherd_ros.core.geometry import norm, to_points
from shepherd_ros.core.paddock import Obstacle, Site
from shepherd_ros.core.planner_config import AlignThenPressConfig, PenConfig
from shepherd_ros.core.tasks import Drive, Pen
from shepherd_ros.core.values import Tracks
from shepherd_ros.planning.align_then_press import AlignThenPress, Phase
from shepherd_ros.planning.context import PlannerContext, RobotLimits, Situation
from shepherd_ros.planning.navigation.cost_to_go import CostToGo
from shepherd_ros.planning.navigation.driving_position import driving_position
from shepherd_ros.planning.navigation.path_planner import PathPlanner
from shepherd_ros.planning.tasks.pen import LotByLot, MainBodyFirst
from shepherd_ros.planning.teammates import Teammates

CUP = Obstacle(
    outline=((20, -15), (40, -15), (40, -12), (23, -12), (23, 12), (40, 12), (40, 15), (20, 15))
)
PRESSURE = AlignThenPressConfig()
EAST = np.array([1.0, 0.0])


def follow(cost_to_go, site, task, start):
    place = np.array(start, dtype=float)
    for _ in range(600):
        local = complex(cost_to_go.local(place[None])[0])
        ahead = to_points(cost_to_go.origin + local + 0.3 * cost_to_go.way(local))
        assert not site.limits.between(place, ahead)
        if task.holds((place := ahead)[None])[0]:
            return True
    return False


def test_the_cost_to_go_leads_out_of_a_concave_hedge():
    site, task = Site(None, [CUP]), Drive(centre=(0, 0), radius=3)
    assert follow(CostToGo(site, task), site, task, (26, 1))


def test_the_cost_to_go_from_behind_a_pen_goes_in_by_the_mouth():
    pen = Pen(centre=(0.3, 0.2), size=(10, 10), mouth=3, facing=0.7)
    site = Site(None, (), pen.walls)
    assert follow(CostToGo(site, pen), site, pen, pen.in_front(-10.4))


def walk(approach, start, spot, animals, zone=15.0):
    path = [np.array(start, dtype=float)]
    for tick in range(600):
        step = approach.waypoint(tick / 5, path[-1], np.array(spot), animals, zone) - path[-1]
        path.append(path[-1] + step * min(1, 0.3 / max(norm(step), 1e-9)))
    assert norm(path[-1] - spot) < 0.1
    return np.array(path)


def test_the_approach_goes_round_the_flight_zone():
    flock = np.random.default_rng(0).normal(0, 2, (20, 2))
    path = walk(PathPlanner(Site(), 1.0, 1.6), (-40, 0), (22.0, 0), flock)
    assert norm(path[:, None] - flock).min() > 11


# Each length puts the corner elsewhere on the grid.
@pytest.mark.parametrize("end", range(20, 40, 2))
def test_the_approach_shuns_a_gap_too_narrow_for_the_robot(end):
    blocks = [
        Obstacle(outline=((0, s * 0.6), (3, s * 0.6), (3, s * end), (0, s * end))) for s in (1, -1)
    ]
    path = walk(PathPlanner(Site(None, blocks), 1.0, 1.6), (-10, 0), (10.0, 0), np.empty((0, 2)))
    assert np.abs(path[:, 1]).max() > end


@pytest.mark.parametrize(("zone", "y", "strays_y"), [(29.0, 36, 37.0), (30.0, 35, 35.5)])
def test_the_approach_does_not_pace_between_two_ways_round_a_pen(zone, y, strays_y):
    pen = Pen(centre=(22, 50), size=(12, 12), mouth=4, facing=0)
    site = Site([(0, 0), (150, 0), (150, 100), (0, 100)], (), pen.walls)
    strays = np.array([(10, strays_y), (11, strays_y)])
    path = walk(PathPlanner(site, 1.0, 1.6), (28, 59), (7.0, y), strays, zone)
    assert norm(np.diff(path, axis=0)).sum() < 90


def pressed(speed, heading=np.nan, pressure=None):
    """The phase, and the speed allowed straight at animals 8 m to the east."""
    pressure, places = (
        pressure or AlignThenPress(PRESSURE, 2.0),
        np.array([(8.0, -1), (8, 0), (8, 1)]),
    )
    flock = Tracks(places, np.tile(speed * EAST, (3, 1)), np.full(3, heading), *np.zeros((2, 3)))
    pressure.update(1.0, Situation(0, np.zeros(2), flock, None, None), flight_distance=15.0)
    return pressure.phase, round(pressure.restrain(1.6 * EAST)[0], 2)


def test_pressure_waits_for_them_to_face_the_right_way_and_eases_when_they_run():
    assert pressed(0.0) == pressed(0.0, heading=np.pi) == (Phase.ALIGNING, PRESSURE.probe_speed)
    assert pressed(0.0, heading=0.0) == pressed(0.8) == (Phase.PRESSING, 1.6)
    assert pressed(2.5, pressure=(pressure := AlignThenPress(PRESSURE, 2.0))) == (
        Phase.EASING_OFF,
        0,
    )
    assert pressure.keep_off > 8


def test_a_teammate_that_stands_still_loses_its_claim():
    team = Teammates(idle_after=20)
    for t in range(30):
        at_work = team.at_work(t, np.array([(0.1 * (t % 2), 0), (50.0 + t, 0)]))
    assert at_work.tolist() == [[79, 0]]


def test_a_stray_on_a_fence_is_kept_going_from_the_side_that_the_robot_is_on():
    site = Site(((0, 0), (200, 0), (200, 100), (0, 100)))
    context = PlannerContext.of(site, RobotLimits(1.6))
    stray, push, robot = np.array([100.0, 1]), np.array([0.7, 0.7]), np.array([115.0, 1])
    assert driving_position(context, robot, stray, push, stray[None], 12.0, loyalty=1.5)[0] > 100
    assert driving_position(context, robot, stray, push, stray[None], 12.0, loyalty=0.45)[0] < 100


def test_it_does_not_make_for_a_place_beside_a_person():
    context = PlannerContext.of(Site(), RobotLimits(1.6, person_berth=8.0), 1)
    flock, person = np.zeros((1, 2)), np.array([[-12.0, 1]])
    spot = driving_position(context, -30 * EAST, flock[0], EAST, flock, 12.0, 0.0, person)
    assert np.hypot(*(spot - person[0])) > 8 and spot[0] < -6


def test_a_flock_that_has_split_at_the_pen_is_penned_lot_by_lot_once_none_go_in():
    lot_by_lot = LotByLot(Pen(centre=(0, 0), size=(12, 12), mouth=4, facing=0), PenConfig())
    halves = Tracks.standing(np.array([(10.0, 0), (11, 1), (14, 15), (15, 16)]))
    early, stalled, later = (
        lot_by_lot.wanted(Situation(t, None, halves, np.ones(4, bool), None)) for t in (0, 61, 125)
    )
    assert early is None and later is None and stalled.tolist() == [True, True, False, False]


def test_a_stray_behind_the_pen_waits_until_the_main_body_is_in():
    main_body_first = MainBodyFirst(
        Pen(centre=(0, 0), size=(12, 12), mouth=4, facing=0), PenConfig()
    )

    def stray_wanted(t, flock_at):
        places = np.vstack([np.tile(flock_at, (19, 1)), (-12.0, 0)])
        situation = Situation(t, None, Tracks.standing(places), places[:, 0] != 0, None)
        return main_body_first.wanted(situation, 20)[-1]

    assert [stray_wanted(t, (x, 0)) for t, x in enumerate((60, 12, 0))] == [True, False, True]
