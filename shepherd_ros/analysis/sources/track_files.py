"""Track files as a subject."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from shepherd_ros.analysis.options import Options
from shepherd_ros.analysis.subject import Moment, Subject
from shepherd_ros.analysis.tracks.resampling import moments_of
from shepherd_ros.analysis.tracks.table import read_track_table
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.files import blaming
from shepherd_ros.core.geometry import norm
from shepherd_ros.core.map_frame import MapFrame

_FARTHEST_GATE = 50_000.0  # m


def read_tracks(paths: Sequence[Path], subject: Subject, options: Options) -> Iterator[Moment]:
    table = read_track_table(paths, options)
    subject.label, subject.clock = table.labels.__getitem__, table.clock
    subject.notes, subject.set_aside = subject.notes + table.notes, table.set_aside
    subject.place_at(table.origin)
    if table.origin and subject.gate:
        gate = MapFrame(table.origin).to_map(np.array([subject.gate[::-1]]))
        if not norm(gate)[0] < _FARTHEST_GATE:
            raise InputError(
                "--gate: for tracks in degrees give LATITUDE,LONGITUDE, near the flock"
            )
        subject.gate = gate[0, 0], gate[0, 1]
    with blaming(subject.title):
        return moments_of(table, subject)
