"""Finds a table's header, and what each of its columns is."""

import csv
import difflib
import re
from collections.abc import Mapping
from typing import NamedTuple

from shepherd_ros.core.errors import InputError, listing, suggest
from shepherd_ros.core.files import blaming

SEPARATORS = ",;\t| "
HEADER_WITHIN = 50  # lines
#: The plainest spelling, which wins, is first.
_SPELLINGS = {
    "t": (
        "t", "time", "timestamp", "seconds", "datetime", "date_time", "time_stamp", "utc_time",
        "gmt_time", "gps_time", "fix_time", "acquisition_time", "utc", "local_time", "epoch",
        "unix_time", "study_local_timestamp",
    ),
    "date": ("date", "utc_date", "gmt_date", "gps_date", "fix_date", "local_date"),
    "frame": ("frame", "frame_id", "frame_number"),
    "id": (
        "id", "tag", "animal_id", "track_id", "individual_local_identifier", "animal", "individual",
        "individual_id", "sheep_id", "cow_id", "goat_id", "collar", "collar_id", "tag_id", "device",
        "device_id", "device_name", "logger", "logger_id", "tag_local_identifier",
    ),
    "kind": ("kind", "type", "species"),
    "x": ("x", "east", "easting"),
    "y": ("y", "north", "northing"),
    "lat": ("lat", "latitude", "location_lat", "gps_lat", "gps_latitude", "latitude_n_s"),
    "lon": (
        "lon", "longitude", "long", "lng", "location_long", "gps_lon", "gps_longitude",
        "longitude_e_w",
    ),
    "north_south": ("n_s", "ns"),
    "east_west": ("e_w", "ew"),
    "taxon": ("individual_taxon_canonical_name",),
    "visible": ("visible",),
}  # fmt: skip
#: Those that `--column` can name.
ROLES = "t", "date", "frame", "id", "kind", "x", "y", "lat", "lon"
_METRES = "m", "metres", "meters"
UNITS = {"t": ("s", "sec", "seconds"), "x": _METRES, "y": _METRES}
_OTHER_TIME_UNITS = "ms", "min", "mins", "minutes", "h", "hr", "hours", "d", "days", "frames"
_TITLE = re.compile(
    r"#?\s*(.*?)\s*(?:[(\[]\s*([^()\[\]]*?)\s*[)\]]|[_ ](s|ms|min|m|cm|mm|ft|px|deg|dd|utc|gmt))?"
)


class Header(NamedTuple):
    line: int
    separator: str
    titles: list[str]
    columns: dict[str, int]

    @property
    def geographic(self) -> bool:
        return "lat" in self.columns

    def unit(self, role: str) -> str:
        return _name_and_unit(self.titles[self.columns[role]])[1] if role in self.columns else ""

    def is_titled(self, role: str, spelling: str) -> bool:
        return _name_and_unit(self.titles[self.columns[role]])[0] == _squeezed(spelling)

    @property
    def spare(self) -> list[str]:
        taken = self.columns.values()
        return [title[:30] for i, title in enumerate(self.titles) if title and i not in taken][:8]


def role_of(word: str) -> str:
    for role in ROLES:
        if _squeezed(word.lower()) in map(_squeezed, _SPELLINGS[role]):
            return role
    raise InputError(f"--column: unknown column {word[:40]!r}; {suggest(word, ROLES)}")


def cells_of(line: str, separator: str) -> list[str]:
    row = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in row]


def find_header(lines: list[str], named: Mapping[str, str]) -> Header:
    """`named` gives the titles of columns that cannot be guessed, or "" for none."""
    best = Header(0, "", [], {})
    for number, line in enumerate(lines, start=1):
        for separator in SEPARATORS:
            titles = cells_of(line, separator)
            header = Header(number, separator, titles, _columns(titles, named))
            if not _lacking(header.columns):
                with blaming(f"line {number}"):
                    _check(header, named)
                return header
            best = max(best, header, key=lambda found: (len(found.columns), not best.titles))
    if not best.columns:
        raise InputError(
            "no header row with a time and a position, such as t,id,x,y or time,id,lat,lon; "
            "name other columns with --column, as in --column lat=Breite"
        )
    lacking = _lacking(best.columns)
    hint = f"; if it is one of {listing(best.spare)}, say which with --column {lacking}=TITLE"
    raise InputError(f"no column {lacking!r}" + hint * bool(best.spare))


def _lacking(columns: Mapping[str, int]) -> str:
    place = ("x", "y") if {"x", "y"} & set(columns) else ("lat", "lon")
    needed = ("frame" if "frame" in columns else "t", *place)
    return next((role for role in needed if role not in columns), "")


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]+", "", name)


def _name_and_unit(title: str) -> tuple[str, str]:
    match = _TITLE.fullmatch(" ".join(title[:100].lower().split()))
    assert match
    return _squeezed(match[1]), match[2] or match[3] or ""


def _titled(titles: list[str], wanted: str) -> int | None:
    plain = [title.lower() for title in titles]
    return plain.index(wanted.lower()) if wanted and wanted.lower() in plain else None


def _columns(titles: list[str], named: Mapping[str, str]) -> dict[str, int]:
    given = {role: i for role, title in named.items() if (i := _titled(titles, title)) is not None}
    names = ["" if i in given.values() else _name_and_unit(t)[0] for i, t in enumerate(titles)]
    columns = {
        role: names.index(spelling)
        for role, spellings in _SPELLINGS.items()
        for spelling in map(_squeezed, reversed(spellings))
        if spelling in names and named.get(role) != ""
    } | given
    if "date" in columns and ("t" not in columns or names[columns["t"]] in ("t", "seconds")):
        columns.setdefault("t", columns.pop("date"))
    by_degrees = {"lat", "lon"} & set(given) or (
        {"lat", "lon"} <= set(columns) and not {"x", "y"} <= set(columns)
    )
    unused = ["frame"] * ("t" in columns and "frame" not in given) + ["t"] * ("frame" in given)
    unused += ["x", "y"] if by_degrees else ["lat", "lon"] * ({"x", "y"} <= set(columns))
    unused += ["visible"] * ("locationlat" not in names)  # it is Movebank's word for not an outlier
    return {role: index for role, index in columns.items() if role not in unused}


def _check(header: Header, named: Mapping[str, str]) -> None:
    titles, columns = header.titles, header.columns
    names = [_name_and_unit(title)[0] for title in titles]
    for role, index in columns.items():
        if names.count(names[index]) > 1 and _titled(titles, named.get(role, "")) != index:
            hint = f"; say which with --column {role}=TITLE" * (titles.count(titles[index]) == 1)
            raise InputError(f"two columns are called {names[index]!r}{hint}")
        unit = header.unit(role)
        if role in ("x", "y") and unit not in ("", "px", "deg", "dd", "°", *_METRES):
            raise InputError(f"{role}: wrong unit {unit!r}; give it in m")
        if role == "t" and unit in _OTHER_TIME_UNITS:
            raise InputError(f"t: wrong unit {unit!r}; give it in s")
    for role, title in named.items():
        if title and role not in columns:
            raise InputError(f"no column is called {title[:40]!r}; {suggest(title, titles)}")
    near_miss = difflib.get_close_matches("kind", names, n=1, cutoff=0.75)
    if near_miss and "kind" not in {*columns, *named}:  # or the dog would be counted as a sheep
        raise InputError(f"unknown column {near_miss[0]!r}; did you mean 'kind'?")
