import csv
import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from shepherd_ros.analysis import plots
from shepherd_ros.analysis.metrics import Metrics
from shepherd_ros.analysis.outcome import verdict
from shepherd_ros.analysis.sampling import Thinned
from shepherd_ros.core.activity import Activity
from shepherd_ros.planning.mpc.critics import CRITICS
from shepherd_ros.scenario.loading import load_scenario

pytestmark = pytest.mark.xdist_group("recording")


def chased(dog="rex"):
    """Four sheep stand for 20 s as a dog comes to 12 m, run 15 m in 5 s, and stand again."""
    lines = ["t,id,kind,x,y"]
    for t in np.arange(0, 45, 0.5):
        x = 3 * np.clip(t - 20, 0, 5)
        lines += [f"{t},{n},sheep,{x},{0.5 * n}" for n in range(4)]
        lines.append(f"{t},{dog},dog,{min(t, 20) - 32},0")
    return "\n".join(lines)


def test_welfare_is_as_defined(shepherd, tmp_path):
    (tmp_path / "chase.csv").write_text(chased())
    welfare = shepherd("analyze", "chase.csv", "--json").json["welfare"]
    assert {key: measure["value"] for key, measure in welfare.items()} == {
        "running_bouts": 1,
        "running_percent": pytest.approx(100 * 5 / 45, abs=1.5),
        "flight_distance_m": pytest.approx(12.5, abs=1.2),
        "closest_approach_m": 12,
        "crowding_per_m2": pytest.approx(4 / (4 * np.pi), abs=1e-3),
        "walked_m": pytest.approx(15, abs=0.1),
        "time_to_settle_s": pytest.approx(1, abs=0.6),
    }
    assert {measure["in_view"] for measure in welfare.values()} == {1}


def test_the_share_in_view_counts_those_that_go_missing(shepherd, tmp_path):
    rows = [row for row in chased().splitlines() if ",3,sheep" not in row or row.startswith("0.0")]
    (tmp_path / "chase.csv").write_text("\n".join(rows))
    assert shepherd("analyze", "chase.csv", "--json").json["welfare"]["walked_m"]["in_view"] == 0.75


def test_results_never_replace_their_source(shepherd, tmp_path):
    (tmp_path / "tracks.csv").write_text(chased())
    assert shepherd("analyze", "tracks.csv", "--out", ".", "--overwrite").refused("replace")


@pytest.mark.parametrize("length", [1, 8, 9, 10, 1000])
def test_a_thinned_stream_keeps_its_ends(length):
    thinned = Thinned(8)
    for number in range(length):
        thinned.add(number)
    items = thinned.items
    assert (
        (items[0], items[-1]) == (0, length - 1) and items == sorted(set(items)) and len(items) < 10
    )


def test_the_slider_moves_the_map(opened, recorded):
    page = opened(recorded / "report.html")
    assert page.locator("h1 + p").inner_text().startswith("Not done: 0 of 8")
    before = page.locator("canvas").screenshot()
    page.get_by_label("Time").first.press("End")
    assert page.locator("#clock").inner_text() == "11.9 s"
    assert "dog: " in page.locator("figcaption").inner_text()
    assert page.locator("canvas").screenshot() != before
    assert page.locator(".strip span").count()


def test_a_users_words_stay_text_in_the_page_and_the_tables(shepherd, tmp_path, opened):
    name = "=</script><script>document.title='run'</script>"
    (tmp_path / "chase.csv").write_text(chased(name))
    shepherd("analyze", "chase.csv", "--out", "out")
    page = opened(tmp_path / "out" / "report.html")
    assert page.title() == "chase.csv" and name in page.locator("body").inner_text()
    assert f",'{name}," in (tmp_path / "out" / "tracks.csv").read_text()


def test_runs_are_compared_side_by_side(shepherd, tmp_path, opened, recorded):
    (tmp_path / "chase.csv").write_text(chased())
    rows = shepherd(
        "compare", recorded, recorded / "bag", "chase.csv", "--out", "out", "--json"
    ).json["rows"]
    assert [(row["success"], row["running_bouts"]) for row in rows] == [
        (False, 0),
        (False, 0),
        (None, 1),
    ]
    page = opened(tmp_path / "out" / "report.html")
    page.get_by_role("button", name="Play").click()
    page.wait_for_function("Number(document.getElementById('time').value) > 0")
    assert page.locator("canvas").count() == 3


def test_critics_are_kept_in_a_run_and_its_bag_and_plotted(shepherd):
    settings = "--set=sensors=positions", "--set=time_limit=20", "--set=planner.record_critics=true"
    shepherd("sim", "trial", *settings, "--record", "--out=run")
    for source, out in (("run", "again"), ("run/bag", "bag")):
        assert shepherd("analyze", source, f"--out={out}").status == 0
        assert "Why each move won" in Path(out, "report.html").read_text()
    assert Path("again/critics.csv").read_text() == Path("run/critics.csv").read_text()
    with Path("bag/critics.csv").open() as file:
        rows = list(csv.DictReader(file))
    first = [row for row in rows if row["t"] == rows[0]["t"]]
    assert [row["critic"] for row in first] == list(CRITICS)
    assert sum(float(row["chosen"]) - float(row["standing_still"]) for row in first) < 0


@pytest.mark.long
def test_a_run_has_one_value_for_each_measure(shepherd, opened, tmp_path):
    shepherd(
        "sim", "trial", "--set=sensors=positions", "--set=time_limit=60", "--record", "--out=run"
    )
    rows = shepherd("compare", "run", "run/bag", "--json", "--out=both").json["rows"]
    result = json.loads(Path("run/result.json").read_text())
    for row in rows:
        assert row["running_percent"] == pytest.approx(100 * result["running_fraction"])
        assert row["closest_approach_m"] == result["min_distance_m"]
    page = opened(tmp_path / "run" / "report.html")
    for name in ("Time running", "Closest approach"):
        value = page.get_by_role("row", name=name).locator("td").nth(1).inner_text()
        assert f" {value}" in page.locator(".outcome").inner_text()
    first = next(csv.DictReader(Path("both/compare.csv").read_text().splitlines()))
    assert first["outcome"].startswith(("Done: ", "Not done: "))
    assert (first["reason"], first["time_s"]) == (result["reason"], str(result["time_s"]))


@pytest.mark.long
def test_a_runs_report_says_what_was_asked_and_what_came_of_it(shepherd, opened, tmp_path):
    settings = (
        *("sensors=positions", "time_limit=20", "flock.count=4", "events=[{at: 5, lose: pup}]"),
        "robots=[{name: dog, start: [68, 46]}, {name: pup, start: [68, 56]}]",
        "paddock.origin={latitude: 52, longitude: 5}",
        "imagery={file: red.png, metres_per_pixel: 1}",
    )
    cv2.imwrite("red.png", np.full((32, 32, 3), (0, 0, 255), np.uint8))
    shepherd("sim", *(f"--set={each}" for each in settings), "--record", "--out=run")
    shepherd("analyze", "run/bag", "--out=bag")
    for folder in ("bag", "run"):
        page = opened(tmp_path / folder / "report.html")
        text = page.locator("body").inner_text()
        assert "The task: Pen the flock." in text and "Why it ended: The time ran out" in text
        assert "home, where the truth is 0" in text and "it has broken down" in text
        assert page.get_by_role("row", name="broken down").inner_text().endswith(("15 s", "16 s"))
        page.wait_for_function(
            "document.querySelector('canvas').getContext('2d')"
            ".getImageData(30, 30, 1, 1).data.slice(0, 2).reduce((red, green) => red - green) > 200"
        )
    assert "Truly not home at the end: 4" in text and text.count("52.000") == 4


def test_a_shed_is_told_as_a_shed():
    shed = load_scenario("shed")
    result = {"success": True, "penned": 5, "total": 5, "lost": 0, "time_s": 80, "gave_up": None}
    assert verdict(result, shed) == f"Done: {shed.task.count} shed from 5 in 80 s."
    assert Activity.of_release_1("keeping 2 and 3 apart").label == "keeping apart"


def test_a_comparison_has_a_legend_and_says_when_a_run_has_ended(shepherd, opened, tmp_path):
    Path("long.csv").write_text(chased())
    Path("_short.csv").write_text("\n".join(chased().splitlines()[:51]))
    shepherd("compare", "long.csv", "_short.csv", "--out=out")
    page = opened(tmp_path / "out" / "report.html")
    page.get_by_label("Time").first.press("End")
    captions = page.locator("figcaption").all_inner_texts()
    assert ["It ended at 4.5 s" in caption for caption in captions] == [False, True]
    rows = [(0, Metrics(0, 1)), (0, Metrics(1, 1))]
    figure = plots.metrics_figure(({"long": rows, "_short": rows}, "m"), plots.NARROW)
    assert [text.get_text().strip() for text in figure.legends[0].get_texts()] == ["long", "_short"]


def test_a_phone_can_read_the_plots(opened, recorded):
    page = opened(recorded / "report.html")
    page.set_viewport_size({"width": 360, "height": 700})
    page.reload()
    pixels, shown = page.locator("picture img").first.evaluate("it => [it.naturalWidth, it.width]")
    assert pixels == round(plots.NARROW.inches * plots.NARROW.dpi)
    assert 10 / 72 * shown / plots.NARROW.inches > 11  # px, of a label of 10 points
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
