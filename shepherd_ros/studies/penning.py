"""How reliably the headline scenarios are penned, through rendered sensors."""

import multiprocessing
from collections.abc import Iterator
from statistics import mean
from typing import Any

from shepherd_ros.core.loading import load_scenario
from shepherd_ros.sim.lockstep import Lockstep
from shepherd_ros.studies.rows import Row

SCENARIOS = ("demo", "drone", "scattered")
SEEDS = range(1000, 1020)  # kept for reporting: tune on seeds below 1000
NEEDED = 18


def _run(name: str, seed: int) -> dict[str, Any]:
    return Lockstep(load_scenario(name, [f"seed={seed}"])).run()


def measure() -> Iterator[Row]:
    with multiprocessing.get_context("spawn").Pool() as pool:
        for name in SCENARIOS:
            runs = pool.starmap(_run, [(name, seed) for seed in SEEDS], chunksize=1)
            times = [run["time_s"] for run in runs]
            running = mean(run["running_fraction"] for run in runs)
            yield Row(
                f"{name}: runs of {len(runs)} with every animal penned",
                sum(run["success"] for run in runs),
                "at least",
                NEEDED,
                f"mean {mean(times):.0f} s, longest {max(times):.0f} s, running {running:.1%}",
            )
            closest = min(run["min_distance_m"] for run in runs)
            violations = sum(run["violations"] for run in runs)
            yield Row(
                f"{name}: safety violations", violations, "at most", 0, f"closest {closest} m"
            )
