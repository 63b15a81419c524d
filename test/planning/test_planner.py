import numpy as np
import pytest

from shepherd_ros.core.geometry import norm, to_points
from shepherd_ros.core.paddock import Obstacle, Site
from shepherd_ros.core.tasks import Drive, Pen, Shed
from shepherd_ros.core.values import Tracks
from shepherd_ros.planning.approach import Approach
from shepherd_ros.planning.cuts import best_cut
from shepherd_ros.planning.pressure import PROBE_SPEED, Pressure
from shepherd_ros.planning.route import Route
from shepherd_ros.planning.tactic import Situation
from shepherd_ros.planning.team import Team

CUP = Obstacle(
    outline=((20, -15), (40, -15), (40, -12), (23, -12), (23, 12), (40, 12), (40, 15), (20, 15))
)
EAST = np.array([1.0, 0.0])


def follow(route, site, task, start):
    place = np.array(start, dtype=float)
    for _ in range(600):
        local = complex(route.local(place[None])[0])
        ahead = to_points(route.origin + local + 0.3 * route.way(local))
        assert not site.limits.between(place, ahead)
        if task.holds((place := ahead)[None])[0]:
            return True
    return False


def test_the_route_leads_out_of_a_concave_hedge():
    site, task = Site(None, [CUP]), Drive(centre=(0, 0), radius=3)
    assert follow(Route(site, task, berth=5), site, task, (26, 1))


def test_the_route_from_behind_a_pen_goes_in_by_the_mouth():
    pen = Pen(centre=(0.3, 0.2), size=(10, 10), mouth=3, facing=0.7)
    site = Site(None, (), pen.walls)
    assert follow(Route(site, pen, berth=5), site, pen, pen.in_front(-10.4))


def walk(approach, start, spot, animals):
    path = [np.array(start, dtype=float)]
    for tick in range(600):
        step = approach.waypoint(tick / 5, path[-1], np.array(spot), animals, 15.0) - path[-1]
        path.append(path[-1] + step * min(1, 0.3 / max(norm(step), 1e-9)))
    assert norm(path[-1] - spot) < 0.1
    return np.array(path)


def test_the_approach_goes_round_the_flight_zone():
    flock = np.random.default_rng(0).normal(0, 2, (20, 2))
    path = walk(Approach(Site(), 1.0, 1.6), (-40, 0), (22.0, 0), flock)
    assert norm(path[:, None] - flock).min() > 11


def test_the_approach_shuns_a_gap_too_narrow_for_the_robot():
    blocks = [
        Obstacle(outline=((0, s * 0.6), (3, s * 0.6), (3, s * 30), (0, s * 30))) for s in (1, -1)
    ]
    path = walk(Approach(Site(None, blocks), 1.0, 1.6), (-10, 0), (10.0, 0), np.empty((0, 2)))
    assert np.abs(path[:, 1]).max() > 30


def pressed(speed, heading=np.nan, pressure=None):
    """The phase, and the speed allowed straight at animals 8 m to the east."""
    pressure, places = pressure or Pressure(2.0), np.array([(8.0, -1), (8, 0), (8, 1)])
    flock = Tracks(places, np.tile(speed * EAST, (3, 1)), np.full(3, heading), *np.zeros((2, 3)))
    pressure.update(1.0, Situation(0, np.zeros(2), flock, None, None), flight_distance=15.0)
    return pressure.phase, round(pressure.restrain(1.6 * EAST)[0], 2)


def test_pressure_waits_for_them_to_face_the_right_way_and_eases_when_they_run():
    assert pressed(0.0) == pressed(0.0, heading=np.pi) == ("aligning", PROBE_SPEED)
    assert pressed(0.0, heading=0.0) == pressed(0.8) == ("pressing", 1.6)
    assert pressed(2.5, pressure=(pressure := Pressure(2.0))) == ("easing", 0)
    assert pressure.respect > 8


def test_a_teammate_that_stands_still_loses_its_claim():
    team = Team()
    for t in range(30):
        at_work = team.at_work(t, np.array([(0.1 * (t % 2), 0), (50.0 + t, 0)]))
    assert at_work.tolist() == [[79, 0]]


def test_the_cut_is_the_widest_lane_with_the_right_number_beside_it():
    cut = best_cut(np.array([(0.0, 0), (0, 1), (0, 2), (6, 0), (6, 2)]), Shed(count=3))
    assert (cut.gap, cut.shed.sum(), cut.place[0]) == pytest.approx((6, 3, 3))
