import numpy as np

from shepherd_ros.core.geometry import norm
from shepherd_ros.core.paddock import Obstacle, Site
from shepherd_ros.core.tasks import Drive, Pen
from shepherd_ros.planning.approach import Approach
from shepherd_ros.planning.pressure import Pressure, Response
from shepherd_ros.planning.route import Route
from shepherd_ros.planning.tactic import Shepherd

CUP = Obstacle(
    outline=((20, -15), (40, -15), (40, -12), (23, -12), (23, 12), (40, 12), (40, 15), (20, 15))
)
EAST = np.array([1.0, 0.0])


def follow(route, site, task, start):
    place = np.array(start, dtype=float)
    for _ in range(600):
        ahead = place + 0.3 * route.look_up(place[None])[1][0]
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
    path = walk(Approach(Site(), 1.0), (-40, 0), (22.0, 0), flock)
    assert norm(path[:, None] - flock).min() > 11


def test_the_approach_shuns_a_gap_too_narrow_for_the_robot():
    blocks = [
        Obstacle(outline=((0, s * 0.6), (3, s * 0.6), (3, s * 30), (0, s * 30))) for s in (1, -1)
    ]
    path = walk(Approach(Site(None, blocks), 1.0), (-10, 0), (10.0, 0), np.empty((0, 2)))
    assert np.abs(path[:, 1]).max() > 30


def test_pressure_waits_for_them_to_face_the_right_way_and_eases_when_they_run():
    def after(speed, alignment):
        pressure = Pressure(Shepherd(max_speed=1.6))
        start = pressure.standoff
        for _ in range(25):
            pressure.update(
                0.2, Response(pressure.standoff, speed * EAST, speed, alignment), EAST, True, 1.0
            )
        return pressure.phase, np.sign(round(pressure.standoff - start))

    assert after(-0.4, -0.9) == ("aligning", 0)
    assert after(0.4, 0.9) == ("pressing", -1)
    assert after(2.5, 0.9) == ("easing", 1)
