"""Bags that another robot's drivers might have written, made by another writer than ours."""

import csv
import math

import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import get_types_from_msg

from shepherd_ros.bags import cdr
from shepherd_ros.core.geometry import directions, norm, rotate
from shepherd_ros.core.map_frame import MapFrame
from shepherd_ros.core.paddock import Origin, Site
from shepherd_ros.core.profile import Camera, Lidar
from shepherd_ros.core.values import Pose, Scan
from shepherd_ros.messages import driver, motion, sensors
from shepherd_ros.messages.common import header, quaternion, vector

FARM = MapFrame(Origin(latitude=-43.5, longitude=172.4))
SHEEP = np.array([(8.0, -3), (9, 0), (8, 3), (11, 5), (12, -6)])
TF = "tf2_msgs/msg/TFMessage"


def flock_at(t):
    return SHEEP + np.outer([1, 0.8, 1.2, 0.9, 1.1], (0.5 * t, math.sin(0.4 * t)))


def link(t, parent, child, place, turn):
    moved = {"translation": vector(*place), "rotation": turn}
    return {
        "transforms": [{"header": header(t, parent), "child_frame_id": child, "transform": moved}]
    }


def scan(t, origin, yaw, animals):
    """Round sheep, before a wall at x = 25."""
    rays, offsets = directions(yaw - math.pi + np.arange(720) * math.tau / 720), animals - origin
    along = rays @ offsets.T
    spare = 0.3**2 - norm(offsets) ** 2 + along**2
    ranges = np.where((spare > 0) & (along > 0), along - np.sqrt(abs(spare)), np.inf).min(axis=1)
    wall = np.where(rays[:, 0] > 0.8, (25 - origin[0]) / (rays[:, 0] + 1e-9), np.inf)
    return Scan(t, -math.pi, math.tau / 720, np.minimum(ranges, wall), np.zeros(720))


def rover(start=(0.0, 0.0), yaw=0.0, clock=1.7e9, seconds=4):
    """Its odometry begins at zero wherever it stands, and its LIDAR is ahead and faces left."""
    yield (
        "/tf_static",
        TF,
        clock,
        link(clock, "chassis", "laser", (0.5, 0, 0.6), quaternion(math.pi / 2)),
    )
    for t in np.arange(0, seconds, 0.2).tolist():
        now, gone = clock + t, 0.5 * t
        here = np.add(start, rotate(gone, 0, yaw))
        yield "/tf", TF, now, link(now, "odom", "chassis", (gone, 0, 0), quaternion(0))
        fix = motion.encode_fix(now, "", np.array([*here, 0]), FARM, 0.02)
        yield "/ublox/fix", driver.FIX, now, fix | {"header": header(now, "chassis")}
        seen = scan(now, here + rotate(0.5, 0, yaw), yaw + math.pi / 2, flock_at(t))
        yield "/sick/front", driver.SCAN, now, sensors.encode_scan(seen, "laser", 40)
        yield "/motors", "acme_msgs/msg/Motor", now, {"amps": 2.0}


def write(path, messages, storage="mcap", compression=None):
    ros1 = storage == "ros1"
    store = cdr.store(ros1)
    store.register(get_types_from_msg("float32 amps", "acme_msgs/msg/Motor"))
    if ros1:
        writer = rosbag1.Writer(path := path.with_suffix(".bag"))
        writer.set_compression(rosbag1.Writer.CompressionFormat.LZ4)
    else:
        writer = rosbag2.Writer(
            path, version=8, storage_plugin=rosbag2.StoragePlugin[storage.upper()]
        )
        if compression:
            writer.set_compression(
                rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD
            )
    connections, serialise = {}, store.serialize_ros1 if ros1 else store.serialize_cdr
    with writer:
        for topic, kind, t, fields in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(
                connections[topic], round(t * 1e9), serialise(cdr.build(kind, fields, ros1), kind)
            )
    return path


def last_row(folder):
    row = list(csv.DictReader((folder / "metrics.csv").read_text().splitlines()))[-1]
    return int(row["count"]), np.array([row["centroid_x"], row["centroid_y"]], float)


@pytest.mark.parametrize(
    "how",
    [("mcap",), ("mcap", "FILE"), ("sqlite3", "MESSAGE"), ("sqlite3", "FILE"), ("ros1",)],
    ids=str,
)
def test_sensors_are_found_by_type_and_placed_by_tf(shepherd, tmp_path, how):
    path = write(tmp_path / "rover", rover(), *how)
    summary = shepherd("analyze", path, "--out", "out", "--json").json
    assert (summary["animals"], summary["frames"], summary["topics"]["/motors"]) == (5, 20, 20)
    assert last_row(tmp_path / "out")[1] == pytest.approx(flock_at(3.8).mean(axis=0), abs=0.3)
    assert (tmp_path / "out" / "tracks.geojson").exists()


def test_two_robots_with_their_own_frames_and_clocks_count_each_animal_once(shepherd, tmp_path):
    first = write(tmp_path / "a", rover(seconds=14))
    second = write(tmp_path / "b", rover((6.0, -16.0), 0.7, 1.7e9 + 3607.3, 14), "sqlite3")
    ran = shepherd("analyze", first, second, "--out", "out", "--json")
    assert "-3607.3 s was added" in ran.err
    assert ran.json["animals"] == 5 and ran.json["duration_s"] == pytest.approx(13.8, abs=0.3)
    assert last_row(tmp_path / "out")[1] == pytest.approx(flock_at(13.8).mean(axis=0), abs=0.4)


def test_a_cloud_is_read_though_no_transform_gives_the_grounds_height(shepherd, tmp_path, posed):
    from shepherd_ros.sim.sensors.lidar import SimulatedLidar

    lidar = Lidar(mount=(0, 0, 0.9), range=40, beams=720, rings=32, elevation=(-0.28, 0.26))
    sensor = SimulatedLidar(lidar, Site().solid, np.random.default_rng(0))
    clouds = [sensor.read(Pose(t, 0, 0), posed(SHEEP)) for t in (1.0, 1.2, 1.4)]
    messages = [
        ("/velodyne_points", driver.CLOUD, c.t, sensors.encode_cloud(c, "velodyne")) for c in clouds
    ]
    ran = shepherd("analyze", write(tmp_path / "bag", messages), "--json")
    assert ran.json["animals"] == 5 and "No transform places /velodyne_points" in ran.err


@pytest.mark.parametrize("placed", [True, False])
def test_a_drones_images_give_metres_if_placed_and_else_pixels(shepherd, tmp_path, posed, placed):
    from shepherd_ros.sim.sensors.camera import SimulatedCamera

    camera = Camera(
        mount=(0, 0, 0), tilt=math.pi / 2, width=480, height=480, field_of_view=1.0, range=40
    )
    sensor = SimulatedCamera(camera, Site(), np.random.default_rng(0))

    def messages():
        for t in (1.0, 1.2, 1.4):
            image = sensor.read(Pose(t, 10, 0, 17), posed(SHEEP))
            if placed:
                down = quaternion(-math.pi / 2, 0, -math.pi)
                yield "/tf", TF, t, link(t, "world", "optical", (10, 0, 17), down)
                yield "/gimbal/info", driver.LENS, t, sensors.encode_lens(t, "optical", image.lens)
            yield "/gimbal/rgb", driver.IMAGE, t, sensors.encode_image(image, "optical")

    summary = shepherd(
        "analyze", write(tmp_path / "bag", messages()), "--out", "out", "--json"
    ).json
    assert (summary["animals"], summary["units"]) == (5, "m" if placed else "px")
    if placed:
        assert last_row(tmp_path / "out")[1] == pytest.approx(SHEEP.mean(axis=0), abs=0.2)


def test_images_that_cannot_be_decoded_are_not_taken_for_no_animals(shepherd, tmp_path):
    broken = {"header": header(1.0, "camera"), "format": "jpeg", "data": b"nonsense"}
    ran = shepherd(
        "analyze", write(tmp_path / "bag", [("/cam", driver.PACKED_IMAGE, 1.0, broken)]), "--json"
    )
    assert ran.json["animals"] is None
    assert "cannot be decoded" in ran.err
