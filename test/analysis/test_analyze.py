import csv
import re

import numpy as np
import pytest

ROWS = [
    (t, name, kind, x + t, y)
    for t in (0.0, 0.5)
    for name, kind, x, y in [
        (1, "sheep", 0, 0), (2, "sheep", 4, 0), (3, "sheep", 4, 3), (4, "sheep", 0, 3),
        (9, "dog", 50, 50),
    ]
]  # fmt: skip
CLEAN = "t,id,kind,x,y\n" + "".join(",".join(map(str, row)) + "\n" for row in ROWS)


def analysed(shepherd, tmp_path, text, *options):
    (tmp_path / "tracks.csv").write_bytes(text.encode())
    return shepherd("analyze", "tracks.csv", "--json", *options)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n").upper(),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        "Trial 5, north field\n\n" + CLEAN.replace("\n", "\n,,,,\n"),
        CLEAN.replace("t,id,kind,x,y", "Time (s), ID, Kind, X [m], Y [m]"),
        re.sub(r"kind,|sheep,|.*dog.*", "", CLEAN),
        "\n".join([CLEAN.split()[0], *CLEAN.split()[:0:-1], CLEAN.split()[1]]),
        CLEAN.replace("\n0.", "\n2026-03-01T10:00:00."),
        CLEAN + "0.5,5,sheep,NA,\n",
        CLEAN.replace("y\n", "y\ns,,,m,m\n"),
        re.sub(r"sheep|.*dog.*", "", CLEAN),
    ],
    ids=range(12),
)  # fmt: skip
def test_a_table_reads_the_same_however_it_was_saved(shepherd, tmp_path, text):
    summary = analysed(shepherd, tmp_path, text).json
    expected = {
        "frames": 2,
        "animals": 4,
        "duration_s": 0.5,
        "hull_area_mean": 12,
        "spread_mean": 2.5,
    }
    assert {key: summary[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", ["header"]),
        ("t,id,x,y\n", ["no animal"]),
        (CLEAN.replace(",y\n", ",yy\n"), ["'y'", "yy"]),
        (CLEAN.replace("kind", "knid"), ["'kind'"]),
        (CLEAN.replace(",x,", ",x (ft),"), ["x", "unit"]),
        (CLEAN.replace("4.5", "four"), ["line 8", "x", "four"]),
        (CLEAN.replace("4.5", "4,5"), ["line 8", "6 values"]),
        (CLEAN.replace("4.5", '"1,234"'), ["line 8", "1,234"]),
        (CLEAN.replace("dog", "dgo"), ["line 6", "dgo", "--animals"]),
        (CLEAN.replace("\n0.", "\n01/02/2026 10:00:00."), ["ambiguous"]),
        (CLEAN.replace("\n0.5", "\n0.0"), ["lines 2 and 7", "two places"]),
        (CLEAN.replace("\n0.5", "\n#VALUE!"), ["line 7", "#VALUE!"]),
        (CLEAN.replace("dog", ""), ["kind"]),
    ],
    ids=range(13),
)
def test_a_bad_table_is_refused_and_leaves_nothing(shepherd, tmp_path, text, words):
    assert analysed(shepherd, tmp_path, text).refused("tracks.csv", *words)
    assert [path.name for path in tmp_path.iterdir()] == ["tracks.csv"]


def test_the_user_may_say_which_kind_is_the_flock(shepherd, tmp_path):
    text = CLEAN.replace("sheep", "Alpaca")
    assert analysed(shepherd, tmp_path, text, "--animals", "alpaca").json["animals"] == 4


def test_a_files_name_stays_text_in_the_report(shepherd, tmp_path):
    (tmp_path / "<img src=x>.csv").write_text(CLEAN)
    shepherd("analyze", "<img src=x>.csv", "--out", "out")
    assert "&lt;img src=x&gt;" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize(
    ("name", "frames", "spread"),
    [
        ("1_drive1", 201, 1.994),
        ("4_drive5", 301, 1.23),
        ("5_drive1", 240, 1.238),
        ("8_drive2", 351, 1.093),
    ],
)
def test_real_drives_give_their_reference_spread(
    shepherd, tmp_path, real_data, name, frames, spread
):
    path = real_data / "real-drives" / f"trial{name}.csv"
    summary = shepherd("analyze", path, "--out", "out", "--json").json
    assert (summary["frames"], summary["animals"]) == (frames, 14)
    rows = list(csv.DictReader((tmp_path / "out" / "metrics.csv").read_text().splitlines()))
    # The reference leaves out the first frame.
    assert np.mean([float(row["spread"]) for row in rows[1:]]) == pytest.approx(spread, abs=6e-4)
