"""`bench analysis`: how true a video's measures are, and how analysis grows with length."""

import csv
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shepherd_ros.benchmarks.fixtures.costs import cost_of
from shepherd_ros.benchmarks.fixtures.flyover import FIELD_OF_VIEW, RATE, film
from shepherd_ros.benchmarks.rows import Row
from shepherd_ros.core.geometry import Array
from shepherd_ros.scenario.loading import load_scenario
from shepherd_ros.scenario.scenario import Scenario
from shepherd_ros.sim.lockstep import Lockstep
from shepherd_ros.sim.sweep import FIRST_REPORTED_SEED

_SEED = f"seed={FIRST_REPORTED_SEED}"
_FILMED_FROM, _FILMED_FOR = 120, 20  # s into the run, by when the mob is drawn together


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield from _gate800(folder)
        demo = load_scenario("demo", [_SEED, "sensors=positions"])
        flock = _flock(demo, 40, 60)
        for seconds in (6, 60):
            film(demo, flock[: seconds * RATE], folder / f"{seconds}.mp4", 25.0, 640)
        yield from _growth("video", folder / "6.mp4", folder / "60.mp4")
        for seconds in (12, 120):
            limit = f"time_limit={seconds}"
            cost_of(
                "sim",
                "demo",
                "--set",
                limit,
                "--set",
                _SEED,
                "--record",
                "--out",
                folder / str(seconds),
            )
        yield from _growth("bag", folder / "12" / "bag", folder / "120" / "bag")


def _gate800(folder: Path) -> Iterator[Row]:
    scenario, video, height = load_scenario("gate800", [_SEED]), folder / "gate800.mp4", 70.0
    truth = film(scenario, _flock(scenario, _FILMED_FROM, _FILMED_FOR), video, height, 2560)
    camera = (
        "--height",
        height,
        "--fov",
        FIELD_OF_VIEW,
        "--gate",
        "{:.1f},{:.1f}".format(*truth.gate),
    )
    cost_of("analyze", video, *camera, "--out", folder / "gate800")
    with (folder / "gate800" / "metrics.csv").open() as file:
        rows = [
            [row[key] for key in ("hull_area", "gate_distance", "count")]
            for row in csv.DictReader(file)
        ]
    areas, distances, counts = np.array(rows, float).T
    area_errors, errors = (
        100 * np.abs(areas / truth.hull_areas - 1),
        np.abs(distances - truth.gate_distances),
    )
    detail = (
        f"mean {area_errors.mean():.1f}; {counts.min():.0f} to {counts.max():.0f} of 800 counted"
    )
    yield Row(
        "gate800 video: worst hull area error, %", float(area_errors.max()), "at most", 10, detail
    )
    yield Row(
        "gate800 video: worst gate distance error, m",
        float(errors.max()),
        "at most",
        2,
        f"mean {errors.mean():.2f}",
    )


def _flock(scenario: Scenario, start: float, seconds: float) -> list[tuple[Array, Array]]:
    run, frames = Lockstep(scenario), []
    while run.world.t < start + seconds:
        run.step()
        if run.world.t > start:
            frames.append((run.world.herd.positions.copy(), run.world.herd.headings.copy()))
    return frames


def _growth(name: str, short: Path, long: Path) -> Iterator[Row]:
    (t0, m0, _), (t1, m1, _) = (
        cost_of("analyze", path, "--out", f"{path}-report") for path in (short, long)
    )
    yield Row(f"ten times the {name}: time", t1 / t0, "at most", 12, f"{t0:.1f} s, then {t1:.1f} s")
    yield Row(
        f"ten times the {name}: memory", m1 / m0, "at most", 1.5, f"{m0:.0f} MB, then {m1:.0f} MB"
    )
