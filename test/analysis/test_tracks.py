import csv
import json
import math
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from pyproj import Geod

from shepherd_ros.benchmarks.fixtures.plain_loggers import spread_and_distances

CORNERS = {"ann": (0, 0), "bea": (4, 0), "cat": (4, 3), "dot": (0, 3)}
SPREAD = 2.5
BEGINS = datetime(2024, 5, 14, 23, 59, 45)


def degrees(east, north, lon=-64.2, lat=-31.4):
    bearing, metres = math.degrees(math.atan2(east, north)), math.hypot(east, north)
    return Geod(ellps="WGS84").fwd(lon, lat, bearing, metres)[:2]


def walk(seconds=40, period=1.0, stagger=0.0, begins=BEGINS, **place):
    """Four ewes that walk east at 0.8 m/s, through midnight: name, time, longitude and latitude."""
    for step in np.arange(0, seconds, period):
        for index, (name, (x, y)) in enumerate(CORNERS.items()):
            t = step + index * stagger
            yield name, begins + timedelta(seconds=t), *degrees(x + 0.8 * t, y, **place)


def written(header, form, path="collars.csv", rows=None):
    lines = (form.format(id=n, t=t, lon=lon, lat=lat) for n, t, lon, lat in rows or walk())
    Path(path).write_text("\n".join([header, *lines]) + "\n", encoding="utf-8")
    return path


def plain(rows=None, path="collars.csv"):
    return written("id,time,lon,lat", "{id},{t},{lon:.8f},{lat:.8f}", path, rows)


def table(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def assert_is_the_walk(ran, seconds=39):
    assert ran.status == 0, ran.err
    assert (ran.json["animals"], ran.json["duration_s"]) == (4, pytest.approx(seconds, abs=1))
    assert ran.json["spread_mean"] == pytest.approx(SPREAD, abs=0.01)
    assert ran.json["welfare"]["walked_m"]["value"] == pytest.approx(0.8 * seconds, abs=1)


PLACE = "{lat:.8f},{lon:.8f}"


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("ID,Date,Time,Latitude,Longitude", "{id},{t:%d/%m/%Y},{t:%H:%M:%S}," + PLACE),
        ("Collar ID,DateTime,Lat (°),Lng (°)", "{id},{t:%m/%d/%y %I:%M:%S %p}," + PLACE),
        ("tag,UTC_Date,UTC_Time,lat,long", "{id},{t:%d-%b-%Y},{t:%H%M%S}," + PLACE),
        ("id,date,lat,lon", '{id},"{t:%a, %B %d, %Y %H:%M:%S} GMT",' + PLACE),
        ("id,timestamp,lat,lon", "{id},{t:%Y-%m-%dT%H:%M:%S}+10:00," + PLACE),
        ("id,time,lat,lon", "{id},{t:%H:%M:%S}," + PLACE),
        ("t,id,x,y", "{t},{id},{lon:.8f},{lat:.8f}"),
    ],
)
def test_collars_read_the_same_however_they_spell_it(shepherd, header, form):
    assert_is_the_walk(shepherd("analyze", written(header, form), "--json", "--out", "out"))
    first = json.loads(Path("out/tracks.geojson").read_text())["features"][0]
    assert first["geometry"]["coordinates"][0] == pytest.approx([-64.2, -31.4], abs=1e-6)


@pytest.mark.parametrize("spelt", ["31.5S", "S 31° 30.0'", "31°30'00\"S", "-31 30 0", "\u221231,5"])
def test_degrees_may_have_minutes_and_a_hemisphere(shepherd, spelt):
    with Path("one.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("t", "lat", "lon"), (0, spelt, "64W"), (1, spelt, "64W")])
    assert "-31.50000, -64.00000" in shepherd("analyze", "one.csv").err


def test_a_flock_may_cross_the_date_line(shepherd):
    assert_is_the_walk(shepherd("analyze", plain(walk(lon=179.9998)), "--json"))


def test_movebanks_outliers_spare_tags_and_dogs_are_not_the_flock(shepherd):
    header = "visible,timestamp,location-long,location-lat,"
    header += "individual-taxon-canonical-name,tag-local-identifier,individual-local-identifier"
    path = Path(written(header, "true,{t},{lon},{lat},Ovis aries,7,{id}", rows=walk(stagger=0.2)))
    more = "false,{0},-64.2001,-31.4,Ovis aries,7,ann\ntrue,{0},-64,-31,,8,\n"
    more += "true,{0},-64.2,-31.4001,Canis familiaris,9,moss\n"
    path.write_text(path.read_text() + more.format("2024-05-14 23:59:50.600"))
    assert_is_the_walk(ran := shepherd("analyze", path, "--json"), 38)
    assert ran.json["set_aside"] == {"marked": 1, "no_animal": 1} and "moss" in ran.err


def test_a_date_that_could_be_either_is_refused_until_the_user_says(shepherd):
    rows = walk(begins=datetime(2024, 2, 1, 9))
    path = written("id,date,time,lat,lon", "{id},{t:%d/%m/%Y},{t:%X}," + PLACE, rows=rows)
    assert shepherd("analyze", path).refused("01/02/2024", "ambiguous", "--dates")
    assert_is_the_walk(shepherd("analyze", path, "--dates", "day-first", "--json", "--out", "out"))
    assert "2024-02-01 09:00:00" in Path("out/report.html").read_text()


def test_the_user_may_name_columns(shepherd):
    path = written("Tier;Zeit;Breite;Länge", "{id};{t};{lat};{lon}")
    assert shepherd("analyze", path).refused("--column")
    named = "id=Tier", "time=zeit", "Latitude=Breite"
    options = [f"--column={each}" for each in named]
    assert shepherd("analyze", path, *options).refused("'lon'", "Länge")
    assert_is_the_walk(shepherd("analyze", path, *options, "--column=lon=Länge", "--json"))


def loggers(header, form, suffix=".csv", footer=""):
    Path("herd").mkdir()
    for name in CORNERS:
        rows = [row for row in walk(stagger=0.25) if row[0] == name]
        path = Path(written(header, form, f"herd/{name}{suffix}", rows))
        path.write_text(path.read_text() + footer)
    return sorted(Path("herd").iterdir())


def test_each_logger_may_have_its_own_file_and_its_own_instants(shepherd):
    files = loggers("time,lat,lon", "{t:%H:%M:%S.%f}," + PLACE)
    assert_is_the_walk(shepherd("analyze", *files, "--json", "--out", "out"), 38)
    assert [row["id"] for row in table("out/animals.csv")] == list(CORNERS)
    assert_is_the_walk(shepherd("analyze", "herd", "--json"), 38)
    assert shepherd("analyze", "herd", "--dog", "Dot", "--json").json["animals"] == 3
    assert shepherd("analyze", "herd", "--dog", "dott").refused("'dot'")
    rows = shepherd("compare", "herd", plain(), "--from", "10s", "--json").json["rows"]
    assert [round(row["spread_mean"], 1) for row in rows] == [SPREAD, SPREAD]
    assert max(row["duration_s"] for row in rows) == 29


def test_loggers_that_all_call_themselves_1_are_not_taken_for_one(shepherd):
    files = [plain([("1", *row[1:]) for row in walk() if row[0] == n], f"{n}.csv") for n in CORNERS]
    assert shepherd("analyze", *files).refused("two places", "--column id=")
    assert_is_the_walk(shepherd("analyze", *files, "--column", "id=", "--json"))


def test_doubtful_names_are_said(shepherd):
    assert "no column `id`" in shepherd("analyze", loggers("t,lat,lon", "{t}," + PLACE)[0]).err
    first, *rest = walk()
    assert "counted: amn." in shepherd("analyze", plain([("amn", *first[1:]), *rest])).err


def test_gpx_is_read(shepherd):
    opening = '<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><name>Log</name><trkseg>'
    point = '<trkpt lat="{lat}" lon="{lon}"><ele>3</ele><time>{t:%Y-%m-%dT%X.%f}Z</time></trkpt>'
    files = loggers(opening, point, ".GPX", "</trkseg></trk></gpx>")
    assert_is_the_walk(shepherd("analyze", *files, "--json"), 38)
    tracks = (f.read_text().replace("Log", f.stem).partition("<trk>")[2][:-6] for f in files)
    Path("all.gpx").write_text(f"<gpx><trk>{'<trk>'.join(tracks)}</gpx>")
    assert_is_the_walk(shepherd("analyze", "all.gpx", "--json"), 38)
    Path("bomb.gpx").write_text('<!DOCTYPE gpx [<!ENTITY a "aa">]><gpx>&a;</gpx>')
    assert shepherd("analyze", "bomb.gpx").refused("entities")


def test_a_trackers_output_needs_its_scale_and_rate(shepherd):
    boxes = [
        f"{frame + 1},{n + 10 * (frame > 40)},{10 * x + 4 * frame - n},{10 * y},{2 * n},8,1,-1,-1"
        for frame in range(79)
        for n, (x, y) in enumerate(CORNERS.values(), 1)
    ]
    Path("mot.txt").write_text("Flight 3\n\n" + ",\n".join(boxes))
    assert shepherd("analyze", "mot.txt").refused("--rate", "--scale")
    assert shepherd("analyze", "mot.txt", "--rate", 2).refused("--scale")
    assert_is_the_walk(ran := shepherd("analyze", "mot.txt", "--rate=2", "--scale=0.1", "--json"))
    assert "8 tracks" in ran.err


def test_bad_fixes_are_set_aside_and_located(shepherd):
    rows = list(walk(200))
    for index in (0, 200, 204, 208, 400, 408):  # the very first, a burst, and two that nearly meet
        rows[index] = (*rows[index][:2], -64.3, -31.4)
    rows[101] = (rows[101][0], datetime(1999, 8, 22), *rows[101][2:])
    rows[102] = (*rows[102][:2], 0, 0)
    rows[103] = (rows[103][0], "2024-05-15 25:00:34", *rows[103][2:])
    rows += [rows[50], (*rows[51][:2], -64.20005, -31.4), ("ann", "##", 1, 1)]
    ran = shepherd("analyze", plain(rows), "--json", "--out", "out")
    assert ran.json["spread_mean"] == pytest.approx(SPREAD, abs=0.01)
    assert ran.json["welfare"]["walked_m"]["value"] == pytest.approx(0.8 * 199, abs=0.1)
    assert {int(row["line"]) - 2: row["why"] for row in table("out/set-aside.csv")} == {
        **dict.fromkeys((0, 200, 204, 208, 400, 408), "jump"),
        **{101: "stray_time", 102: "no_position", 103: "impossible_time", 802: "garbled"},
        **dict.fromkeys((800, 801), "repeated_time"),
    }
    assert "6 rows with an impossible jump" in ran.err and "collars.csv, line 2, 202" in ran.err


def test_a_track_that_leaps_and_stays_is_broken_there(shepherd):
    lines = (f"{t / 10},{n},{t / 10 + 90 * (t > 200)},{n}" for t in range(400) for n in range(3))
    Path("leap.csv").write_text("\n".join(["t,id,x,y", *lines]))
    welfare = shepherd("analyze", "leap.csv", "--json").json["welfare"]
    assert welfare["running_percent"]["value"] == 0
    assert welfare["walked_m"]["value"] == pytest.approx(39, abs=1)


def test_tags_on_their_own_clocks_keep_the_corners_of_their_paths(shepherd):
    lines = (f"{60 * t + 30 * n},{n},{20 * (t % 2)},{n}" for t in range(101) for n in range(2))
    Path("zigzag.csv").write_text("\n".join(["t,id,x,y", *lines]))
    shepherd("analyze", "zigzag.csv", "--out", "out")
    walked = [float(row["distance_m"]) for row in table("out/animals.csv")]
    assert walked == pytest.approx([2000, 2000], rel=0.011)


@pytest.mark.parametrize(
    ("start", "end"),
    [("10", "30"), ("10s", "0.5min"), ("23:59:55", "0:00:15"), ("14/5/2024 23:59:55", "00:00:15")],
)
def test_a_stretch_may_be_chosen(shepherd, start, end):
    assert_is_the_walk(shepherd("analyze", plain(), "--from", start, "--to", end, "--json"), 20)


def test_a_stretch_with_nothing_in_it_says_what_there_is(shepherd, recorded):
    assert shepherd("analyze", plain(), "--from", "2024-06-01").refused("2024-05-14 23:59:45")
    assert shepherd("analyze", plain(), "--from", "20", "--to", "10").refused("not after")
    assert shepherd("analyze", plain(), "--to", "noon").refused("--to", "noon")
    assert shepherd("analyze", plain(), "--to", "2024-05-14", "--json").json["duration_s"] == 14
    for source in (recorded, recorded / "bag"):
        summary = shepherd("analyze", source, "--from", 4, "--to", 9, "--json").json
        assert summary["duration_s"] == pytest.approx(5, abs=0.3)


@pytest.mark.parametrize(
    ("name", "options", "spread"),
    [
        ("movebank.csv", [], 2.58),
        ("unsynchronised.csv", [], 2.58),
        ("collars-date-and-time.csv", [], 2.49),
        ("xy-degrees.csv", [], 2.49),
        ("mot.txt", ["--scale=0.1", "--rate=1"], 2.49),
    ],
)
def test_the_shared_cases_give_their_values(shepherd, real_data, name, options, spread):
    if not (path := real_data.parent / "cases" / name).exists():
        pytest.skip("the shared cases are not beside SHEPHERD_DATA")
    summary = shepherd("analyze", path, *options, "--json").json
    assert (summary["animals"], round(summary["spread_mean"], 2)) == (6, spread)


def test_real_loggers_agree_with_a_second_calculation(shepherd, real_data):
    files = sorted((real_data / "goat-loggers").glob("*.csv"))
    summary = shepherd("analyze", *files, "--json", "--out", "out").json
    spread, walked = spread_and_distances(files)
    assert (summary["animals"], summary["duration_s"]) == (8, 3599)
    assert summary["spread_mean"] == pytest.approx(spread, rel=0.01)
    ours = {row["id"]: float(row["distance_m"]) for row in table("out/animals.csv")}
    assert ours == pytest.approx(walked, rel=0.01)
