"""Each kind of track file, as a header and numbered rows of cells."""

import csv
import functools
import itertools
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO
from xml.parsers import expat

from shepherd_ros.analysis.tracks.columns import (
    HEADER_WITHIN,
    SEPARATORS,
    UNITS,
    Header,
    cells_of,
    find_header,
)
from shepherd_ros.core.errors import InputError

Rows = Iterator[tuple[int, list[str]]]

SUFFIXES = (".csv", ".tsv", ".gpx", ".txt")
_LONGEST_LINE = 200_000
_UNITS_ROW = {"", "-", "deg", "degrees", "°", *UNITS["t"], *UNITS["x"]}
_WHOLE = re.compile(r"-?\d{1,9}([.,]0*|[.,]\d*[eE]\+?\d+)?")
_MOT = {"frame": 0, "id": 1, "x": 2, "y": 3, "width": 4, "height": 5}
_MOT_TRUTH = 9  # columns, of which the seventh is 0 for a box that is to be ignored
_GPX = {"t": 0, "lon": 1, "lat": 2, "track": 3}


@contextmanager
def opened(path: Path, named: Mapping[str, str]) -> Iterator[tuple[Header, Rows]]:
    if path.suffix.lower() == ".gpx":
        with path.open("rb") as binary:
            yield Header(0, "", list(_GPX), _GPX), _gpx_rows(binary)
        return
    with path.open(encoding="utf-8-sig") as file:
        try:
            yield _table(file, named)
        except csv.Error as error:
            raise InputError(f"not a readable table: {error}") from None


def _table(file: TextIO, named: Mapping[str, str]) -> tuple[Header, Rows]:
    lines: Iterator[str] = iter(functools.partial(file.readline, _LONGEST_LINE), "")
    opening = list(itertools.islice(lines, HEADER_WITHIN))
    try:
        header = find_header(opening, named)
    except InputError:
        if not (headless := _mot_header(opening)):
            raise
        header = headless
    return header, _table_rows(itertools.chain(opening[header.line :], lines), header)


def _mot_header(opening: list[str]) -> Header | None:
    """MOTChallenge's form has none: frame, id, a box's left, top, width and height, and others."""
    for number, line in enumerate(opening):
        for separator in SEPARATORS:
            cells = cells_of(line.strip().rstrip(separator), separator)
            if len(_MOT) <= len(cells) <= 10 and all(map(_WHOLE.fullmatch, cells[:2])):
                titles = ["frame", "id", "x (px)", "y (px)", *["?"] * (len(cells) - 4)]
                ignored = {"visible": 6} if len(cells) == _MOT_TRUTH else {}
                return Header(number, separator, titles, _MOT | ignored)
        if any(len([*filter(None, cells_of(line, mark))]) > 2 for mark in SEPARATORS.strip(" ")):
            return None  # a header, and no mere title
    return None


def _table_rows(lines: Iterator[str], header: Header) -> Rows:
    reader, begun = csv.reader(lines, delimiter=header.separator, skipinitialspace=True), False
    for row in reader:
        cells = list(map(str.strip, row))
        if not any(cells) or cells[0].startswith("# ") or cells == header.titles:
            continue
        if begun := begun or not {cell.strip("()[]").lower() for cell in cells} <= _UNITS_ROW:
            yield header.line + reader.line_num, cells


def _gpx_rows(file: BinaryIO) -> Rows:
    """The points of its tracks, or its waypoints if it has no track."""
    parser = expat.ParserCreate(namespace_separator=" ")
    points: dict[str, list[tuple[int, list[str]]]] = {"trkpt": [], "wpt": []}
    within, words, tracks = list[str](), list[str](), list[str]()

    def begin(name: str, attributes: dict[str, str]) -> None:
        within.append(name := name.rpartition(" ")[2])
        words.clear()
        if name == "trk":
            tracks.append(f"track {len(tracks) + 1}")
        elif name in points:
            place = [attributes.get(key, "").strip() for key in ("lon", "lat")]
            points[name].append((parser.CurrentLineNumber, ["", *place, "".join(tracks[-1:])]))

    def end(_: str) -> None:
        name, parent, text = within.pop(), "".join(within[-1:]), "".join(words).strip()
        if name == "time" and points.get(parent):
            points[parent][-1][1][0] = text
        elif (parent, name) == ("trk", "name") and text:
            tracks[-1] = text

    def refuse(*_: object) -> None:
        raise InputError("it defines XML entities, which GPX has no use for")

    parser.StartElementHandler, parser.EndElementHandler = begin, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = words.append, refuse
    try:
        while chunk := file.read(1 << 20):
            parser.Parse(chunk)
            yield from points["trkpt"][:-1]  # the last may yet get its time
            del points["trkpt"][:-1]
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise InputError(f"not valid GPX: {error}") from None
    yield from points["trkpt"] or points["wpt"]
