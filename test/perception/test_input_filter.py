import math
from dataclasses import replace

import numpy as np
import pytest

from shepherd_ros.core.errors import InputError
from shepherd_ros.core.frames import camera_frame, rotation
from shepherd_ros.core.geometry import wrap
from shepherd_ros.core.values import SIGMAS, Cloud, Detections, Fix, Kind, Pose, Scan
from shepherd_ros.perception.localisation.input_filter import InputFilter
from shepherd_ros.perception.perception import Perception
from shepherd_ros.scenario.deployment import real_mission
from shepherd_ros.scenario.loading import load_scenario
from shepherd_ros.sim.sensors.navigation import PLAIN_GNSS, RTK, DriftingOdometry, SimulatedReceiver
from shepherd_ros.sim.world import World

EPOCH = 1.8e9


def real(profile, *settings):
    scenario = load_scenario("trial", [f"robots.0.profile={profile}", "detector=opencv", *settings])
    return real_mission(scenario, scenario.robots[0])


def walk(mission, seconds, fix_error=None, seed=0, odometry=None, fixes=None):
    """The truth and the estimate, along a winding way. `odometry` and `fixes` may spoil those."""
    rng, wiring = np.random.default_rng(seed), mission.profile.driver
    drifting = DriftingOdometry(wiring.odometry.drift, mission.profile.flies, rng)
    receiver = SimulatedReceiver(fix_error or 0.0, wiring.fix.mount[0], rng)
    input_filter, true = InputFilter(mission), Pose(EPOCH, 78.0, 22.0, yaw=2.2)
    for tick in range(round(seconds * 10)):
        raw = drifting.read(true)
        raw = Pose(*raw[:7]) if wiring.odometry.twist == "none" else raw
        pose = input_filter.odometry(true.t, odometry(tick / 10, raw) if odometry else raw)
        if fix_error and tick % 2 == 0:
            fix = receiver.read(true)
            input_filter.fix(true.t, fixes(tick / 10, fix) if fixes else fix)
        if pose:
            yield true, pose
        speed = min(1.2, tick / 10)
        motion = {"vx": speed * math.cos(true.yaw), "vy": speed * math.sin(true.yaw)}
        true = true._replace(**motion, yaw_rate=0.1 * math.sin(tick / 90)).at(true.t + 0.1)


def out_by(true, pose):
    return math.dist(true[1:3], pose[1:3])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("profile", "fix_error", "within"),
    [("go2", RTK, 0.12), ("spot", PLAIN_GNSS, 2.5), ("px4", PLAIN_GNSS, 2.5)],
)
def test_gnss_places_it_and_motion_gives_its_heading(profile, fix_error, within, seed):
    pairs = list(walk(real(profile), 430, fix_error, seed))
    assert pairs[0][1].knows_heading == (profile == "px4") and pairs[150][1].knows_heading
    assert max(out_by(*pair) for pair in pairs[150:]) < within
    assert np.mean([out_by(true, pose) < SIGMAS * pose.error for true, pose in pairs]) > 0.98
    assert max(abs(wrap(true.yaw - pose.yaw)) for true, pose in pairs[600:]) < 0.05
    true, pose = pairs[-1]
    assert (pose.vx, pose.vy) == pytest.approx((true.vx, true.vy), abs=0.12)


@pytest.mark.parametrize("seed", range(3))
def test_from_a_survey_alone_its_doubt_grows_faster_than_its_error(seed):
    pairs = list(walk(real("spot", "robots.0.surveyed=true"), 120, seed=seed))
    assert all(out_by(true, pose) < SIGMAS * pose.error for true, pose in pairs)
    assert pairs[0][1].error < 0.15 and pairs[-1][1].error > 1


def test_a_gnss_jump_widens_the_margins_and_is_not_followed():
    def jump(t, fix):
        return fix._replace(x=fix.x + 1.5 * (20 <= t < 50))

    pairs = list(walk(real("go2"), 60, RTK, fixes=jump))
    assert out_by(*pairs[260]) < 0.3 and SIGMAS * pairs[260][1].error > 1.4
    assert out_by(*pairs[-1]) < 0.1


def test_a_driver_that_restarts_its_odometry_does_not_move_the_robot():
    def restart(t, raw):
        x, y, _ = rotation(2.0) @ (raw.x + 40, raw.y, 0)
        return raw._replace(x=x, y=y, yaw=raw.yaw + 2.0) if t > 20 else raw

    assert max(out_by(*p) for p in walk(real("go2"), 40, RTK, odometry=restart)) < 0.6


def test_a_robot_that_was_carried_is_found_again_once_gnss_is_believed():
    input_filter = InputFilter(real("spot", "robots.0.surveyed=true"))
    for tick in range(6):
        pose = input_filter.odometry(tick / 10, Pose(tick / 10, tick * 1e-4, 0.0))
        input_filter.fix(tick / 10, Fix(tick / 10, 40.0, 40.0, RTK))
        if tick == 2:
            assert pose.x == pytest.approx(78, abs=0.1) and pose.error > 10
            input_filter.pose_filter.believe_the_receiver()
    assert math.dist(pose[1:3], (40, 40)) < 0.6 and not pose.knows_heading


def test_what_is_untimely_out_of_order_or_frozen_is_refused_with_its_cause():
    input_filter = InputFilter(real("twist", "robots.0.surveyed=true"))
    assert (
        not input_filter.is_due(EPOCH, "lidar", 12.0)
        and "behind our clock" in input_filter.faults["lidar"]
    )
    due = [input_filter.is_due(EPOCH, "lidar", EPOCH - age, 5) for age in (0.4, 0.35, 0.5, 0.2)]
    assert due == [True, False, False, True]
    assert input_filter.is_due(EPOCH - 900, "lidar", EPOCH - 900)  # the clock was set back

    live = []
    for tick in range(6):
        input_filter.odometry(
            EPOCH + tick, Pose(EPOCH + tick, tick * 1e-3, 0.0, vx=1.5 * (tick > 2))
        )
        live.append(input_filter.is_live("lidar", b"the same"))
    assert live == [True] * 4 + [False] * 2 and "frozen" in input_filter.faults["lidar"]
    assert input_filter.is_live("lidar", b"new") and "lidar" not in input_filter.faults


def test_a_cloud_in_the_odometrys_frame_is_brought_back_to_the_sensor():
    input_filter = InputFilter(real("spot"))
    input_filter.odometry(5.0, Pose(5.0, 10.0, 20.0, -3 + 0.52, yaw=math.pi / 2))
    on_the_ground_ahead = Cloud(5.0, np.array([[10.0, 24.0, -3.0]]), np.zeros(1))
    assert input_filter.levelled(on_the_ground_ahead).points[0] == pytest.approx([4.2, 0, -0.8])


def test_a_gimbal_keeps_the_camera_level_while_the_body_leans():
    camera = real("px4").profile.camera
    ahead = camera_frame(Pose(0, 0, 0, 8, 1.0, 0.3, 0.2), camera, (0.5, 0.7, 0.0))[1][:, 2]
    assert ahead == pytest.approx(rotation(1.5, 0.7)[:, 0])


def test_to_a_tall_lidar_a_person_and_a_post_are_obstacles_and_no_animals():
    things = "people=[{at: [82, 22]}]", "clutter=[{at: [78, 17], radius: 0.3}]"
    scenario = load_scenario("trial", ["robots.0.profile=quadruped", *things])
    world, perception = World(scenario), Perception(scenario.mission(scenario.robots[0]))
    perception.locate(world.poses[0])
    for reading in world.readings(world.robots[0]):
        perception.read(reading)
    scene = perception.scene()
    assert len(scene.animals) and (scene.animals.positions[:, 0] < 65).all()
    for place in ((82, 22), (78, 17)):
        assert np.linalg.norm(scene.obstacles - place, axis=1).min() < 0.4


@pytest.mark.parametrize("gap", [1.0, 3.0, 9.0, 20.0])
@pytest.mark.parametrize("behind_a_sheep", [False, True])
def test_a_person_is_known_by_height_near_and_far_and_behind_a_sheep(gap, behind_a_sheep):
    sheep = (78 - gap + 0.9, 22) if behind_a_sheep and gap > 2 else (50, 40)
    settings = (
        f"people=[{{at: [{78 - gap}, 22]}}]",
        "flock.count=1",
        f"flock.positions=[{list(sheep)}]",
    )
    scenario = load_scenario("trial", ["robots.0.profile=quadruped", *settings])
    world, perception = World(scenario), Perception(scenario.mission(scenario.robots[0]))
    perception.locate(world.poses[0])
    for reading in world.readings(world.robots[0]):
        perception.read(reading)
    scene = perception.scene()
    assert scene.bystanders.positions == pytest.approx(np.array([(78 - gap, 22)]), abs=0.4)
    assert (np.linalg.norm(scene.animals.positions - sheep, axis=1) < 0.6).all()


def test_legs_that_a_camera_knew_for_a_person_are_never_herded():
    perception = Perception(real("twist"))
    for tick in range(50):
        t, legs = tick / 5, (70.0 - tick / 5, 30.0)
        places, kinds = [(50.0, 30.0), legs], [Kind.ANIMAL, Kind.ANIMAL]
        if tick < 5:  # and then out of the camera's sight
            places, kinds = [*places, (legs[0] + 0.2, 30.0)], [*kinds, Kind.PERSON]
        perception.locate(Pose(t, 78.0, 22.0))
        perception.read(Detections(t, np.array(places), np.array(kinds), np.full(len(kinds), 0.2)))
        scene = perception.scene()
        assert scene.animals.positions.round().tolist() == [[50, 30]]
        assert np.linalg.norm(scene.people.positions - legs, axis=1).min() < 0.5


def test_a_slow_network_may_trail_the_lidar_but_not_stop():
    mission = replace(real("twist"), detector="aerial")
    world = World(load_scenario("trial"))
    perception, (scan, image) = Perception(mission), world.readings(world.robots[0])
    perception.locate(world.poses[0])
    perception.read(image)
    times = []
    for t in (0.0, 1.0, 2.0, 3.0):
        perception.locate(world.poses[0]._replace(t=t))
        perception.read(replace(scan, t=t))
        times.append(scene.t if (scene := perception.scene()) else None)
    assert times == [0, 1, 2, None] and perception.silences(3.0) == ["no camera for 3.0 s"]


def scan_with(returns, degrees=360):
    ranges = np.full(degrees, np.inf)
    ranges[list(returns)] = list(returns.values())
    return Scan(EPOCH, -math.radians(degrees) / 2, math.radians(1), ranges, np.empty(0))


@pytest.mark.parametrize(("beam", "degrees"), [(0, 360), (180, 360), (135, 270)])
def test_a_lidar_that_goes_blank_beside_something_is_refused_until_it_sees_again(beam, degrees):
    input_filter, blank = InputFilter(real("twist")), scan_with({}, degrees)
    input_filter.check_sight(blank)
    input_filter.check_sight(scan_with({beam: 2.4, 90: 30.0}, degrees))
    for _ in range(2):
        with pytest.raises(InputError, match=r"gone blank, just after seeing something 2\.4 m"):
            input_filter.check_sight(blank)
    input_filter.check_sight(scan_with({beam: 12.0}, degrees))
    input_filter.check_sight(blank)


def test_only_what_was_at_the_edge_of_a_lidars_view_may_pass_out_of_it():
    def is_missed(beam):
        input_filter = InputFilter(real("twist"))
        input_filter.check_sight(scan_with({beam: 2.4}, 270))
        try:
            input_filter.check_sight(scan_with({}, 270))
        except InputError:
            return True
        return False

    assert [is_missed(beam) for beam in (5, 40, 230, 265)] == [False, True, True, False]
