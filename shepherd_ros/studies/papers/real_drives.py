"""Jadhav et al. 2024: our sheep fitted to real drives, and our planner beside the real dog."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.figure import Figure

from shepherd_ros.analysis.metrics import Strides
from shepherd_ros.analysis.subject import Moment, Subject, Worker
from shepherd_ros.analysis.tables import Table, column
from shepherd_ros.analysis.welfare import Welfare
from shepherd_ros.core.geometry import Array, norm
from shepherd_ros.scenario.loading import load_scenario
from shepherd_ros.scenario.world import Breed
from shepherd_ros.sim.lockstep import Lockstep
from shepherd_ros.sim.referee import FRAME_PERIOD, Frame
from shepherd_ros.sim.sweep import FIRST_REPORTED_SEED, Result, Sweep
from shepherd_ros.sim.world import STEP
from shepherd_ros.studies.fitting.drives import RealDrive
from shepherd_ros.studies.fitting.replay import replay
from shepherd_ros.studies.fitting.validation import HELD_BACK, JUDGED, PUBLISHED, REAL, Fit
from shepherd_ros.studies.papers.findings import Claim, Findings, panels

SEEDS, NEEDED = 20, 19
DOG, ROBOT = "real dog", "simulated robot"
_AT_WORK = 15.0  # m from the nearest animal, so that the robot's search does not flatter it
_WELFARE = {
    "running_percent": "time running (%)",
    "speed": "mean speed (m/s)",
    "closest_approach_m": "closest approach (m)",
    "flight_distance_m": "flight distance (m)",
}


@dataclass(frozen=True)
class _Penning:
    breed: Breed
    count: int
    seed: int


def _welfare(seconds: Iterable[tuple[Array, Array]]) -> Result:
    """From where the animals and the workers are each second."""
    welfare, strides, worked = Welfare(Subject("")), Strides(), 0
    for second, (animals, workers) in enumerate(seconds):
        named = {str(n): Worker("dog", x, y) for n, (x, y) in enumerate(workers)}
        moment = Moment(second, np.arange(len(animals)), animals, named)
        velocities = strides.velocities(moment)
        if second and norm(animals[:, None] - workers).min() < _AT_WORK:
            welfare.add(replace(moment, t=worked), velocities)
            worked += 1
    measures = {measure.key: measure.value for measure in welfare.measures()}
    measures["speed"] = (measures["walked_m"] or 0.0) / max(1, worked - 1)
    return {key: measures[key] for key in _WELFARE}


def _pen(job: _Penning) -> Result:
    scenario = load_scenario("demo", [f"seed={job.seed}", f"flock.count={job.count}"])
    frames: list[Frame] = []
    flock = replace(scenario.flock, breed=job.breed)
    result = Lockstep(replace(scenario, flock=flock)).run(frames.append)
    kept = {key: result[key] for key in ("success", "time_s", "violations")}
    return kept | _welfare((f.animals, f.robots[0].position[None]) for f in frames[1:-1])


def run(sweep: Sweep, full: bool, drives: Sequence[RealDrive]) -> Findings:
    fit = Fit.of(sweep, drives, full)
    count = min(30, round(np.median([drive.animals.shape[1] for drive in drives])))
    jobs = [_Penning(fit.breed, count, FIRST_REPORTED_SEED + n) for n in range(SEEDS)]
    pennings, each = sweep.run(_pen, jobs, "penning"), round(FRAME_PERIOD / STEP)
    welfare = [
        {"worker": DOG, "run": drive.name, "success": None, "time_s": None, "violations": None}
        | _welfare(zip(drive.animals[::each], drive.dogs[::each], strict=True))
        for drive in drives
    ]
    welfare += [{"worker": ROBOT, "run": j.seed} | r for j, r in zip(jobs, pennings, strict=True)]
    penned, wider = column(pennings, "success").sum(), fit.mean("spread", PUBLISHED)
    wider /= fit.mean("spread", REAL)
    claims = [
        *fit.claims,
        Claim(
            "The published model's flock is over twice as wide as the real one.",
            wider > 2,
            f"Before the same dog, it is {wider:.1f} times as wide.",
            "That was found with 14 Merinos, and this flock is looser than they were.",
        ),
        Claim(
            f"The planner pens the fitted breed on {NEEDED} seeds of {SEEDS}.",
            penned >= NEEDED,
            f"It penned all {count} on {penned} seeds, in {column(pennings, 'time_s').mean():.0f} "
            f"s on average, with {column(pennings, 'violations').sum()} safety violations.",
            "Watch a run: shepherd sim demo --set flock.breed=breed.yaml --out run",
        ),
    ]
    notes = [f"\n{'While at work':<26}{DOG:>10}{ROBOT:>18}"]
    for key, label in _WELFARE.items():
        dog, robot = (_values(welfare, key, worker).mean() for worker in (DOG, ROBOT))
        notes.append(f"{label:<26}{dog:10.2f}{robot:18.2f}")
    notes.append("The robot's figures are simulated: it has never worked real sheep.")
    tables, figure = {"drives": fit.rows, "welfare": welfare}, _figure(fit, drives[-1], welfare)
    return Findings(claims, tables, figure, tuple(notes), files={"breed.yaml": fit.breed_file})


def _values(welfare: Table, key: str, worker: str) -> Array:
    return np.array([v for v in column(welfare, key, worker=worker) if v is not None] or [np.nan])


def _figure(fit: Fit, example: RealDrive, welfare: Table) -> Figure:
    figure, axes = panels("Real drives, replayed against simulated sheep", 3, 4)
    for panel, (key, unit) in zip(axes, JUDGED.items(), strict=False):
        real, top = column(fit.rows, key, flock=REAL), 1.1 * column(fit.rows, key).max()
        panel.fill([0, top, top], [0, 0.75 * top, 1.25 * top], "#e6e6e6", label="within 25%")
        for flock, style in ((HELD_BACK, "o"), (PUBLISHED, "x")):
            panel.plot(real, column(fit.rows, key, flock=flock), style, label=flock)
        panel.set(title=f"{key.replace('_', ' ')} {f'({unit})' * bool(unit)}", ylim=(0, top))
        panel.set(xlabel="real, a drive each", ylabel="simulated", xlim=(0, top))
    axes[0].legend(frameon=False, fontsize=8)
    for panel, (key, label) in zip(axes[4:], _WELFARE.items(), strict=False):
        for place, worker in enumerate((DOG, ROBOT)):
            values = _values(welfare, key, worker)
            panel.bar(worker, values.mean(), color=("#9aa5ad", "#f0a868")[place])
            panel.plot(place + np.linspace(-0.2, 0.2, len(values)), values, "k.", markersize=4)
        panel.set_title(label)
    replays = {
        "one real drive": (example.animals, example.dogs),
        "the fitted breed": replay(example, fit.breed, FIRST_REPORTED_SEED),
        "the published model": replay(example, None, FIRST_REPORTED_SEED),
    }
    for panel, (title, (animals, dogs)) in zip(axes[8:], replays.items(), strict=False):
        panel.plot(*animals.transpose(2, 0, 1), color="#1f5a85", lw=0.4)
        panel.plot(*dogs.transpose(2, 0, 1), color="#d95f02")
        panel.set(title=title, xlabel="m")
        panel.axis("equal")
    axes[-1].set_axis_off()
    return figure
