import csv
import math

import cv2
import numpy as np
import pytest

from shepherd_ros.analysis.sources.subtitles import read_flight_log
from shepherd_ros.benchmarks.fixtures.flyover import FIELD_OF_VIEW, RATE, film
from shepherd_ros.scenario.loading import load_scenario

pytestmark = pytest.mark.xdist_group("video")
FRAMES, HEIGHT = 30, 22.0


def filmed(path, tilt=math.pi / 2):
    rng = np.random.default_rng(0)
    grid = np.mgrid[:5, :4].reshape(2, -1).T * 1.6 + rng.normal(0, 0.2, (20, 2)) + (33, 48)
    flock = [(grid - (t / RATE, 0), np.full(20, math.pi)) for t in range(FRAMES)]
    return film(load_scenario("demo"), flock, path, HEIGHT, 720, tilt)


@pytest.fixture(scope="module")
def flight(tmp_path_factory):
    path = tmp_path_factory.mktemp("flight") / "DJI_0001.MP4"
    return path, filmed(path)


def measured(shepherd, tmp_path, path, truth, *options):
    gate = "{:.1f},{:.1f}".format(*truth.gate)
    ran = shepherd("analyze", path, "--gate", gate, "--out", "out", "--json", *options)
    rows = list(csv.DictReader((tmp_path / "out" / "metrics.csv").read_text().splitlines()))
    return ran, {key: np.array([row[key] for row in rows], float) for key in rows[0]}


def assert_true_to(columns, truth):
    assert columns["hull_area"] == pytest.approx(truth.hull_areas, rel=0.1)
    assert columns["gate_distance"] == pytest.approx(truth.gate_distances, abs=0.5)
    assert columns["speed"][-1] == pytest.approx(1, abs=0.1)


def test_a_moving_cameras_video_gives_the_hull_and_the_way_to_the_gate(shepherd, tmp_path, flight):
    ran, columns = measured(shepherd, tmp_path, *flight, "--height", HEIGHT, "--fov", 74.5)
    assert (ran.json["animals"], ran.json["frames"], ran.json["units"]) == (20, FRAMES, "m")
    assert_true_to(columns, flight[1])
    annotated = cv2.VideoCapture(str(tmp_path / "out" / "annotated.mp4"))
    assert annotated.get(cv2.CAP_PROP_FRAME_COUNT) == FRAMES


def test_a_tilted_camera_is_allowed_for(shepherd, tmp_path):
    truth = filmed(path := tmp_path / "tilted.mp4", math.radians(60))
    options = "--height", HEIGHT, "--fov", FIELD_OF_VIEW, "--tilt", -60
    assert_true_to(measured(shepherd, tmp_path, path, truth, *options)[1], truth)


def test_the_height_may_come_from_a_flight_log(shepherd, tmp_path, flight):
    (tmp_path / "DJI_0001.MP4").symlink_to(flight[0])
    cue = "{0}\r\n00:00:0{0},000 --> 00:00:09,000\r\nGPS (1, 48, 17), H {1:.2f}m, H.S 2m/s\r\n\r\n"
    log = "".join(cue.format(t, HEIGHT * (1 + 0.08 * math.sin(t / 4))) for t in range(4))
    (tmp_path / "dji_0001.srt").write_text(log)
    ran, columns = measured(shepherd, tmp_path, "DJI_0001.MP4", flight[1], "--fov", 74.5)
    assert "dji_0001.srt" in ran.err
    assert_true_to(columns, flight[1])


@pytest.mark.parametrize(
    ("lens", "tilt"),
    [("[focal_len : {0:.0f}]", 90), ("[focal_len : 228] [dzoom_ratio: {1:.0f}]", 60)],
)
def test_a_zoom_in_flight_is_followed(shepherd, tmp_path, lens, tilt):
    truth = filmed(tmp_path / "wide.mp4", math.radians(tilt))
    wide, log = cv2.VideoCapture("wide.mp4"), ""
    zoomed = cv2.VideoWriter("zoom.mp4", cv2.VideoWriter_fourcc(*"mp4v"), RATE, (720, 540))
    for frame in range(FRAMES):
        zoom, t = 1 + 0.01 * frame + 0.3 * (frame > 15), frame / RATE
        warp = cv2.getRotationMatrix2D((359.5, 269.5), 0, zoom)
        zoomed.write(cv2.warpAffine(wide.read()[1], warp, (720, 540)))
        log += f"{frame}\n00:00:{t:06.3f} --> 00:00:09.000\n{lens.format(228 * zoom, 1e4 * zoom)}"
        log += f" [rel_alt: {HEIGHT * (1 + 0.08 * math.sin(t / 4)):.2f}]\n\n"
    zoomed.release()
    (tmp_path / "zoom.srt").write_text(log)
    ran, columns = measured(shepherd, tmp_path, "zoom.mp4", truth, "--tilt", tilt)
    assert "zooms by 1.6" in ran.err
    assert_true_to(columns, truth)


def test_a_stretch_of_a_video_may_be_chosen(shepherd, flight):
    summary = shepherd("analyze", flight[0], "--from=1", "--to=0:01.5", "--json").json
    assert (summary["frames"], summary["animals"]) == (RATE // 2 + 1, 20)


def test_with_no_scale_it_is_in_pixels_and_says_so(shepherd, tmp_path, flight):
    ran, columns = measured(shepherd, tmp_path, *flight)
    assert (ran.json["units"], ran.json["welfare"]) == ("px", {})
    pixels_a_metre = 360 / math.tan(FIELD_OF_VIEW / 2) / (HEIGHT - 0.6)
    assert columns["hull_area"] / pixels_a_metre**2 == pytest.approx(flight[1].hull_areas, rel=0.1)
    assert "x (px)" in (tmp_path / "out" / "tracks.csv").read_text()


def test_a_video_that_is_cut_short_is_refused_or_says_how_much_was_read(shepherd, tmp_path, flight):
    whole = flight[0].read_bytes()
    (tmp_path / "cut.mp4").write_bytes(whole[: len(whole) // 2])
    assert shepherd("analyze", "cut.mp4").refused("cut.mp4", "cut off")
    frame = cv2.VideoCapture(str(flight[0])).read()[1][:240, :320]
    writer = cv2.VideoWriter("cut.avi", cv2.VideoWriter_fourcc(*"MJPG"), 10, (320, 240))
    for _ in range(10):
        writer.write(frame)
    writer.release()
    whole = (tmp_path / "cut.avi").read_bytes()
    (tmp_path / "cut.avi").write_bytes(whole[: len(whole) // 2])
    ran = shepherd("analyze", "cut.avi", "--json")
    assert f"Only {ran.json['frames']} of its 10 frames" in ran.err


@pytest.mark.parametrize(
    ("options", "word"),
    [
        (["--height", 30], "--fov"),
        (["--height", 30, "--fov", 70, "--scale", 0.1], "not both"),
        (["--scale", "nan"], "--scale"),
        (["--fov", 200], "--fov"),
        (["--gate", "1,2,3"], "X,Y"),
    ],
)
def test_a_wrong_camera_is_refused(shepherd, tmp_path, flight, options, word):
    assert shepherd("analyze", flight[0], *options).refused(word)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "first", "from_take_off"),
    [
        ("air2s.srt", 117.0, False),
        ("matrice_300.srt", 0.3, True),
        ("mavic_air2.srt", 27.3, False),
        ("mavic_mini.SRT", 200.7, True),
        ("mavic_pro.SRT", 1.9, True),
    ],
)
def test_real_flight_logs_give_their_heights(real_data, name, first, from_take_off):
    log = read_flight_log(real_data / "dji-srt" / name)
    assert (log.height(0), log.from_take_off) == (first, from_take_off)
