import csv
import subprocess
import sys

import numpy as np
import pytest

from shepherd_ros.analysis.options import Options
from shepherd_ros.core.errors import InputError
from shepherd_ros.scenario import documents
from shepherd_ros.scenario.world import Breed
from shepherd_ros.studies.fitting.drives import read_drives
from shepherd_ros.studies.fitting.replay import Measures, simulated
from shepherd_ros.studies.papers.findings import Claim


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def drive(seconds=20, dog="dog", separator=","):
    """Five sheep walk east at 1 m/s, with a dog 5 m behind."""
    rows = [("t", "id", "kind", "x", "y")]
    for t in np.arange(0, seconds, 0.5).tolist():
        rows += [(t, n, "sheep", t + n % 2, n - 2 + 0.01 * t) for n in range(5)]
        rows.append((t, "rex", dog, t - 5, 0))
    return "\n".join(separator.join(map(str, row)) for row in rows)


def test_a_study_writes_its_figure_numbers_and_claims(shepherd, tmp_path):
    ran = shepherd("study", "Noisy-Herds", "--out=study", "--json")
    assert ran.status == 0 and (tmp_path / "study" / "noisy-herds.png").exists()
    with (tmp_path / "study" / "claims.csv").open(encoding="utf-8-sig") as file:
        assert [row["claim"] for row in csv.DictReader(file)] == [
            claim["claim"] for claim in ran.json["claims"]
        ]


def test_a_claim_that_fails_says_so_and_why():
    claim = Claim("Sheep fly.", False, "None did.", "They are heavy.")
    assert str(claim).startswith("FAILS") and claim.as_json()["likely_reason"] == "They are heavy."


@pytest.mark.parametrize(
    ("arguments", "why"),
    [(["strombomb"], "'strombom'"), (["real-drives"], "folder"), (["fat", "demo"], "no input")],
)
def test_a_wrong_study_is_refused(shepherd, arguments, why):
    assert shepherd("study", *arguments).refused(why)


def test_a_lone_drive_is_halved_however_it_was_saved(tmp_path):
    (tmp_path / "plain.csv").write_text(drive())
    (tmp_path / "excel.csv").write_text("Tuesday\n\n" + drive(20, "Dog", ";").replace(".", ","))
    plain, excel = (read_drives([tmp_path / name]) for name in ("plain.csv", "excel.csv"))
    assert len(plain) == 2 and [d.digest for d in plain] == [d.digest for d in excel]
    measures = Measures.of(plain[0].animals, plain[0].dogs)
    assert (measures.speed, measures.polarisation) == pytest.approx((1, 1), abs=0.01)


@pytest.mark.parametrize(
    ("table", "why"),
    [(drive(dog="person"), "no dog"), (drive(5), "no drive"), (drive(10), "two different drives")],
    ids=["no dog", "too short", "only one"],
)
def test_tracks_that_cannot_be_fitted_are_refused(tmp_path, table, why):
    (tmp_path / "tracks.csv").write_text(table)
    with pytest.raises(InputError, match=why):
        read_drives([tmp_path])


def test_drives_may_come_from_one_logger_each(tmp_path):
    for row in drive(40).splitlines()[1:]:
        t, name, kind, x, y = row.split(",")
        path = tmp_path / f"{'moss' if kind == 'dog' else name}.csv"
        with path.open("a") as file:
            file.write("t,lon,lat\n" * (not file.tell()))
            file.write(f"{t},{float(x) / 111_320:.9f},{1 + float(y) / 110_574:.9f}\n")
    drives = read_drives([tmp_path], Options(dogs=("moss",), start="20"))
    assert sum(len(each.animals) for each in drives) == pytest.approx(200, abs=6)
    assert Measures.of(drives[0].animals, drives[0].dogs).speed == pytest.approx(1, abs=0.01)


def test_the_published_model_is_too_wide_for_the_real_drives(real_data):
    drives = read_drives([real_data / "real-drives"])
    real = np.mean([Measures.of(each.animals, each.dogs).spread for each in drives])
    assert np.mean([simulated(each, None, range(2)).spread for each in drives]) > 2 * real


@pytest.mark.long
def test_a_fitted_breed_moves_as_the_tracks_do(shepherd, tmp_path):
    (tmp_path / "tracks.csv").write_text(drive(17))
    command = [sys.executable, "-m", "shepherd_ros", "fit", "tracks.csv", "--out=mine.yaml"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as stopped:
        next(line for line in stopped.stderr if line.startswith("round 2 of"))
        stopped.terminate()
        assert "Traceback" not in stopped.communicate()[1] and stopped.returncode == 130
    assert documents.load(Breed, so_far := tmp_path / "unfinished-mine.yaml").species == "sheep"
    claims = shepherd("fit", "tracks.csv", "--out=mine.yaml", "--json").json["claims"]
    assert not so_far.exists()
    assert sum(claim["holds"] for claim in claims) >= 3
    assert documents.load(Breed, tmp_path / "mine.yaml").walk_speed < 2
    assert shepherd("fit", "tracks.csv", "--out=mine.yaml").refused("exists")
