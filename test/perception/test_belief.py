"""Rocks, false detections and the count, from detections alone."""

from itertools import pairwise

import numpy as np
import pytest

from shepherd_ros.benchmarks.fixtures.mess import _showing
from shepherd_ros.core.geometry import Region, Walls, directions, norm
from shepherd_ros.core.tasks import Pen
from shepherd_ros.core.values import Detections, Kind
from shepherd_ros.perception.tracking.belief import Belief
from shepherd_ros.perception.tracking.lot import Lot, Sample
from shepherd_ros.perception.tracking.shadows import Shadows

FAR = np.array([-40.0, 0])
FLOCK = 1.5 * np.mgrid[:4, :3].reshape(2, -1).T.astype(float)
NONE = np.empty((0, 2))


class Watcher:
    def __init__(self, pen=None):
        self.belief, self.t = Belief(pen.walls if pen else Walls(), 2.0, pen), 0.0
        self._rng = np.random.default_rng(0)

    def watch(self, seconds, places, robot=FAR, view=None, cover=None):
        """`places` may be a function of the seconds since this call."""
        for tick in range(round(5 * seconds)):
            self.t += 0.2
            points = np.reshape(places(tick / 5) if callable(places) else places, (-1, 2))
            points = points + self._rng.normal(0, 0.1, points.shape)
            kinds, errors = np.full(len(points), Kind.ANIMAL), np.full(len(points), 0.2)
            self.belief.update(robot, Detections(self.t, points, kinds, errors, view))
            if cover:
                blind = Region([(0, 0)] * 3)
                self.belief.update(
                    robot, Detections(self.t, NONE, kinds[:0], errors[:0], blind, cover=cover)
                )
            scene = self.belief.scene(self.t)
        return scene


def walking(t, speed=1.0):
    return np.add(FLOCK, (speed * t, 0))


def test_what_stands_alone_for_long_is_doubted_and_is_believed_again_when_it_grazes_off():
    watcher = Watcher()
    assert len(watcher.watch(5, [(0, 0)]).animals) == 1
    scene = watcher.watch(50, [(0, 0)])
    assert (len(scene.animals), len(scene.suspects), scene.count.estimate) == (0, 1, 0)
    scene = watcher.watch(15, lambda t: [(0.15 * t, 0)])
    assert (len(scene.animals), len(scene.suspects), scene.count.estimate) == (1, 0, 1)


def test_a_rock_in_the_flock_is_left_out_of_the_count_when_they_go_on_without_it():
    watcher, rock = Watcher(), [(2.2, 5.0)]
    assert watcher.watch(10, np.vstack([FLOCK, rock])).count.estimate == 13
    scene = watcher.watch(25, lambda t: np.vstack([walking(t), rock]))
    assert (len(scene.animals), scene.count.estimate) == (12, 12)
    assert scene.suspects.positions == pytest.approx(np.array(rock), abs=0.3)


def test_a_flock_that_walks_over_a_known_rock_does_not_carry_it_off():
    watcher, rock = Watcher(), [(25.0, 0.7)]
    known = watcher.watch(50, np.vstack([FLOCK, rock])).suspects.ids
    scene = watcher.watch(45, lambda t: np.vstack([walking(t), rock]))
    assert scene.suspects.ids.tolist() == known.tolist() and len(scene.animals) == 12


def test_a_rock_is_tested_once_and_is_remembered_out_of_sight():
    watcher, elsewhere = Watcher(), Region(directions(np.arange(6)) * 5 + FAR)
    assert watcher.watch(8, [(0, 0)], robot=np.array([2.4, 0])).suspects.tested.tolist() == [True]
    watcher.watch(100, [], view=elsewhere)
    scene = watcher.watch(1, [(0, 0)])
    assert scene.suspects.tested.tolist() == [True] and not len(scene.animals)


@pytest.mark.parametrize(("share", "animals", "obstacles"), [(0.0, 0, 1), (0.6, 1, 0)])
def test_a_camera_tells_a_rock_from_a_sheep_that_is_lying_down(share, animals, obstacles):
    scene = Watcher().watch(60, [(0, 0)], cover=lambda places: np.full(len(places), share))
    assert (len(scene.animals), len(scene.obstacles), len(scene.suspects)) == (
        animals,
        obstacles,
        0,
    )


def test_a_camera_that_misses_walking_animals_rules_nothing_out():
    blank = lambda places: np.zeros(len(places))  # noqa: E731
    scene = Watcher().watch(20, lambda t: np.vstack([walking(t), (0, 40)]), cover=blank)
    assert not len(scene.obstacles) and len(scene.animals) + len(scene.suspects) == 13


def test_false_detections_are_not_worked_or_counted():
    watcher, rng = Watcher(), np.random.default_rng(1)
    watcher.watch(2, lambda t: np.vstack([FLOCK, rng.uniform(-30, 30, 2)]))
    for _ in range(100):
        scene = watcher.watch(0.2, np.vstack([FLOCK, rng.uniform(-30, 30, 2)]))
        assert (norm(scene.animals.positions - FLOCK.mean(axis=0)) < 5).all()
    assert scene.count == (12, 12, 12)


def test_what_went_into_a_pen_stays_counted_and_one_that_slipped_out_is_not_counted_twice():
    pen = Pen(centre=(22, 1.5), size=(10, 10), mouth=8, facing=np.pi)
    watcher, outside = Watcher(pen), Region([(-50, -50), (16, -50), (16, 50), (-50, 50)])
    watcher.watch(10, FLOCK)
    watcher.watch(20, walking)
    assert watcher.watch(200, [], view=outside).count == (12, 12, 12)
    assert watcher.watch(20, lambda t: [(-0.3 * t, 0)], view=outside).count == (12, 12, 13)


def test_a_stray_that_vanishes_beside_the_pen_is_not_taken_to_be_in_it():
    watcher = Watcher(Pen(centre=(2, 1.5), size=(10, 10), mouth=4, facing=0))
    route = [(4.5, 3), (9, 1.5), (9, 8), (0, 8)]
    watcher.watch(10, FLOCK)
    for start, end in pairwise(np.array(route)):
        watcher.watch(8, lambda t, a=start, b=end: np.vstack([FLOCK[:-1], a + (b - a) * t / 8]))
    assert watcher.watch(4, FLOCK[:-1]).lost == 1


def test_one_that_turns_up_near_a_pen_that_is_being_watched_may_have_come_out_of_it():
    watcher = Watcher(Pen(centre=(2, 1.5), size=(10, 10), mouth=4, facing=0))
    watcher.watch(10, FLOCK)
    scene = watcher.watch(6, lambda t: np.vstack([FLOCK[:-1], (20 + t, 0)]))
    assert scene.count == (12, 12, 13)


def test_a_stray_that_vanishes_is_missed_and_is_not_new_when_it_turns_up():
    watcher = Watcher()
    watcher.watch(10, FLOCK)
    watcher.watch(15, lambda t: np.vstack([FLOCK[1:], (-t, 0)]))
    assert watcher.watch(10, FLOCK[1:]).count == (11, 11, 12)
    assert watcher.watch(10, np.vstack([FLOCK[1:], (0, 60)])).count == (12, 12, 12)


@pytest.mark.parametrize("hiding", [False, True])
def test_it_learns_whether_the_animals_hide_each_other(hiding):
    shadows, rng, robot = Shadows(), np.random.default_rng(0), np.array([-12.0, 0])
    for t in range(30):
        mob = rng.uniform(-3, 3, (30, 2))
        view = shadows.view(t, robot, mob[_showing(robot, mob)] if hiding else mob, None)
    assert (view is not None) == hiding
    assert not hiding or view.contains(np.array([(-6.0, 0), (20, 0)])).tolist() == [True, False]


@pytest.mark.parametrize(("looks", "count"), [(-1.0, (13, 12, 14)), (0.0, (12, 12, 12))])
def test_one_that_is_found_lying_after_the_count_is_added_but_one_that_stands_is_not(looks, count):
    watcher, places = Watcher(), np.vstack([FLOCK[3:], (6.5, 1.5)])  # three of them have gone
    assert watcher.watch(60, FLOCK).count == (12, 12, 12)
    watcher.watch(3, FLOCK[3:])
    kinds, errors, low = np.full(10, Kind.ANIMAL), np.full(10, 0.2), np.arange(10) == 9
    for t in 63 + 0.2 * np.arange(1, 16):
        seen = Detections(t, places, kinds, errors, looks=looks * low, from_lidar=True)
        watcher.belief.update(FAR, seen)
        scene = watcher.belief.scene(t)
    assert scene.count == count


def test_a_thing_that_was_pinned_from_right_above_is_dropped_when_it_is_seen_to_have_gone():
    watcher, above = Watcher(), np.array([1.0, 0])
    view = Region([(-30, -30), (30, -30), (30, 30), (-30, 30)])
    assert len(watcher.watch(20, [(0, 0)], above, view).suspects) == 1
    scene = watcher.watch(4, NONE, 10 * above, view)
    assert not len(scene.suspects) and not len(scene.animals)


def test_a_good_count_is_not_replaced_as_the_view_gets_worse():
    lot = Lot()
    for sample in 20 * [Sample(100, 0, 0, 0, 0)] + 30 * [Sample(96, 60, 30, 5, 80)]:
        lot.add(sample)
    assert lot.best > 99 and lot.unseen < 5


def whole(*counts):
    return [Sample(count, 0, 0, 0, 12) for count in counts]


@pytest.mark.parametrize("glimpse", [[], 4 * [Sample(105, 30, 20, 0, 0)]])
def test_a_packed_mob_in_plain_view_is_counted_by_its_fullest_views(glimpse):
    lot, half_seen = Lot(), Sample(70, 20, 30, 30, 12)
    for sample in [*glimpse, *8 * [*whole(100, 99, 97, 100, 99, 98), half_seen], *whole(101)]:
        lot.add(sample)
    assert lot.best == 100 and 0.25 < lot.variance < 1.5


def test_a_whole_view_does_not_forget_that_one_was_lost():
    lot = Lot()
    for sample in whole(*20 * [100]):
        lot.add(sample)
    lot.lost += 1
    lot.restart()
    for sample in whole(*100 * [99]):
        lot.add(sample)
    assert (lot.best, lot.lost) == (100, 1)


def test_a_flock_that_stood_its_ground_and_then_walked_is_no_reason_to_doubt_a_stray():
    watcher = Watcher()
    watcher.watch(10, FLOCK, robot=np.array([2.2, 1.5]))
    watcher.watch(20, lambda t: walking(t, 0.3))
    scene = watcher.watch(1, np.vstack([walking(20, 0.3), (50, 0)]))
    assert (scene.animals.positions[:, 0] > 40).sum() == 1
