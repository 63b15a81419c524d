"""How reliably the headline scenarios are penned, through rendered sensors."""

from collections.abc import Iterator
from statistics import mean

from shepherd_ros.benchmarks.fixtures.scenario_runs import in_brief, run_seeds
from shepherd_ros.benchmarks.rows import Row
from shepherd_ros.sim.sweep import Sweep

SEEDS = 20
#: Each scenario, and how many of its runs must succeed.
SCENARIOS = {"demo": 18, "drone": 18, "scattered": 20}


def measure(sweep: Sweep) -> Iterator[Row]:
    for name, needed in SCENARIOS.items():
        runs = run_seeds(sweep, name, SEEDS)
        penned = sum(run["success"] for run in runs)
        title = f"{name}: runs of {SEEDS} with every animal penned"
        yield Row(title, penned, "at least", needed, in_brief(runs))
        if name == "scattered":
            yield Row(
                f"{name}: mean time, s", mean(run["time_s"] for run in runs), "at most", 550, ""
            )
        violations = sum(run["violations"] for run in runs)
        yield Row(f"{name}: safety violations", violations, "at most", 0, "")
