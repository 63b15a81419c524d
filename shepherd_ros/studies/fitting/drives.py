"""Real drives, cut from track tables: a flock and the dog that works it, ten times a second."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import click
import numpy as np

from shepherd_ros.analysis.options import Options
from shepherd_ros.analysis.tracks.fixes import Fixes
from shepherd_ros.analysis.tracks.table import TrackTable, read_files, rows_of, table_of
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.files import blaming
from shepherd_ros.core.geometry import Array, norm
from shepherd_ros.sim.world import STEP

MOST_ANIMALS = 500
SHORTEST, LONGEST = 8.0, 60.0  # s; a longer drive is cut into equal parts
_LONGEST_GAP = 2.5  # s between one tag's fixes
_MOST_SAMPLES = 30_000_000  # of all the animals together, in one table
_WORKING = 30.0  # m from the dog to the nearest animal
_DRIVEN = 0.2  # m/s that the flock makes good
_FASTEST = 10.0  # m/s, which no flock keeps up
_DOGS = {"dog", "robot"}
_CATTLE = {"cattle", "cow", "calf", "bull", "steer", "heifer"}


@dataclass(frozen=True)
class RealDrive:
    name: str
    species: str
    #: Frames, animals, and x and y; and the same for the dogs.
    animals: Array = field(repr=False, compare=False)
    dogs: Array = field(repr=False, compare=False)
    #: Stands for those in the name of a sweep's job.
    digest: str = ""


def read_drives(inputs: Sequence[Path], options: Options = Options()) -> list[RealDrive]:
    """At least two, so that one can be held back. Each input is a track file, or a folder."""
    drives: dict[str, RealDrive] = {}
    for path, files in (recordings := _recordings(read_files(inputs, options))).items():
        table = table_of(files, options)
        for note in table.set_aside.notes:
            click.echo(note, err=True)
        with blaming(path):
            for drive in _drives_in(table, path.stem, fewest=2 if len(recordings) == 1 else 1):
                drives.setdefault(drive.digest, drive)  # a copy would test the fit on itself
    if len(drives) < 2:
        raise InputError(
            f"a fit needs two different drives of {SHORTEST:g} s, or one twice as long, "
            "so that it can be tested on one that it has not seen"
        )
    if len({drive.species for drive in drives.values()}) > 1:
        raise InputError("these tables hold both sheep and cattle; fit one at a time")
    return list(drives.values())


def _recordings(files: list[Fixes]) -> dict[Path, list[Fixes]]:
    """A file of many tags is one. So are a folder's files of one tag each."""
    recordings: dict[Path, list[Fixes]] = {}
    for file in files:
        key = file.path if len(file.tags) > 1 else file.path.resolve().parent
        recordings.setdefault(key, []).append(file)
    return recordings


def _drives_in(table: TrackTable, name: str, fewest: int) -> list[RealDrive]:
    kinds = [kind.removesuffix("s") for _, kind in table.labels]
    if not len(dogs := rows_of([track for track in table.workers if kinds[track.tag] in _DOGS])):
        raise InputError("it has no dog: give the dog's rows the kind `dog`, or name it with --dog")
    count, everyone = len(table.flock), rows_of(table.flock)
    if not 2 <= count <= MOST_ANIMALS:
        raise InputError(f"it has {count:,} animals, and a fit takes 2 to {MOST_ANIMALS}")
    spans = np.split(dogs, (np.diff(dogs[:, 0]) > _LONGEST_GAP).nonzero()[0] + 1)
    spans = [span for span in spans if np.ptp(span[:, 0]) >= SHORTEST - STEP / 2]
    frames = [round(np.ptp(span[:, 0]) / STEP) + 1 for span in spans]
    if sum(frames) * (count + len(np.unique(dogs[:, 1]))) > _MOST_SAMPLES:
        raise InputError(f"it is over the limit of {_MOST_SAMPLES * STEP / 3600:.0f} animal-hours")
    species, drives = "cattle" if _CATTLE & set(kinds) else "sheep", []
    for span, length in zip(spans, frames, strict=True):
        times = span[0, 0] + STEP * np.arange(length)
        window = everyone[:, 0].searchsorted(times[[0, -1]] + (-_LONGEST_GAP, _LONGEST_GAP))
        flock, team = _resampled(everyone[slice(*window)], times), _resampled(span, times)
        for part in _worked(flock, team, fewest):
            animals, workers = _complete(flock[part]), _complete(team[part])
            if _is_a_drive(animals, workers):
                digest = hashlib.sha256(animals.tobytes() + workers.tobytes()).hexdigest()
                title = f"{name}, from {times[part[0]] - dogs[0, 0]:.0f} s"
                drives.append(RealDrive(title, species, animals, workers, digest))
    if not drives:
        raise InputError(
            f"it holds no drive: {SHORTEST:g} s in which the flock moves, with a dog within "
            f"{_WORKING:g} m, and fixes at most {_LONGEST_GAP:g} s apart. Is t in seconds, and are "
            "x and y in metres?"
        )
    return drives


def _resampled(rows: Array, times: Array) -> Array:
    """Frames, tags, and x and y. NaN where a tag was silent for too long."""
    rows = rows[rows[:, 1].argsort(kind="stable")]
    tags = np.split(rows, np.diff(rows[:, 1]).nonzero()[0] + 1) if len(rows) else []
    tracks = np.full((len(times), len(tags), 2), np.nan)
    for index, tag in enumerate(tags):
        t, _, x, y = tag.T
        bounds = np.concatenate([[-np.inf], t, [np.inf]])
        before = bounds[bounds.searchsorted(times + STEP / 2) - 1]
        heard = bounds[bounds.searchsorted(times - STEP / 2)] - before <= _LONGEST_GAP
        tracks[heard, index] = np.column_stack([np.interp(times, t, v) for v in (x, y)])[heard]
    return tracks.round(4)


def _worked(flock: Array, dogs: Array, fewest: int) -> list[Array]:
    """The frames of each stretch in which most are heard from, and a dog is near them."""
    near = np.zeros(len(flock), bool)
    for dog in dogs.swapaxes(0, 1):
        near |= (norm(flock - dog[:, None]) < _WORKING).any(axis=1)
    heard = np.isfinite(flock[..., 0]).sum(axis=1)
    frames = (near & (2 * heard > heard.max())).nonzero()[0]
    parts = []
    for stretch in np.split(frames, (np.diff(frames) > 1).nonzero()[0] + 1):
        if most := int(len(stretch) * STEP / SHORTEST):
            pieces = max(fewest, 1 + int(len(stretch) * STEP / LONGEST))
            parts += np.array_split(stretch, min(most, pieces))
    return parts


def _complete(tracks: Array) -> Array:
    """The tags that were heard for nine tenths of it, with their gaps bridged."""
    frames, heard = np.arange(len(tracks)), np.isfinite(tracks[..., 0])
    for tag in np.flatnonzero(~heard.all(axis=0) & heard.any(axis=0)):
        for line in tracks[:, tag].T:
            line[:] = np.interp(frames, frames[heard[:, tag]], line[heard[:, tag]])
    return np.ascontiguousarray(tracks[:, heard.mean(axis=0) >= 0.9])


def _is_a_drive(animals: Array, dogs: Array) -> bool:
    if animals.shape[1] < 2 or not dogs.shape[1]:
        return False
    middles = animals.mean(axis=1)
    return bool(_DRIVEN < norm(middles - middles[0]).max() / (STEP * len(animals)) < _FASTEST)
