"""Gives several files one list of tags and one scale of time."""

import itertools
from collections.abc import Sequence

import numpy as np

from shepherd_ros.analysis.clock import FIRST_DATE, Clock
from shepherd_ros.analysis.tracks import times
from shepherd_ros.analysis.tracks.fixes import Fixes, Tag
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.geometry import Array


def tags_of(files: Sequence[Fixes]) -> tuple[list[Tag], Array]:
    """The tags, and each fix's number among them. One name in two files is one animal."""
    known: dict[tuple[str, str], tuple[int, Tag]] = {}
    numbers = []
    for file in files:
        own = [known.setdefault(tag.key, (len(known), tag))[0] for tag in file.tags]
        numbers.append(np.array(own, np.int32)[file.numbers[:, 0]])
    return [tag for _, tag in known.values()], np.concatenate(numbers)


def in_degrees(files: Sequence[Fixes]) -> bool:
    kinds = {file.geographic: file.path.name for file in files if len(file.values)}
    if len(kinds) > 1:
        raise InputError(f"{kinds[True]} is in degrees, and {kinds[False]} in metres")
    return True in kinds


def times_of(files: Sequence[Fixes], order: str | None, notes: list[str]) -> tuple[Clock, Array]:
    """Each fix's seconds, from 1970 if it has a date, or NaN if there is no such date."""
    files = [file for file in files if len(file.values)]
    own = [order or times.order_of(file.times.dates) for file in files]
    settled = set(own) - {None}
    usual = settled.pop() if len(settled) == 1 else None
    each = [_seconds(file, its or usual) for file, its in zip(files, own, strict=True)]
    dated = {
        bool(np.nanmax(t, initial=0) > FIRST_DATE): f for f, t in zip(files, each, strict=True)
    }
    if len(dated) > 1:
        raise InputError(
            f"{dated[True].path.name} has dates, and {dated[False].path.name} has none"
        )
    zones = {file.times.ahead is None: file for file in files if file.times.dates}
    if len(zones) > 1:
        notes.append(
            f"{zones[True].path.name} gives no time zone, where {zones[False].path.name} does, "
            "so its times were taken as UTC."
        )
    ahead = zones[False].times.ahead if False in zones else None if zones else 0.0
    of_day = all(
        (file.numbers[:, 1] == times.CLOCK).all() and file.times.has_hours for file in files
    )
    t = np.concatenate(each)
    return Clock(of_day, ahead), times.across_midnight(t) if of_day else t


def _seconds(file: Fixes, order: str | None) -> Array:
    t, (tags, dates, lines) = file.values[:, 0].copy(), file.numbers.T
    if file.times.dates:
        if (undated := (dates < 0) & (t < FIRST_DATE)).any():
            raise InputError(f"line {lines[undated.argmax()]}: t has no date, where others have")
        t += np.append(times.midnights(file.times.dates, order), [0, 0])[dates]
    elif file.times.has_hours:
        by_tag = tags.argsort(kind="stable")
        edges = [0, *(np.diff(tags[by_tag]).nonzero()[0] + 1), len(t)]
        for start, end in itertools.pairwise(edges):
            t[by_tag[start:end]] = times.past_midnight(t[by_tag[start:end]])
    return t
