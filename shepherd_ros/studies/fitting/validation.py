"""A fitted breed, and how the same fit does on drives that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shepherd_ros.analysis.tables import Table, column
from shepherd_ros.scenario import documents
from shepherd_ros.scenario.world import Breed
from shepherd_ros.sim.sweep import FIRST_REPORTED_SEED, Result, Sweep
from shepherd_ros.studies.fitting.drives import RealDrive
from shepherd_ros.studies.fitting.replay import Measures, simulated
from shepherd_ros.studies.fitting.search import Keep, fit_breeds
from shepherd_ros.studies.papers.findings import Claim

TOLERANCE = 0.25
JUDGED = {"spread": "m", "polarisation": "", "speed": "m/s", "dog_distance": "m"}
REAL, HELD_BACK, PUBLISHED = "real", "fitted to the others", "published model"


@dataclass(frozen=True)
class _Replays:
    drive: RealDrive
    breed: Breed | None
    runs: int


def _replayed(job: _Replays) -> Result:
    seeds = range(FIRST_REPORTED_SEED, FIRST_REPORTED_SEED + job.runs)
    return simulated(job.drive, job.breed, seeds)._asdict()


@dataclass(frozen=True)
class Fit:
    #: Fitted to every drive.
    breed: Breed
    #: For each drive: the real flock's measures, and those of each model.
    rows: Table

    @staticmethod
    def of(
        sweep: Sweep, drives: Sequence[RealDrive], full: bool, keep: Keep | None = None
    ) -> "Fit":
        """Alternate drives make two lots, and each lot tests the fit to the other."""
        with sweep.kept_open() as kept:
            *others, whole = fit_breeds(kept, [drives[1::2], drives[::2], drives], full, keep)
        jobs = [
            _Replays(drive, breed, 50 if full else 10)
            for index, drive in enumerate(drives)
            for breed in (others[index % 2], None)
        ]
        replays, rows = iter(sweep.run(_replayed, jobs, "replaying")), []
        for index, drive in enumerate(drives):
            real = Measures.of(drive.animals, drive.dogs)._asdict()
            flocks = {REAL: real, HELD_BACK: next(replays), PUBLISHED: next(replays)}
            named = {"drive": drive.name, "lot": 1 + index % 2}
            rows += [named | {"flock": flock} | measures for flock, measures in flocks.items()]
        return Fit(whole, rows)

    def mean(self, key: str, flock: str, **where: int) -> float:
        return float(column(self.rows, key, flock=flock, **where).mean())

    def error(self, key: str, **where: int) -> float:
        return self.mean(key, HELD_BACK, **where) / max(self.mean(key, REAL, **where), 1e-9) - 1

    @property
    def claims(self) -> list[Claim]:
        claims = []
        for key, unit in JUDGED.items():
            real, ours = (column(self.rows, key, flock=flock) for flock in (REAL, HELD_BACK))
            typical = np.median(np.abs(ours / np.maximum(real, 1e-9) - 1))
            claims.append(
                Claim(
                    f"On drives that it was not fitted to, {key.replace('_', ' ')} is within "
                    f"{TOLERANCE:.0%} of the real flock's.",
                    abs(self.error(key)) <= TOLERANCE,
                    f"{ours.mean():.2f} against {f'{real.mean():.2f} {unit}'.strip()}, which is "
                    f"{self.error(key):+.0%}. The two lots are {self.error(key, lot=1):+.0%} and "
                    f"{self.error(key, lot=2):+.0%}, and the median drive is {typical:.0%} out.",
                    "The drives are few or unlike each other, or something besides the dog, such "
                    "as a fence or a handler, moves this flock.",
                )
            )
        return claims

    @property
    def breed_file(self) -> str:
        errors = ", ".join(f"{key} {self.error(key):+.0%}" for key in JUDGED)
        drives = len(column(self.rows, "drive", flock=REAL))
        return (
            f"# Fitted to {drives} drives by `shepherd fit`. Grazing and looks are not fitted.\n"
            f"# Errors on drives held back: {errors}.\n{documents.as_yaml(self.breed)}"
        )
