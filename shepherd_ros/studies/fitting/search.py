"""Searches for the breed whose replays measure most like the real drives."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import click
import numpy as np

from shepherd_ros.core.geometry import Array
from shepherd_ros.scenario import documents
from shepherd_ros.scenario.world import Breed
from shepherd_ros.sim.sweep import Result, Sweep
from shepherd_ros.studies.fitting.drives import RealDrive
from shepherd_ros.studies.fitting.replay import Measures, simulated

Keep = Callable[[Breed, str], None]

#: A drive shows nothing of grazing, so the rest stay as the shipped breed has them.
BOUNDS = {
    "flight_distance": (3.0, 60.0),
    "lightness": (0.05, 1.0),
    "copying": (0.1, 20.0),
    "bunching": (0.1, 20.0),
    "whim": (0.005, 2.0),
    "huddle": (0.2, 10.0),
    "walk_speed": (0.5, 3.0),
    "run_speed": (2.0, 6.0),
    "turn_rate": (0.5, 10.0),
    "flightiness": (0.02, 1.0),
}
_LOW, _HIGH = np.log(list(BOUNDS.values())).T
_CANDIDATES, _KEPT, _REPLAYS = 24, 6, 6
_FLOORS = np.array([0.0, 0.0, 0.0, 0.0, 0.3])  # so that a rare measure's ratio does not rule
_PRIOR = 0.02  # how hard a value is held to the shipped breed's, where the drives do not care
_JUDGING = range(900, 912)


@dataclass(frozen=True)
class _Round:
    """One generation of one search, which is kept so that a fit that is stopped can go on."""

    drives: tuple[RealDrive, ...]
    seed: int
    #: What the last round gave, as JSON. It is empty for the first.
    before: str = ""
    #: Whether it only judges where the search has come to.
    judging: bool = False


def shipped_breed(species: str) -> Breed:
    name = "cattle" if species == "cattle" else "merino"
    return documents.load(Breed, documents.locate(name, "breeds"))


def _with(breed: Breed, logs: Array) -> Breed:
    values: dict[str, Any] = dict(zip(BOUNDS, np.exp(logs).round(3).tolist(), strict=True))
    values["run_speed"] = max(values["run_speed"], round(1.5 * values["walk_speed"], 3))
    return replace(breed, **values)


def _search(job: _Round) -> Result:
    """The cross-entropy method, which the replays' own randomness does not upset."""
    rng, usual = np.random.default_rng(job.seed), shipped_breed(job.drives[0].species)
    real = [Measures.of(drive.animals, drive.dogs) + _FLOORS for drive in job.drives]
    prior = np.log([getattr(usual, name) for name in BOUNDS])

    def misfit(logs: Array, cases: Sequence[tuple[Any, Any]]) -> float:
        breed = _with(usual, logs)
        errors = [
            np.log((simulated(job.drives[i], breed, [seed]) + _FLOORS + 1e-6) / real[i])
            for i, seed in cases
        ]
        strain = np.mean(((logs - prior) / (_HIGH - _LOW)) ** 2)
        return float(np.mean(np.square(errors)) + _PRIOR * strain)

    middle, width = prior, (_HIGH - _LOW) / 4
    if job.before:
        before = json.loads(job.before)
        middle, width = np.array(before["logs"]), np.array(before["width"])
        rng.bit_generator.state = before["rng"]
    if job.judging:
        order = np.resize(np.arange(len(real)), 4 * len(_JUDGING))
        judged = misfit(middle, list(zip(order, np.resize(_JUDGING, len(order)), strict=True)))
        return {"logs": middle.tolist(), "misfit": judged}
    order = np.resize(rng.permutation(len(real)), _REPLAYS)
    cases = list(zip(order, rng.integers(0, _JUDGING[0], _REPLAYS), strict=True))
    candidates = rng.normal(middle, width, (_CANDIDATES, len(BOUNDS))).clip(_LOW, _HIGH)
    misfits = np.array([misfit(logs, cases) for logs in candidates])
    best = candidates[kept := misfits.argsort()[:_KEPT]]
    return {
        "logs": (0.3 * middle + 0.7 * best.mean(axis=0)).tolist(),
        "width": (0.6 * width + 0.4 * np.sqrt(np.mean((best - middle) ** 2, axis=0))).tolist(),
        "rng": rng.bit_generator.state,
        "misfit": float(misfits[kept].mean()),
    }


def fit_breeds(
    sweep: Sweep, lots: Sequence[Sequence[RealDrive]], full: bool, keep: Keep | None = None
) -> list[Breed]:
    """The best of several searches, for each lot. `keep` gets the last lot's after each round."""
    starts, rounds = (8, 40) if full else (2, 14)
    jobs = [_Round(tuple(lot), seed) for lot in lots for seed in range(starts)]

    def best(results: list[Result]) -> list[Breed]:
        each = (results[index * starts : (index + 1) * starts] for index in range(len(lots)))
        logs = (min(own, key=lambda result: result["misfit"])["logs"] for own in each)
        return [_with(shipped_breed(lots[0][0].species), np.array(values)) for values in logs]

    click.echo(f"fitting: {rounds} rounds of {len(jobs)} searches", err=True)
    for done in range(1, rounds + 1):
        results = sweep.run(_search, jobs, "")
        jobs = [replace(job, before=json.dumps(r)) for job, r in zip(jobs, results, strict=True)]
        misfit = min(result["misfit"] for result in results[-starts:])
        if keep:
            keep(best(results)[-1], f"round {done} of {rounds}")
        click.echo(f"round {done} of {rounds}: misfit {misfit:.3f}", err=True)
    return best(sweep.run(_search, [replace(job, judging=True) for job in jobs], "judging"))
