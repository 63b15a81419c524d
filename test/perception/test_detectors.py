import dataclasses

import cv2
import numpy as np
import pytest
from scipy.spatial import cKDTree

from shepherd_ros.core.frames import camera_frame, ideal_lens, rotation
from shepherd_ros.core.schema import dump
from shepherd_ros.core.values import Cloud, Kind, Pose
from shepherd_ros.perception.detectors.camera import CameraDetector
from shepherd_ros.perception.detectors.ground import heights_above_ground
from shepherd_ros.perception.detectors.lidar import LidarDetector
from shepherd_ros.perception.detectors.projection import Projection
from shepherd_ros.scenario.loading import load_scenario
from shepherd_ros.sim.world import World

SPREAD_OUT = [(88, 47), (90, 52), (93, 49), (96, 55), (99, 44)]


def sense(profile, animals, pose, *settings, headings=0.0, teammate=None):
    settings = [f"flock.count={len(animals)}", f"robots.0.profile={profile}", *settings]
    scenario = load_scenario("trio" if teammate else "demo", settings)
    world = World(scenario)
    world.herd.positions[:], world.herd.headings[:] = animals, headings
    world.robots[0].pose = pose
    for index, other in enumerate(world.robots[1:]):
        other.pose = teammate if index == 0 else Pose(0.0, 5.0, 5.0)
    return world.readings(world.robots[0]), scenario.mission(scenario.robots[0])


def by_lidar(readings, mission, pose):
    return LidarDetector(mission.profile.lidar, mission.site, mission.body).detect(
        readings[0], pose
    )


def by_camera(readings, mission, pose, camera=None):
    detector = CameraDetector(camera or mission.profile.camera, mission.site, mission.body)
    return detector.detect(readings[-1], pose)


def assert_finds(detections, animals, within):
    found = detections.positions[detections.kinds == Kind.ANIMAL]
    assert len(found) == len(animals)
    assert cKDTree(found).query(animals)[0].max() < within


@pytest.mark.parametrize("profile", ["quadruped", "quadruped-planar"])
@pytest.mark.parametrize("yaw", [0.0, 2.0, np.pi])
def test_lidar_finds_each_animal_and_no_fence(profile, yaw):
    pose = Pose(0.0, 130.0, 90.0, yaw=yaw)
    animals = [(140, 90), (136, 97), (122, 86), (148.9, 84), (120, 90)]
    scene = sense(profile, animals, pose, headings=np.arange(5))
    assert_finds(by_lidar(*scene, pose), animals, 0.45)


def test_lidar_finds_a_sheep_that_lies_among_others_too_far_off_to_be_seen_alone():
    pose, animals = Pose(0.0, 60.0, 50.0), [(82, 47), (83, 53), (82.5, 50)]
    among = by_lidar(*sense("quadruped", animals, pose, "flock.lying=1", headings=1.5), pose)
    assert_finds(among, animals, 0.4)
    alone = by_lidar(*sense("quadruped", animals[2:], pose, "flock.lying=1", headings=1.5), pose)
    assert not len(alone.positions)


def test_lidar_parts_animals_that_touch():
    pose, abreast = Pose(0.0, 80.0, 50.0), [(87, 50 + 0.55 * i) for i in range(-2, 3)]
    assert_finds(by_lidar(*sense("quadruped", abreast, pose), pose), abreast, 0.3)


def test_walls_and_animals_hide_what_is_behind_them():
    pose, animals = Pose(0.0, 22.0, 35.0), [(22, 50), (30, 35), (33, 35)]
    detections = by_lidar(*sense("quadruped-planar", animals, pose, headings=np.pi / 2), pose)
    assert_finds(detections, [(30, 35)], 0.3)
    probes = np.array([(22, 50), (33, 35), (22, 42)], dtype=float)
    assert detections.view.contains(probes).tolist() == [False, False, True]


def test_a_teammate_is_not_taken_for_a_sheep():
    pose = Pose(0.0, 80.0, 50.0)
    scene = sense("quadruped", [(90, 47)], pose, headings=1.5, teammate=Pose(0.0, 88.0, 53.0))
    for detections, within in ((by_lidar(*scene, pose), 0.4), (by_camera(*scene, pose), 4.0)):
        assert_finds(detections, [(90, 47)], within)
        (robot,) = detections.positions[detections.kinds == Kind.ROBOT]
        assert np.hypot(*(robot - (88, 53))) < within


def test_ground_is_removed_where_it_rolls_more_than_the_map_says():
    rng = np.random.default_rng(0)
    offsets = rng.uniform(-25, 25, (20_000, 2))
    heights = 0.5 * np.sin(offsets[:, 0] * 0.08) + rng.normal(0, 0.02, len(offsets))
    on_a_sheep = np.hypot(*(offsets - (15, 8)).T) < 0.5
    above = heights_above_ground(offsets, heights + 0.7 * on_a_sheep)
    assert above[on_a_sheep].min() > 0.45
    assert above[~on_a_sheep].max() < 0.3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("point", [[np.nan] * 3, [np.inf, -np.inf, np.inf]])
def test_a_cloud_of_nothing_finite_holds_no_animals(mission, point):
    cloud = Cloud(0.0, np.full((9, 3), point, np.float32), np.zeros(9))
    assert not len(by_lidar([cloud], mission(), Pose(0.0, 80.0, 50.0)).positions)


@pytest.mark.parametrize("breed", ["merino", "blackface", "cattle"])
def test_a_tilted_camera_places_each_animal(breed):
    pose = Pose(0.0, 80.0, 50.0, 8.0, yaw=0.1)
    scene = sense("quadcopter", SPREAD_OUT, pose, f"flock.breed={breed}", headings=np.arange(5))
    assert_finds(by_camera(*scene, pose), SPREAD_OUT, 0.6)


def test_a_downward_camera_counts_a_packed_flock(mission):
    profile = mission("drone").profile
    down = dataclasses.replace(profile, camera=dataclasses.replace(profile.camera, tilt=np.pi / 2))
    packed = [(80 + 1.15 * row, 50 + 0.55 * column) for row in range(4) for column in range(6)]
    pose = Pose(0.0, 81.0, 51.0, 8.0, yaw=1.0)
    found = by_camera(*sense(dump(down), packed, pose), pose).positions
    assert len(found) == pytest.approx(24, abs=1)
    assert cKDTree(packed).query(found)[0].max() < 0.3


def test_empty_pasture_and_a_pen_hold_no_animals():
    for profile, height in (("quadcopter", 8.0), ("quadruped", 0.0)):
        pose = Pose(0.0, 40.0, 52.0, height, yaw=3.1)
        assert not len(by_camera(*sense(profile, [(140, 90)], pose), pose).positions)


def test_distortion_is_undone():
    pose = Pose(0.0, 80.0, 50.0, 8.0, yaw=0.5)
    (image,), mission = sense("quadcopter", SPREAD_OUT[:4], pose)
    lens = dataclasses.replace(image.lens, distortion=(-0.1, 0.01, 0, 0, 0))
    pixels = np.mgrid[:640, :480].T.reshape(-1, 1, 2).astype(np.float32)
    ideal = cv2.undistortPoints(pixels, lens.matrix, np.array(lens.distortion), P=lens.matrix)
    bent = cv2.remap(image.bgr, ideal.reshape(480, 640, 2), None, cv2.INTER_LINEAR)
    image = dataclasses.replace(image, bgr=bent, lens=lens)
    assert_finds(by_camera([image], mission, pose), SPREAD_OUT[:4], 0.4)


def test_projection_allows_for_the_airframes_attitude(mission):
    camera = mission("drone").profile.camera
    lens, pose = ideal_lens(camera), Pose(0.0, 5.0, 6.0, 8.0, yaw=2.0, pitch=0.2, roll=-0.15)
    target = np.array([5.0, 6.0, 0.0]) + rotation(2.0) @ (9, 2, 0)
    eye, to_map = camera_frame(pose, camera)
    pixel = lens.matrix @ to_map.T @ (target - eye)
    ground = Projection(camera, lens, pose).to_ground(pixel[None, :2] / pixel[2], 0.0, 99.0)
    assert ground[0] == pytest.approx(target[:2])
    assert to_map[2, 2] == pytest.approx(-np.sin(camera.tilt + 0.2), abs=0.02)
