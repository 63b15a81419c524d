import csv
import json
import shutil
import subprocess
import sys
import time

import pytest
from rosbags.highlevel import AnyReader

from shepherd_ros.bags.reader import Bag

pytestmark = pytest.mark.xdist_group("recording")


def test_a_replay_of_a_lockstep_recording_is_exact(shepherd, recorded):
    result = shepherd("replay", recorded / "bag", "--json").json
    assert (result["frames"], result["max_command_difference"], result["notes"]) == (120, 0, [])
    assert result["recorded_by"]["detectors"] == {"dog": "opencv"}


def test_a_replay_of_a_linked_team_is_exact(shepherd):
    shepherd("sim", "team", "--set", "time_limit=4", "--record", "--out", "run")
    result = shepherd("replay", "run", "--json").json
    assert (result["frames"], result["max_command_difference"]) == (200, 0)


def test_a_replay_shows_where_a_change_would_have_told(shepherd, recorded):
    result = shepherd("replay", recorded, "--set", "tactic=strombom", "--json", "--out", "o").json
    assert result["max_command_difference"] > 0.1
    assert "strombom" in result["differences"][0]["now"]
    assert shepherd("replay", recorded, "--set", "tactc=fat").refused("tactic")


def test_another_reader_opens_it_and_finds_what_the_metadata_promises(recorded):
    with AnyReader([recorded / "bag"]) as reader:
        promised = {topic: about.msgcount for topic, about in reader.topics.items()}
        messages = [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()]
    assert len(messages) == sum(promised.values())
    for topic in ("points", "camera/image_raw/compressed", "fix", "flock/tracks"):
        assert promised[f"/dog/{topic}"] == 60
    assert {"/diagnostics", "/tf", "/tf_static", "/shepherd/scenario"} < set(promised)


def test_its_report_has_the_outcome_the_flock_and_geojson(shepherd, tmp_path, recorded):
    summary = shepherd("analyze", recorded / "bag", "--out", "out", "--json").json
    assert (summary["frames"], summary["result"]["total"], summary["notes"]) == (60, 8, [])
    assert 6 <= summary["animals"] <= 8
    truth = shepherd("analyze", recorded, "--json").json
    closest = [s["welfare"]["closest_approach_m"]["value"] for s in (summary, truth)]
    assert closest[0] == pytest.approx(closest[1], abs=0.7)
    features = json.loads((tmp_path / "out" / "tracks.geojson").read_text())["features"]
    dog = next(f for f in features if f["properties"]["id"] == "dog")
    assert dog["geometry"]["coordinates"][0] == pytest.approx(
        (68 / 111_319, 46 / 110_574), abs=1e-6
    )
    rows = list(csv.DictReader((tmp_path / "out" / "metrics.csv").read_text().splitlines()))
    assert float(rows[-1]["gate_distance"]) > 40


@pytest.mark.parametrize("share", [0.5, 0.002])
def test_a_bag_that_is_cut_short_says_how_much_was_read(shepherd, tmp_path, recorded, share):
    shutil.copytree(recorded / "bag", tmp_path / "bag")
    file = tmp_path / "bag" / "bag_0.mcap"
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    ran = shepherd("analyze", "bag", "--json")
    assert f"{sum(ran.json['topics'].values())} messages were read" in ran.err
    assert ran.json["animals"] != 0
    assert 20 < ran.json["frames"] < 35 if share == 0.5 else ran.json["animals"] is None


def test_a_killed_run_leaves_a_bag_that_replays(shepherd, tmp_path):
    command = [sys.executable, "-m", "shepherd_ros", "sim", "--record", "--out", "run"]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    metrics = tmp_path / "run" / "metrics.csv"
    while process.poll() is None and not (metrics.exists() and metrics.read_text().count("\n") > 6):
        time.sleep(0.05)
    process.kill()
    process.wait()
    reached = float(metrics.read_text().splitlines()[-1].split(",")[0])
    result = shepherd("replay", "run/bag", "--json").json
    assert result["frames"] >= 10 * (reached - 1.5) and result["max_command_difference"] == 0
    assert "cut short" in result["notes"][0]


def test_recording_needs_a_folder(shepherd):
    assert shepherd("sim", "--record").refused("--out")


WBAG = dict(AAA=804, BBB=742, CCC=742, DDD=753, EEE=804, FFF=772, GGG=731, HHH=726)  # noqa: C408
TALKER = {"/topic": 10, "/rosout": 10, "/parameter_events": 0}


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("mcap-talker", TALKER),
        ("sqlite3-talker", TALKER),
        ("sqlite3-talker/talker.db3", TALKER),
        ("mcap-wbag", WBAG),
        ("sqlite3-wbag", WBAG),
        ("empty", {"/rosout": 0, "/parameter_events": 0}),
    ],
)
def test_rosbag2s_own_bags_give_their_counts(shepherd, real_data, name, counts):
    ran = shepherd("analyze", real_data / "bags" / name, "--json")
    assert (ran.status, ran.json["topics"], ran.json["animals"]) == (0, counts, 0)
    assert "No animals" in ran.err
    assert shepherd("replay", real_data / "bags" / name).refused("no scenario")


def test_a_missing_part_of_a_split_bag_is_named(tmp_path, real_data):
    ignored = shutil.ignore_patterns("wbag_2.*")
    bag = Bag(shutil.copytree(real_data / "bags" / "mcap-wbag", tmp_path / "b", ignore=ignored))
    read = sum(1 for _ in bag.records())
    assert bag.problems == [
        "wbag_2.mcap is missing.",
        f"{read} messages were read, of 6074 in metadata.yaml.",
    ]


@pytest.mark.parametrize("content", [b"", b"not a bag", b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n"])
def test_what_is_not_a_bag_is_refused_and_leaves_nothing(shepherd, tmp_path, content):
    (tmp_path / "run.mcap").write_bytes(content)
    assert shepherd("analyze", "run.mcap").refused("run.mcap")
    assert len(list(tmp_path.iterdir())) == 1
