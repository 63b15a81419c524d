"""One or more track files, as each tag's sound fixes in metres."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from shepherd_ros.analysis.clock import Clock
from shepherd_ros.analysis.gaps import longest_step
from shepherd_ros.analysis.options import Options
from shepherd_ros.analysis.tracks import cleaning, formats, joining
from shepherd_ros.analysis.tracks.fixes import Fixes, read_fixes
from shepherd_ros.analysis.tracks.set_aside import Fault, SetAside
from shepherd_ros.analysis.tracks.stretch import Stretch
from shepherd_ros.core.errors import InputError, listing, suggest
from shepherd_ros.core.files import blaming
from shepherd_ros.core.geometry import Array, norm
from shepherd_ros.core.map_frame import MapFrame
from shepherd_ros.core.paddock import Origin

MAX_BYTES, MAX_FILES = 5_000_000_000, 10_000
_CONFLICTING_SHARE, _FEW = 0.1, 3
_PROJECTED_AT_ONCE = 100_000


@dataclass(frozen=True)
class Track:
    """One tag's fixes, in order of time."""

    tag: int
    t: Array
    places: Array
    #: Whether each is joined to the next, with no gap between.
    joined: Array
    period: float

    @property
    def missed(self) -> int:
        steps = np.diff(self.t)[self.joined[:-1]]
        return int((np.round(steps / self.period) - 1).clip(0).sum())


@dataclass(frozen=True)
class TrackTable:
    flock: list[Track]
    workers: list[Track]
    #: The name and kind of each tag.
    labels: list[tuple[str, str]]
    clock: Clock
    origin: Origin | None
    #: Whether a tracker made it, whose ids do not last as a tag's do.
    fragmented: bool
    set_aside: SetAside
    #: What a reader of the results should know.
    notes: list[str]

    @cached_property
    def period(self) -> float:
        """Between the usual animal's fixes."""
        return _usual([track.period for track in self.flock if len(track.t) > 1])

    @cached_property
    def periods(self) -> Array:
        periods = np.zeros(len(self.labels))
        for track in (*self.flock, *self.workers):
            periods[track.tag] = track.period
        return periods


def rows_of(tracks: Sequence[Track]) -> Array:
    """Rows of t, tag, x and y, in order of time."""
    each = (np.column_stack([own.t, np.full(len(own.t), own.tag), own.places]) for own in tracks)
    rows = np.vstack([np.empty((0, 4)), *each])
    return rows[rows[:, 0].argsort(kind="stable")]


def tables_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    with blaming(path):
        files = [file for file in sorted(path.iterdir()) if not file.name.startswith((".", "~$"))]
        # Beside tables, a .txt file is more likely a note than another table.
        for suffixes in (formats.SUFFIXES[:-1], formats.SUFFIXES[-1:]):
            if tables := [file for file in files if file.suffix.lower() in suffixes]:
                return tables
        raise InputError(f"it holds no track file ({', '.join(formats.SUFFIXES)})")


def read_files(paths: Sequence[Path], options: Options) -> list[Fixes]:
    """Each path is a file, or a folder of them."""
    files = list({file.resolve(): file for path in paths for file in tables_in(path)}.values())
    if len(files) > MAX_FILES:
        raise InputError(f"{len(files):,} files are over the limit of {MAX_FILES:,}")
    size = 0
    for file in files:
        with blaming(file):
            if (size := size + file.stat().st_size) > MAX_BYTES:
                raise InputError(f"the tracks are over the limit of {MAX_BYTES / 1e9:g} GB")
    by_folder = len(files) > 1 and len({file.stem for file in files}) == 1
    names = [file.resolve().parent.name if by_folder else file.stem for file in files]
    read = [read_fixes(file, name, options) for file, name in zip(files, names, strict=True)]
    known = {tag.name.lower(): tag.name for fixes in read for tag in fixes.tags}
    for dog in () if options.shared else options.dogs:
        if dog.strip().lower() not in known:
            raise InputError(
                f"--dog: no tag is called {dog[:40]!r}; {suggest(dog, known.values())}"
            )
    return read


def read_track_table(paths: Sequence[Path], options: Options = Options()) -> TrackTable:
    return table_of(read_files(paths, options), options)


def table_of(files: list[Fixes], options: Options) -> TrackTable:
    """It empties `files`, whose memory is needed."""
    first, more = files[0].path, len(files) - 1
    with blaming(f"{first} and {more} more" if more else first):
        return _Joined(files, options).table()


def _usual(periods: Sequence[float] | Array) -> float:
    if not len(periods):
        return 1.0
    return max(1e-4, round(float(np.sort(periods)[(len(periods) - 1) // 2]), 4))


class _Joined:
    """The fixes of all the files, in order of tag and then time, as the unsound are taken out."""

    def __init__(self, files: list[Fixes], options: Options) -> None:
        self._options, self._set_aside = options, SetAside()
        self._notes = list(dict.fromkeys(note for file in files for note in file.notes))
        names = [file.path.name for file in files]
        self._names = names if len(set(names)) == len(names) else [str(f.path) for f in files]
        for name, file in zip(self._names, files, strict=True):
            for fault, lines in file.faults.items():
                self._set_aside.add(fault, name, lines)
            if len(files) > 1 and not len(file.values):
                self._notes.append(f"{name} holds no position.")
        self._header, self._one_file = files[0].header, len(files) == 1
        self._fragmented = "frame" in self._header.columns
        self._tags, tags = joining.tags_of(files)
        if not any(self._tags[number].of_flock for number in np.unique(tags)):
            kinds = listing(dict.fromkeys(tag.kind for tag in self._tags if not tag.of_flock))
            raise InputError(
                "it holds no animal's position" + f" (its kinds are {kinds})" * bool(kinds)
            )
        self._geographic = joining.in_degrees(files)
        self._clock, t = joining.times_of(files, options.dates, self._notes)
        self._starts = np.cumsum([0, *(len(file.values) for file in files)])
        self._lines = np.concatenate([file.numbers[:, 2] for file in files])
        places = np.concatenate([file.values[:, 1:] for file in files])
        files.clear()
        self._index = np.lexsort((t, tags)).astype(np.int32)
        self._tag, self._t, self._places = tags[self._index], t[self._index], places[self._index]

    def table(self) -> TrackTable:
        self._drop(np.isnan(self._t), Fault.IMPOSSIBLE_TIME)
        if len(self._t) < self._starts[-1] / 2:
            raise InputError("most of its dates do not exist; is --dates right?")
        origin = self._project() if self._geographic else None
        self._drop_repeats()
        steps = np.diff(self._t)[self._tag[1:] == self._tag[:-1]]
        self._drop(
            cleaning.stray_times(self._t, _usual(steps[:: 1 + len(steps) // 10**6])),
            Fault.STRAY_TIME,
        )
        del steps
        tracks = self._tracks()
        flock = [track for track in tracks if self._tags[track.tag].of_flock]
        self._check_pace(flock)
        stretch = Stretch.of(self._options, min(track.t[0] for track in flock), self._clock)
        last = max(track.t[-1] for track in flock)
        tracks = [cut for track in tracks if len((cut := _cut(track, stretch)).t)]
        if not (flock := [track for track in tracks if self._tags[track.tag].of_flock]):
            raise stretch.is_empty(last)
        workers = [track for track in tracks if not self._tags[track.tag].of_flock]
        if workers and "kind" not in self._header.columns:
            named = listing(self._tags[track.tag].name for track in workers)
            self._notes.append(f"Taken for workers, and not for animals: {named}.")
        self._notes += self._doubts_of_names(flock)
        notes = [*self._set_aside.notes, *self._notes, *stretch.notes]
        labels = [(tag.name, tag.kind) for tag in self._tags]
        about = self._clock, origin, self._fragmented, self._set_aside, notes
        return TrackTable(flock, workers, labels, *about)

    def _doubts_of_names(self, flock: list[Track]) -> Iterator[str]:
        if self._one_file and not {"id", "track"} & set(self._header.columns):
            yield "It has no column `id`, so it was taken for one animal's. See --column id=TITLE."
        usual = np.median([len(track.t) for track in flock])
        brief = [self._tags[track.tag].name for track in flock if len(track.t) == 1 < usual / 5]
        if brief and not self._fragmented:
            yield f"These have one fix each, and may be slips, but are counted: {listing(brief)}."

    def _where(self, index: Array) -> tuple[Array, Array]:
        return self._starts.searchsorted(index, "right") - 1, self._lines[index]

    def _note(self, these: Array, fault: Fault) -> None:
        files, lines = self._where(np.sort(self._index[these]))
        for file in np.unique(files):
            self._set_aside.add(fault, self._names[file], lines[files == file].tolist())

    def _drop(self, these: Array, fault: Fault) -> None:
        if these.any():
            self._note(these, fault)
            for name in ("_index", "_tag", "_t", "_places"):
                setattr(self, name, getattr(self, name)[~these])

    def _project(self) -> Origin:
        sample = np.sort(self._places[:: 1 + len(self._places) // 10_000], axis=0)
        longitude, latitude = sample[len(sample) // 2].round(5).tolist()
        origin = Origin(latitude=latitude, longitude=round((longitude + 180) % 360 - 180, 5))
        frame = MapFrame(origin)
        for start in range(0, len(self._places), _PROJECTED_AT_ONCE):
            some = self._places[start : start + _PROJECTED_AT_ONCE]
            some[:] = frame.to_map(some)
        self._notes.append(
            f"Places are in metres east and north of {origin.latitude:.5f}, {origin.longitude:.5f}."
        )
        return origin

    def _drop_repeats(self) -> None:
        conflicts = cleaning.conflicts(self._tag, self._t, self._places)
        if len(conflicts) > max(_FEW, _CONFLICTING_SHARE * len(self._t)):
            files, lines = self._where(self._index[conflicts[0] : conflicts[0] + 2])
            where = f"lines {lines[0]} and {lines[1]}"
            if not self._one_file:
                where = " and ".join(
                    f"{self._names[f]}, line {n}" for f, n in zip(files, lines, strict=True)
                )
            raise InputError(
                f"{where}: one id is in two places at the same t, as {len(conflicts):,} are. "
                + self._why_conflicting(files[0] != files[1])
            )
        self._drop(
            cleaning.repeats(self._tag, self._t, self._places, conflicts), Fault.REPEATED_TIME
        )

    def _why_conflicting(self, across_files: bool) -> str:
        if across_files:
            return (
                "If each file is one logger's, name them by their files with --column id= . "
                "If they are of different days or flocks, use shepherd compare"
            )
        if "id" in self._header.columns:
            return "Have the times lost their seconds, or their date?"
        spare = listing(self._header.spare) or "TITLE"
        return f"There is no column 'id'; name it with --column id=TITLE, from {spare}"

    def _tracks(self) -> list[Track]:
        edges = [0, *(np.diff(self._tag).nonzero()[0] + 1).tolist(), len(self._t)]
        tracks, jumped = [], np.zeros(len(self._t), bool)
        for own in itertools.starmap(slice, itertools.pairwise(edges)):
            tag, t, places = int(self._tag[own.start]), self._t[own], self._places[own]
            wild, leaps = cleaning.jumps(t, places, 1.0 if self._tags[tag].of_flock else 2.0)
            jumped[own], stays = wild, np.diff(leaps.cumsum()[~wild]) == 0
            t, places = (t[~wild], places[~wild]) if wild.any() else (t, places)
            period = _usual(steps := np.diff(t))
            joined = np.append(stays & (steps <= longest_step(period)), False)
            tracks.append(Track(tag, t, places, joined, period))
        self._note(jumped, Fault.JUMP)
        return tracks

    def _check_pace(self, flock: list[Track]) -> None:
        paces = [
            np.median(norm(np.diff(track.places, axis=0)) / np.diff(track.t))
            for track in flock[:1000]
            if len(track.t) > 1
        ]
        if paces and (pace := float(np.median(paces))) > cleaning.SPRINT:
            doubt = f"The usual speed comes to {pace:,.0f} m/s. Is t in seconds"
            if self._geographic:
                raise InputError(f"{doubt}? Write dates and times as YYYY-MM-DD hh:mm:ss")
            self._notes.append(f"{doubt}, and are x and y in metres?")


def _cut(track: Track, stretch: Stretch) -> Track:
    own = slice(track.t.searchsorted(stretch.start), track.t.searchsorted(stretch.end, "right"))
    joined = track.joined[own].copy()
    joined[-1:] = False
    return replace(track, t=track.t[own], places=track.places[own], joined=joined)
