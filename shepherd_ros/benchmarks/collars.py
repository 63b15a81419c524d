"""`bench collars`: real loggers against a second calculation, weeks of collars, and lame sheep."""

import csv
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shepherd_ros.analysis.account import Account
from shepherd_ros.analysis.subject import Moment, Subject
from shepherd_ros.benchmarks.fixtures.costs import cost_of
from shepherd_ros.benchmarks.fixtures.plain_loggers import spread_and_distances
from shepherd_ros.benchmarks.rows import Row
from shepherd_ros.scenario.loading import load_scenario
from shepherd_ros.sim.lockstep import Lockstep
from shepherd_ros.sim.sweep import FIRST_REPORTED_SEED, Result, Sweep

_COLLARS, _WEEK = 200, 7 * 24 * 60  # minutes
_METRE = 1 / 111_000  # degrees
_LAME, _RUNS = 2, 10


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        loggers = Path(os.environ.get("SHEPHERD_DATA", scratch), "goat-loggers")
        if files := sorted(loggers.glob("*.csv")):
            yield from _goats(files, Path(scratch, "goats"))
        yield from _weeks(Path(scratch))
    yield from _flags()


def _goats(files: list[Path], out: Path) -> Iterator[Row]:
    cost_of("analyze", *files, "--out", out)
    spread, walked = spread_and_distances(files)
    frames, goats = (
        list(csv.DictReader((out / name).read_text().splitlines()))
        for name in ("metrics.csv", "animals.csv")
    )
    ours = float(np.mean([float(frame["spread"]) for frame in frames]))
    detail = f"{ours:.2f} m against {spread:.2f}"
    yield Row(
        "goats: spread, % from a second calculation",
        abs(100 * ours / spread - 100),
        "at most",
        2,
        detail,
    )
    worst = max(abs(float(goat["distance_m"]) / walked[goat["id"]] - 1) for goat in goats)
    detail = f"{len(goats)} goats, {min(walked.values()):.0f} to {max(walked.values()):.0f} m"
    yield Row("goats: the worst distance, % from it", 100 * worst, "at most", 2, detail)


def _write_collars(path: Path, collars: int, minutes: int) -> None:
    """In Movebank's form. Each keeps its own second, loses 2% of its fixes, and has wild ones."""
    rng = np.random.default_rng(FIRST_REPORTED_SEED)
    herd = np.cumsum(rng.normal(0, 12, (minutes, 2)), axis=0)
    with path.open("w", encoding="utf-8") as file:
        file.write("timestamp,location-long,location-lat,individual-local-identifier\n")
        for collar in range(collars):
            seconds = 60 * np.arange(minutes) + rng.integers(55) + rng.integers(0, 5, minutes)
            places = np.column_stack(
                [np.interp(seconds / 60, np.arange(minutes), v) for v in herd.T]
            )
            places += 60 * np.sin(seconds[:, None] / rng.uniform(1200, 5400, 2) + collar)
            places += rng.normal(0, 3, herd.shape) + 5000 * (rng.random((minutes, 1)) < 1e-4)
            stamps = (np.datetime64("2024-05-13T00:00:00") + seconds).astype(str)
            kept = rng.random(minutes) > 0.02
            rows = zip(
                stamps[kept].tolist(), (places[kept] * _METRE + (146, -35)).tolist(), strict=True
            )
            file.writelines(f"{when},{x:.6f},{y:.6f},ewe{collar}\n" for when, (x, y) in rows)


def _weeks(folder: Path) -> Iterator[Row]:
    def analysed(collars: int, weeks: int) -> tuple[float, float]:
        with tempfile.TemporaryDirectory(dir=folder) as own:
            _write_collars(path := Path(own, "collars.csv"), collars, weeks * _WEEK)
            cost = cost_of("analyze", path, "--out", Path(own, "report"))
        return cost.wall_s, cost.peak_mb

    seconds, megabytes = analysed(_COLLARS, 1)
    yield Row("a week of 200 collars: time, s", seconds, "at most", 60, "a fix a minute")
    yield Row("a week of 200 collars: memory, MB", megabytes, "at most", 1000, "")
    for name, size in {"ten weeks": (_COLLARS, 10), "2,000 collars": (10 * _COLLARS, 1)}.items():
        longer, most = analysed(*size)
        detail = f"{longer:.0f} s and {most:,.0f} MB"
        yield Row(f"{name}: time, against that", longer / seconds, "at most", 12, detail)


def flagged(job: tuple[int, int]) -> Result:
    """Of a seed of the demo, with so many lame, who come first."""
    seed, lame = job
    settings = [f"seed={seed}", f"flock.lame={lame}", "sensors=positions", "time_limit=400"]
    scenario = load_scenario("demo", [*settings, "until=declared"])
    account, ids = Account(Subject(""), None), np.arange(scenario.flock.count)
    Lockstep(scenario).run(lambda frame: account.add(Moment(frame.t, ids, frame.animals)))
    return {"flags": [row["worth_a_look"] for row in account.table]}


def _flags() -> Iterator[Row]:
    seeds = range(FIRST_REPORTED_SEED, FIRST_REPORTED_SEED + _RUNS)
    jobs = [(seed, lame) for lame in (_LAME, 0) for seed in seeds]
    flags = np.array([run["flags"] for run in Sweep().run(flagged, jobs, "lame sheep")]) != ""
    lame = np.arange(flags.shape[1]) < np.array(jobs)[:, 1:]
    found, false = flags[lame], flags[~lame]
    yield Row(
        "lame sheep flagged, %",
        100 * found.mean(),
        "at least",
        90,
        f"{found.sum()} of {len(found)}",
    )
    yield Row(
        "sound sheep flagged, %", 100 * false.mean(), "at most", 2, f"{false.sum()} of {len(false)}"
    )
