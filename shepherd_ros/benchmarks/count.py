"""Whether the robots' own count, and their word that the job is done, can be believed."""

from collections.abc import Iterator
from statistics import mean, median

from shepherd_ros.benchmarks.fixtures.scenario_runs import run_seeds
from shepherd_ros.benchmarks.rows import Row
from shepherd_ros.sim.sweep import Result, Sweep

#: A quadcopter's runs take four times as long to simulate.
RUNS = {"demo": 160, "drone": 40}
SOON = 60.0  # s
#: These cannot walk round a flock to count it. Each works these head counts, on so many seeds.
SHORT_SIGHTED, HEADS, SEEDS = ("spot", "go2"), (12, 30), 10


def measure(sweep: Sweep) -> Iterator[Row]:
    every = {name: run_seeds(sweep, name, runs, "until=declared") for name, runs in RUNS.items()}
    for name, runs in every.items():
        yield from judged(name, runs)
    runs = [run for these in every.values() for run in these]
    unlisted = sum(bool(run["unlisted"]) for run in runs)
    yield Row("runs that left a healthy animal unlisted", unlisted, "at most", 0, f"of {len(runs)}")
    for profile in SHORT_SIGHTED:
        settings = ((f"robots.0.profile={profile}", f"flock.count={heads}") for heads in HEADS)
        runs = [run for each in settings for run in run_seeds(sweep, "demo", SEEDS, *each)]
        shares = [run["counted"]["estimate"] / run["penned"] for run in runs if run["penned"]]
        detail = (
            f"{len(runs)} runs, of which {sum(run['success'] for run in runs)} penned them all; "
            f"it counted {min(shares):.0%} to {max(shares):.0%} of those that were home"
        )
        yield _bounds_hold(profile, runs, detail)


def _bounds_hold(name: str, runs: list[Result], detail: str = "") -> Row:
    held = mean(run["counted"]["low"] <= run["penned"] <= run["counted"]["high"] for run in runs)
    return Row(f"{name}: bounds hold the truth, %", 100 * held, "at least", 95, detail)


def judged(name: str, runs: list[Result]) -> Iterator[Row]:
    """The truth is the number that were home when the run ended."""
    counts = [(run["counted"], run["penned"], run["total"]) for run in runs]
    errors = [abs(count["estimate"] - home) for count, home, _ in counts]
    close = mean(
        error <= max(1, 0.02 * run["total"]) for error, run in zip(errors, runs, strict=True)
    )
    detail = (
        f"{len(runs)} runs; exact in {mean(not e for e in errors):.0%}, at worst {max(errors)} out"
    )
    yield Row(f"{name}: count within one animal or 2%, %", 100 * close, "at least", 90, detail)
    yield _bounds_hold(name, runs)
    widths = [100 * (count["high"] - count["low"]) / total for count, _, total in counts]
    detail = f"under 10% in {mean(width < 10 for width in widths):.0%} of runs"
    yield Row(f"{name}: mean width of the bounds, %", mean(widths), "at most", 10, detail)
    waits = [
        run["declared_done_s"] - run["truly_done_s"]
        for run in runs
        if run["success"] and run["declared_done_s"] is not None
    ]
    soon = 100 * sum(wait <= SOON for wait in waits) / len(runs)
    detail = f"median {median(waits):.0f} s" if waits else ""
    yield Row(
        f"{name}: declared within {SOON:.0f} s of being done, %", soon, "at least", 90, detail
    )
