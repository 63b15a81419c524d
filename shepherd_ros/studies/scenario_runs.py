"""A shipped scenario and a seed, as one job of a sweep."""

from dataclasses import dataclass
from statistics import mean

from shepherd_ros.core.loading import load_scenario
from shepherd_ros.sim.lockstep import Lockstep
from shepherd_ros.studies.fields import FIRST_REPORTED_SEED
from shepherd_ros.studies.sweep import Result, Sweep


@dataclass(frozen=True)
class ScenarioRun:
    name: str
    settings: tuple[str, ...]


def _run(job: ScenarioRun) -> Result:
    return Lockstep(load_scenario(job.name, job.settings)).run()


def run_seeds(sweep: Sweep, name: str, count: int, *settings: str) -> list[Result]:
    seeds = range(FIRST_REPORTED_SEED, FIRST_REPORTED_SEED + count)
    return sweep.run(_run, [ScenarioRun(name, (*settings, f"seed={s}")) for s in seeds], name)


def in_brief(runs: list[Result]) -> str:
    times = [run["time_s"] for run in runs]
    return (
        f"mean {mean(times):.0f} s, longest {max(times):.0f} s, "
        f"running {mean(run['running_fraction'] for run in runs):.1%}, "
        f"closest {min(run['min_distance_m'] for run in runs)} m"
    )
