from types import SimpleNamespace

import numpy as np
import pytest

from shepherd_ros.core.geometry import Region, Walls, directions
from shepherd_ros.core.values import Cloud, Pose
from shepherd_ros.perception.perception import Perception
from shepherd_ros.perception.tracking.link import TEAMMATE_MEMORY
from shepherd_ros.perception.tracking.shape import flock_shape
from shepherd_ros.perception.tracking.tracker import ROBOTS, Tracker

WEST = Region([(-50, -50), (5, -50), (5, 50), (-50, 50)])


def show(tracker, t, points, view=None, error=0.2):
    points = np.array(points, dtype=float).reshape(-1, 2)
    tracker.update(t, points, np.full(len(points), error), view)
    return tracker.tracks()


@pytest.mark.parametrize("noise", [0.0, 0.15])
@pytest.mark.parametrize("stride", [1, 2])
def test_the_count_holds_on_real_drives(real_data, noise, stride):
    rng = np.random.default_rng(7)
    for path in sorted((real_data / "real-drives").glob("*.csv")):
        frames = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(3, 4)).reshape(-1, 16, 2)
        tracker, counts = Tracker(), []
        for index in range(0, len(frames), stride):
            seen = rng.permutation(frames[index, :14][rng.random(14) > 0.1])
            counts.append(len(show(tracker, index / 10, seen + rng.normal(0, noise, seen.shape))))
        assert np.mean(np.abs(np.array(counts) - 14) <= 1) >= 0.95, path.name


@pytest.mark.parametrize("count", [20, 900])
def test_a_walking_mob_keeps_its_count_and_gives_its_velocity(count):
    rng = np.random.default_rng(0)
    mob = 1.2 * np.column_stack(np.divmod(np.arange(count), 30))
    tracker = Tracker()
    for tick in range(50):
        seen = rng.permutation(mob + np.array([0.16 * tick, 0]))[: round(0.9 * count)]
        tracks = show(tracker, tick / 5, seen + rng.normal(0, 0.15, seen.shape))
    assert len(tracks) == pytest.approx(count, rel=0.02, abs=1)
    assert tracks.velocities.mean(axis=0) == pytest.approx([0.8, 0], abs=0.1)


def test_teammates_that_dart_to_and_fro_leave_no_phantoms():
    rng = np.random.default_rng(0)
    places, ways = 6.0 * np.column_stack(np.divmod(np.arange(11), 4)), np.zeros((11, 2))
    tracker, counts = Tracker(memory=TEAMMATE_MEMORY, motion=ROBOTS), []
    for tick in range(300):
        wanted = directions(np.arange(11) + np.pi * ((tick + 3 * np.arange(11)) // 15))
        ways += np.clip(4 * wanted - ways, -0.6, 0.6)
        places += ways / 5
        counts.append(len(show(tracker, tick / 5, places + rng.normal(0, 0.15, places.shape))))
    assert set(counts[10:]) == {11}


def test_out_of_sight_is_remembered_and_seen_absent_is_forgotten():
    tracker = Tracker()
    for tick in range(10):
        show(tracker, tick / 5, [(0, 0), (30, 0)])
    for tick in range(10, 600):
        tracks = show(tracker, tick / 5, [], WEST)
    assert tracks.positions.round().tolist() == [[30, 0]]


def test_a_remembered_animal_does_not_coast_through_a_wall():
    tracker = Tracker(Walls([(8, -9, 8, 9, 1.1)]))
    for tick in range(100):
        tracks = show(tracker, tick / 5, [(0.4 * tick, 0)] if tick < 17 else [], WEST)
    assert 6 < tracks.positions[0, 0] < 8


@pytest.mark.parametrize("speed", [1.0, 2.0, 4.0])
@pytest.mark.parametrize("hidden", [False, True])
def test_one_that_pulls_up_at_a_fence_is_never_tracked_beyond_it(speed, hidden):
    # Nothing can be seen there, so such a track would stay, as an animal with no way home.
    tracker = Tracker(Walls([(8, -9, 8, 9, 1.1)]))
    for tick in range(100):
        x = 7.8 + speed * (tick - 20) / 5
        tracks = show(tracker, tick / 5, [] if hidden and tick > 20 else [(min(x, 7.8), 0)], WEST)
        assert len(tracks) == 1 and tracks.positions[0, 0] < 8


def test_a_coarse_sensor_adds_only_what_the_sharp_one_cannot_see():
    tracker = Tracker()
    for tick in range(10):
        show(tracker, tick / 5, [(0, 0)], WEST)
        tracks = show(tracker, tick / 5, [(2, 1), (30, 0)], error=2.0)
    assert tracks.positions.round(1).tolist() == [[0, 0], [30, 0]]


def test_no_scene_is_given_while_one_sensor_is_silent(mission):
    perception = Perception(mission())
    perception.locate(Pose(5.0, 60.0, 50.0))
    perception.read(Cloud(5.0, np.array([[3.0, 0, -0.75]]), np.zeros(1)))
    assert perception.scene() is None
    assert perception.silences(5.1) == ["no camera yet"]


def test_the_flocks_shape():
    positions = np.array([(0, 0), (4, 0), (4, 3), (0, 3), (2, 1), (40, 0)], dtype=float)
    shape = flock_shape(positions, np.tile([0.0, 1.0], (6, 1)))
    assert (shape.hull_area, len(shape.hull)) == (pytest.approx(66), 4)
    assert shape.strays.tolist() == [False] * 5 + [True]
    assert (shape.heading, shape.polarisation) == pytest.approx((np.pi / 2, 1))
    in_line = flock_shape(positions[[0, 1, 5]], np.zeros((3, 2)))
    assert (in_line.hull_area, len(in_line.hull), in_line.polarisation) == (0, 2, 0)


def test_a_frame_between_two_poses_takes_the_tilt_between_theirs(mission):
    perception = Perception(mission("drone"))
    for t, pitch in ((1.0, 0.0), (1.1, 0.1), (1.2, 0.3)):
        perception.locate(Pose(t, 0, 0, 8 + pitch, pitch=pitch))
    assert perception.pose_at(1.14)[3:6] == pytest.approx((8.18, 0, 0.18))
    assert perception.pose_at(1.22).pitch == pytest.approx(0.34)


def test_a_track_is_not_carried_through_a_fence_with_its_flock():
    tracker = Tracker(Walls.along([(-50, 0), (50, 0)], 1.1))
    for step in range(30):
        x, swerve = 0.2 * step, 0.25 * max(0, step - 24)
        others = [(x + 2 * k, 3 - swerve) for k in range(1, 9)]
        tracks = show(tracker, 0.2 * step, others + [(x, 0.05)] * (step < 25), error=0.05)
    assert len(tracks) == 9 and tracks.positions[:, 1].min() > 0


def behind_a_wall(tracker, blind_from, blind_to, frames):
    """The x of each track, after a stray that stood outside a pen's wall is seen no more."""
    penned = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]
    view = SimpleNamespace(contains=lambda at: (at[:, 0] < blind_from) | (at[:, 0] > blind_to))
    for tick in range(frames):
        tracks = show(tracker, tick / 5, [*penned, (5.1, 0)] if tick < 25 else penned, view)
    return tracks.positions[:, 0]


# The ground that cannot be seen may lie along the wall, or a few metres from it.
@pytest.mark.parametrize("blind", [(4.2, 4.9), (6.5, 9.0)])
def test_a_stray_that_goes_behind_a_pen_wall_is_not_taken_to_have_joined_those_inside(blind):
    tracker = Tracker(Walls.along([(4.2, -20), (4.2, 20)], 1.1))
    assert np.count_nonzero(behind_a_wall(tracker, *blind, frames=50) > 4.2) == 1


def test_a_stray_behind_a_pen_wall_is_not_dropped_as_a_spare_track_of_those_inside():
    tracker = Tracker(Walls.along([(4.2, -20), (4.2, 20)], 1.1))
    tracker.most = 9
    assert np.count_nonzero(behind_a_wall(tracker, 4.2, 4.9, frames=100) > 4.2) == 1
