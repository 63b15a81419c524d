import csv
import json
from pathlib import Path

import numpy as np
import pytest


def driven(period=0.1, pause=0.0, begins=0.0, silent=lambda t, n: False):
    """Five sheep with a dog 8 m behind, at 1 m/s but for a dash of 5 s in 40."""
    lines = ["t,id,kind,x,y"]
    for t in np.arange(0, 40.01, period).round(3):
        x, when = t + 2 * np.clip(t - 5, 0, 5), begins + t + pause * (t > 20)
        lines += [f"{when:.3f},{n},sheep,{x:.3f},{n}" for n in range(5) if not silent(t, n)]
        lines.append(f"{when:.3f},moss,dog,{x - 8:.3f},2")
    Path("drive.csv").write_text("\n".join(lines))
    return "drive.csv"


def test_a_pause_is_not_an_observation(shepherd):
    whole = shepherd("analyze", driven(), "--json").json["welfare"]
    ran = shepherd("analyze", driven(pause=600), "--json")
    paused = ran.json["welfare"]
    assert paused["running_percent"]["value"] == pytest.approx(
        whole["running_percent"]["value"], abs=0.5
    )
    assert paused["running_percent"]["in_view"] == pytest.approx(40 / 640, abs=0.002)
    assert paused["flight_distance_m"]["value"] is paused["time_to_settle_s"]["value"] is None
    assert ran.json["gaps"] == {"count": 1, "total_s": 600.1} and "from 20 s" in ran.err


def test_a_silent_tag_is_not_in_view(shepherd):
    path = driven(silent=lambda t, n: n == 0 and 10 < t < 30)
    welfare = shepherd("analyze", path, "--json", "--out", "out").json["welfare"]
    assert welfare["walked_m"]["in_view"] == pytest.approx(0.9, abs=0.005)
    first = next(csv.DictReader(Path("out/animals.csv").read_text().splitlines()))
    assert float(first["observed_s"]) == pytest.approx(20, abs=0.2)
    assert float(first["distance_m"]) == pytest.approx(29, abs=1.5)


def test_animals_that_were_never_seen_together_have_no_spread(shepherd):
    path = driven(silent=lambda t, n: not 8 * n < t < 8 * n + 5)
    summary = shepherd("analyze", path, "--json").json
    assert (summary["animals"], summary["spread_mean"]) == (5, None)


def test_slow_fixes_give_no_figure_that_they_cannot_support(shepherd):
    welfare = shepherd("analyze", driven(period=10), "--json", "--out", "out").json["welfare"]
    given = {key for key, measure in welfare.items() if measure["value"] is not None}
    assert given == {"walked_m", "crowding_per_m2"}
    page = Path("out/report.html").read_text()
    assert "never stirred" not in page and "fixes 10 s apart cannot show it" in page
    rows = csv.DictReader(Path("out/animals.csv").read_text().splitlines())
    assert {row["running_percent"] for row in rows} == {""}


def test_lines_break_at_a_gap(shepherd, opened, tmp_path):
    times = [*range(10), *range(30, 40)]
    lines = (
        f"{1714731300 + t},{n},{5 + t * 1e-5:.6f},{52 + n * 1e-4}" for t in times for n in range(3)
    )
    Path("collars.csv").write_text("\n".join(["t,id,lon,lat", *lines]))
    shepherd("analyze", "collars.csv", "--out", "out")
    features = json.loads(Path("out/tracks.geojson").read_text())["features"]
    assert sum(len(each["properties"]["times"]) - 1 for each in features) == 3 * 18
    assert {step for each in features for step in np.diff(each["properties"]["times"])} == {1}
    page = opened(tmp_path / "out" / "report.html")
    page.get_by_label("Time").first.fill("20")
    assert page.locator("figcaption").inner_text().startswith("A gap")


def test_a_plot_breaks_at_a_gap():
    from shepherd_ros.analysis import plots
    from shepherd_ros.analysis.metrics import Metrics

    rows = [(int(t > 5), Metrics(t, 3, 1.0)) for t in (0, 1, 600, 601)]
    line = plots.metrics_figure(({"": rows}, "m"), plots.WIDE).axes[0].lines[0]
    assert np.isnan(line.get_ydata()).tolist() == [False, False, True, False, False]


def test_a_dated_table_says_dates(shepherd):
    shepherd("analyze", driven(begins=1714731300), "--out", "out")
    assert "moss, at 2024-05-03 10:15:" in Path("out/report.html").read_text()
