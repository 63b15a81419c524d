"""Reads one file's fixes, as people, loggers and spreadsheets really save them."""

import array
import math
import operator
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shepherd_ros.analysis.options import Options
from shepherd_ros.analysis.tracks import formats, kinds
from shepherd_ros.analysis.tracks.cells import Impossible, NumberReader, spelt_degrees
from shepherd_ros.analysis.tracks.columns import Header
from shepherd_ros.analysis.tracks.set_aside import Fault
from shepherd_ros.analysis.tracks.times import SECONDS, TimeReader
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.files import blaming
from shepherd_ros.core.geometry import Array

_GARBLED_SHARE = 0.05  # of a logger's rows; any more, and it is we who misread the file
_PATIENCE = 1000  # such rows, after which it gives up early
_FALSE = {"false", "0", "0.0", "no"}
_MOST_TAGS = 200_000
_FEWEST_NUMBERED = 20  # rows, before ids that never repeat are taken for the rows' numbers
_WIDEST_IN_DEGREES = 2.0


class Tag(NamedTuple):
    name: str
    kind: str
    of_flock: bool

    @property
    def key(self) -> tuple[str, str]:
        """A dog and a sheep may both be number 1."""
        return self.name.lower(), "" if self.of_flock else self.kind


@dataclass
class Fixes:
    """In the order of the file. Times are not whole until the order of its dates is settled."""

    path: Path
    header: Header
    times: TimeReader
    tags: list[Tag]
    #: For each fix: its seconds, x or longitude, y or latitude; its tag, date and line.
    values: Array
    numbers: Array
    geographic: bool
    faults: dict[Fault, "array.array[int]"]
    notes: list[str]


def read_fixes(path: Path, name: str, options: Options) -> Fixes:
    """`name` is the animal's, if the file does not name any."""
    with blaming(path), formats.opened(path, dict(options.columns)) as (header, rows):
        fixes = _Reader(header, name, options).read(path, rows)
        _to_metres_or_degrees(fixes, options)
        if _is_one_loggers(fixes):
            fixes.numbers[:, 0], fixes.tags = 0, [_tag_called(name, "", options)]
        return fixes


def _tag_called(name: str, kind: str, options: Options, stated: bool = False) -> Tag:
    """`stated` is whether the file has a column of kinds."""
    if name.lower() in (dog.strip().lower() for dog in options.dogs):
        return Tag(name, "dog", False)
    wanted = [each.strip().lower() for each in options.kinds if stated]
    kind = kind if kind in wanted else kinds.kind_of_taxon(kind, kind)
    kind = kind or ("" if stated else kinds.kind_of_name(name))
    return Tag(name or kind, kind or "animal", kinds.is_animal(kind, wanted))


class _Reader:
    def __init__(self, header: Header, name: str, options: Options) -> None:
        self._header, self._name, self._options = header, name, options
        self._columns, self._numbers = header.columns, NumberReader()
        self._times = TimeReader(self._numbers, hours_first=header.geographic)
        self._tags: dict[tuple[str, str], tuple[int, Tag]] = {}
        self._kinds: set[str] = set()
        self._key = ""
        if options.rate and "frame" not in self._columns and not options.shared:
            raise InputError("--rate is for tracks that count frames, and these have times")
        if "frame" in self._columns and not options.rate:
            raise InputError(
                "it counts frames: give --rate, in frames a second"
                + ", and --scale, in metres a pixel" * (header.unit("x") == "px")
            )

    def read(self, path: Path, rows: formats.Rows) -> Fixes:
        columns, width = self._columns, len(self._header.titles)
        values, numbers = array.array("d"), array.array("i")
        faults = defaultdict[Fault, "array.array[int]"](lambda: array.array("i"))
        known: dict[object, tuple[int, bool]] = {}
        naming = [columns[role] for role in ("id", "track", "kind", "taxon") if role in columns]
        names_in = operator.itemgetter(*naming) if naming else lambda _: ""
        last, doubts, first_doubt = max(columns.values()), 0, ""
        for line, cells in rows:
            of_flock, self._key = True, ""
            try:
                if len(cells) != width and (len(cells) <= last or any(cells[width:])):
                    raise InputError(f"{len(cells)} values under {width} column titles")
                if not (tag := known.get(key := names_in(cells))):
                    tag = known[key] = self._tag(cells)
                number, of_flock = tag
                fix = Fault.NO_ANIMAL if number < 0 else self._fix(cells)
            except InputError as error:
                if not of_flock:
                    continue
                words = f"line {line}: " + f"{self._key}: " * bool(self._key) + str(error)
                doubts, first_doubt = doubts + 1, first_doubt or words
                fix = Fault.IMPOSSIBLE_TIME if isinstance(error, Impossible) else Fault.GARBLED
                typed = fix is Fault.GARBLED and not self._header.geographic
                if typed or self._key == "kind" or doubts > _PATIENCE + len(numbers) / 30:
                    raise InputError(words) from None
            if not isinstance(fix, Fault):
                values.fromlist([fix[1], fix[2], fix[3]])
                numbers.fromlist([number, fix[0], line])
            elif of_flock:
                faults[fix].append(line)
        if doubts > _GARBLED_SHARE * len(values) / 3:
            raise InputError(first_doubt)
        if "" in self._kinds and len(self._kinds) > 1:
            raise InputError(
                "kind: some rows have one and some do not; fill it in for all, or none"
            )
        return Fixes(
            path,
            self._header,
            self._times,
            [tag for _, tag in self._tags.values()],
            np.frombuffer(values).reshape(-1, 3),
            np.frombuffer(numbers, "i").reshape(-1, 3),
            self._header.geographic,
            faults,
            [],
        )

    def _cell(self, cells: list[str], role: str, otherwise: str = "") -> str:
        return cells[self._columns[role]] if role in self._columns else otherwise

    def _tag(self, cells: list[str]) -> tuple[int, bool]:
        """Its number, and whether it is one of the flock."""
        name = self._cell(cells, "id", self._cell(cells, "track", self._name))
        self._key, kind = "kind", self._cell(cells, "kind").lower()
        self._kinds.add(kind)
        if "kind" not in self._columns:
            kind = kinds.kind_of_taxon(self._cell(cells, "taxon").lower(), "")
        tag = _tag_called(name, kind, self._options, "kind" in self._columns)
        self._key = "id"
        if not name and tag.of_flock:
            if self._header.is_titled("id", "individual_local_identifier"):
                return -1, True
            raise InputError("it is empty")
        if name == "-1" and "width" in self._columns:
            raise InputError("-1 means that these are detections, and not a tracker's tracks")
        if len(self._tags) >= _MOST_TAGS:
            hint = "; if it only numbers the rows, pass it over with --column id="
            raise InputError(f"over the limit of {_MOST_TAGS:,} tags{hint}")
        return self._tags.setdefault(tag.key, (len(self._tags), tag))[0], tag.of_flock

    def _fix(self, cells: list[str]) -> tuple[int, float, float, float] | Fault:
        """The number of its date, its seconds, and its place."""
        columns, numbers = self._columns, self._numbers
        if "visible" in columns and cells[columns["visible"]].lower() in _FALSE:
            return Fault.MARKED
        if "lat" in columns:
            x = self._degrees(cells, "lon", "east_west", 360)
            y = self._degrees(cells, "lat", "north_south", 90)
            if x == y == 0:  # what a logger writes while it has no fix
                return Fault.NO_POSITION
        else:
            self._key = "x"
            x = numbers.read(cells[columns["x"]])
            self._key = "y"
            y = numbers.read(cells[columns["y"]])
        if "width" in columns:
            x += numbers.read(cells[columns["width"]]) / 2
            y += numbers.read(cells[columns["height"]]) / 2
        if math.isnan(x + y):
            return Fault.NO_POSITION
        if "frame" in columns:
            self._key = "frame"
            if math.isnan(frame := numbers.read(cells[columns["frame"]])):
                raise InputError("it is empty")
            return SECONDS, (frame - ("width" in columns)) / (self._options.rate or 1), x, y
        self._key = "t"
        day = ""
        if "date" in columns and not (day := cells[columns["date"]]):
            raise InputError("its date is empty")
        seconds, date = self._times.read(cells[columns["t"]], day)
        return date, seconds, x, y

    def _degrees(self, cells: list[str], role: str, side: str, most: float) -> float:
        self._key, text = role, cells[self._columns[role]]
        try:
            degrees = self._numbers.read(text)
        except InputError as error:
            degrees = spelt_degrees(text, error)
        if abs(degrees) > most:
            raise InputError(f"{text[:40]!r} is over {most} degrees")
        if side in self._columns and cells[self._columns[side]].lower() in ("s", "w"):
            return -abs(degrees)
        return degrees


def _to_metres_or_degrees(fixes: Fixes, options: Options) -> None:
    places, unit = fixes.values[:, 1:], fixes.header.unit("x")
    if unit == "px" or (options.scale and "frame" in fixes.header.columns and not unit):
        options.refuse_camera("scale")
        if not options.scale:
            raise InputError("x: its unit is pixels; give --scale, in metres a pixel")
        places *= options.scale, -options.scale
        fixes.notes.append("The camera was taken to be still, and to look straight down.")
        return
    options.refuse_camera()
    if not fixes.geographic and (unit in ("deg", "dd", "°") or (not unit and _are_degrees(places))):
        if swapped := bool(np.median(np.abs(places[:, 1])) > 90):
            places[:] = places[:, ::-1]
        lon, lat = "yx" if swapped else "xy"
        fixes.geographic = True
        fixes.notes.append(
            f"x and y look like degrees, so {lon} was read as longitude and {lat} as latitude. "
            f"If it is the other way round, give --column lat={lon} --column lon={lat}. "
            "If they are metres, title them `x (m)` and `y (m)`."
        )
    if fixes.geographic and len(places) and np.abs(places[:, 1]).max() > 90:
        raise InputError("y looks like latitude, but some are over 90; title it `lat`, or `y (m)`")


def _are_degrees(places: Array) -> bool:
    """As metres they would all be in one stride, and measured to less than a millimetre."""
    if not len(places := places[:: 1 + len(places) // 10_000]):
        return False
    low, middle, high = np.percentile(places, [5, 50, 95], axis=0)
    span, away = float((high - low).max()), np.sort(np.abs(middle))
    fine = np.abs(places - places.round(3)).max() > 1e-7
    return bool(fine and span < min(_WIDEST_IN_DEGREES, away[1] / 5) and (away <= (90, 180)).all())


def _is_one_loggers(fixes: Fixes) -> bool:
    """Whether what seemed to name several animals only parts a logger's days, or numbers rows."""
    tags, columns = fixes.numbers[:, 0], fixes.header.columns
    if "track" in columns:
        in_turn = tags[np.lexsort((fixes.values[:, 0], fixes.numbers[:, 1]))]
        return int(np.count_nonzero(np.diff(in_turn))) <= 2 * len(fixes.tags)
    numbered = _FEWEST_NUMBERED <= len(tags) <= len(fixes.tags) and fixes.geographic
    if numbered := numbered and len(np.unique(fixes.values[:, 0])) > len(tags) / 2:
        fixes.notes.append("Where no id comes twice, `id` was taken to number the rows.")
    return numbered
