"""Users' files are never lost."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from shepherd_ros.scenario.loading import load_scenario

SHORT = "--set=sensors=positions", "--set=time_limit=2", "--set=flock.count=5"
MINE = "# my own notes\n"


def own_scenario(path="mine/scenario.yaml"):
    from shepherd_ros.scenario.documents import as_yaml

    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text := MINE + as_yaml(load_scenario("demo")))
    return text


def started(*arguments, **more):
    command = [sys.executable, "-m", "shepherd_ros", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **more)


def test_a_run_keeps_its_input_and_whatever_else_is_the_users(shepherd):
    scenario = own_scenario()
    theirs = [Path("mine", name) for name in ("bag/may/a.mcap", "bag/notes.txt", "tracks.csv")]
    for path in theirs:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(MINE)
    for source in ("mine/scenario.yaml", "mine/scenario.yaml", "demo"):
        assert shepherd("sim", source, *SHORT, "--out=mine", "--record", "--overwrite").status == 1
        assert Path("mine/scenario.yaml").read_text() == scenario
    assert {path.read_text() for path in (*theirs[:2], Path("mine/tracks-kept.csv"))} == {MINE}
    assert [path.name for path in Path("mine").glob("*kept*")] == ["tracks-kept.csv"]
    for source in ("mine", "mine/bag"):
        assert shepherd("analyze", source, "--json").json["result"]["total"] == 5
    assert shepherd("analyze", "mine", "--json").json["animals"] == 5


def test_another_recording_in_the_way_is_refused_and_kept(shepherd, recorded):
    shutil.copytree(recorded, "run")
    Path("run/bag/field.mcap").write_text(MINE)
    before = sorted(Path("run").rglob("*"))
    assert shepherd("sim", *SHORT, "--out=run", "--record", "--overwrite").refused("field.mcap")
    assert sorted(Path("run").rglob("*")) == before


def test_nothing_of_the_last_run_stays_beside_the_new(shepherd, recorded):
    shutil.copytree(recorded, "run")
    Path("run/animals.csv").write_text(MINE)
    home = "--set=flock.starts=[{centre: [22, 50], radius: 2}]", "--set=hold_for=0"
    assert shepherd("sim", *SHORT, *home, "--out=run", "--overwrite").status == 0
    assert not any(Path("run", name).exists() for name in ("bag", "resume.yaml"))
    assert Path("run/animals-kept.csv").read_text() == MINE


def test_a_run_may_be_carried_on_in_its_own_folder(shepherd):
    shepherd("sim", *SHORT, "--out=run")
    for name, following in (("resume", "resume-next"), ("resume-next", "resume")):
        text = (path := Path("run", f"{name}.yaml")).read_text()
        assert f"run/{following}.yaml" in shepherd("sim", path, "--out=run", "--overwrite").err
        assert path.read_text() == text


def test_resuming_undoes_nothing(shepherd):
    settings = (
        "robots=[{name: dog, start: [68, 46]}, {name: pup, start: [68, 56]}]",
        "events=[{at: 1, lose: pup}, {at: 2, link: false}, {at: 3, shock: 5}, {at: 9, link: true}]",
        "people=[{at: [140, 5], walks_to: [140, 95]}]",
        *("link=true", "time_limit=4", "flock.lying=2"),
        "flock.positions=[[90, 50], [91, 50], [92, 50], [70, 46], [120, 80]]",
    )
    shepherd("sim", *SHORT, *(f"--set={each}" for each in settings), "--out=run")
    resumed = load_scenario("run/resume.yaml")
    assert not resumed.is_working("pup", 0)
    assert [resumed.is_linked("dog", t) for t in (0, 4.9, 5)] == [False, False, True]
    assert [(event.at, event.shock) for event in resumed.events if event.shock] == [(0, 4)]
    assert resumed.people[0].at == pytest.approx((140, 5 + 1.3 * 4))
    assert (resumed.flock.lying, resumed.flock.positions[-1]) == (1, (120, 80))
    assert shepherd("sim", "run/resume.yaml").status == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.long
def test_a_run_that_is_stopped_keeps_its_result(shepherd, number):
    with started("sim", "--set=sensors=positions", "--record", "--out=run") as process:
        next(line for line in process.stderr if "penned" in line)
        process.send_signal(number)
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1] and process.returncode == 130
    assert json.loads(Path("run/result.json").read_text())["reason"] == "interrupted"
    assert Path("run/resume.yaml").exists() and Path("run/report.html").exists()
    assert shepherd("analyze", "run/bag", "--json").json["result"]["reason"] == "interrupted"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.long
def test_an_analysis_that_is_stopped_does_not_block_its_retry(shepherd, number):
    rows = (f"{t},{n},{n},{n * n}" for t in range(30_000) for n in range(3))
    Path("long.csv").write_text("\n".join(["t,id,x,y", *rows]))
    with started("analyze", "long.csv", "--out=out") as process:
        while not list(Path("out").glob("*/tracks.csv")) and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(number)
        process.communicate()
    assert number == signal.SIGKILL or (process.returncode == 130 and not Path("out").exists())
    assert shepherd("analyze", "long.csv", "--to=5", "--out=out").status == 0


@pytest.mark.parametrize(
    ("arguments", "size", "name"),
    [
        (["sim", "--record", "--set=time_limit=30"], 600_000, "out/bag/bag_0.mcap"),
        (["analyze", "long.csv"], 10_000, "out/metrics.csv"),
        (["analyze", "long.csv", "--to=9"], 10_000, "out/metrics.png"),
    ],
)
@pytest.mark.long
def test_a_full_disk_names_the_file(shepherd, arguments, size, name):
    Path("long.csv").write_text("\n".join(["t,id,x,y", *(f"{t},1,0,0" for t in range(999))]))
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}
    with started(*arguments, "--out=out", **full) as process:
        said = process.communicate()[1]
    assert process.returncode == 2 and "Traceback" not in said
    assert said.splitlines()[-1] == f"shepherd: {name}: File too large"
