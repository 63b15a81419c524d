"""Reads back the folder that `sim` or `launch` wrote."""

import csv
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from shepherd_ros.analysis.exports import CRITIC_COLUMNS, ROBOT_COLUMNS
from shepherd_ros.analysis.folders import SECOND_NAMES
from shepherd_ros.analysis.options import Options
from shepherd_ros.analysis.outcome import left_behind, outcome
from shepherd_ros.analysis.sources.track_files import read_tracks
from shepherd_ros.analysis.subject import Moment, Subject
from shepherd_ros.core.activity import Activity
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.files import blaming, read_limited
from shepherd_ros.core.values import CriticCost
from shepherd_ros.scenario import documents
from shepherd_ros.scenario.scenario import Scenario


def parsed_result(text: str | bytes) -> dict[str, Any]:
    try:
        outcome(result := json.loads(text))
        left_behind(result)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError("this is not a run's result") from None
    return dict(result)


def read_run(folder: Path, subject: Subject, options: Options) -> Iterator[Moment]:
    moments = read_tracks([folder / "tracks.csv"], subject, options)
    path = folder / SECOND_NAMES["scenario.yaml"]
    if path.exists() or (path := folder / "scenario.yaml").exists():
        subject.adopt(documents.load(Scenario, path))
        if (path := folder / "result.json").exists():
            with blaming(path):
                subject.result = parsed_result(read_limited(path, documents.MAX_YAML_BYTES))
        else:
            subject.notes.append("The run has no result.json: it was cut off, or is still going.")
    statuses = _statuses(folder)

    def with_doings(moment: Moment) -> Moment:
        workers = {}
        for name, worker in moment.workers.items():
            z, doing = statuses.get((moment.t, name.lower()), (0.0, Activity()))
            workers[name] = worker._replace(z=z, doing=doing)
        return replace(moment, workers=workers)

    return map(with_doings, moments)


def _statuses(folder: Path) -> dict[tuple[float, str], tuple[float, Activity]]:
    """Each robot's height and activity, by time and name."""
    statuses = {}
    with _rows(folder / "robots.csv", ROBOT_COLUMNS) as rows:
        for row in rows:
            if "code" in row:
                doing = Activity(row["state"], row["code"], row["doing"])
            else:
                doing = Activity.of_release_1(row["doing"])
            statuses[float(row["t"]), row["id"].lower()] = float(row["z"]), doing
    with _rows(folder / "critics.csv", CRITIC_COLUMNS) as rows:
        for row in rows:
            if status := statuses.get((float(row["t"]), row["id"].lower())):
                costs = CriticCost(float(row["chosen"]), float(row["standing_still"]))
                status[1].critics[row["critic"]] = costs
    return statuses


@contextmanager
def _rows(path: Path, columns: Sequence[str]) -> Iterator[Iterator[dict[str, str]]]:
    """None if there is no such file. A killed run's last line may be cut short, and is left out."""
    if not path.exists():
        yield iter(())
        return
    with blaming(path), path.open(newline="", encoding="utf-8-sig") as file:
        try:
            yield (row for row in csv.DictReader(file) if None not in row.values() and row["t"])
        except (csv.Error, KeyError, ValueError):
            expected = ",".join(columns)
            raise InputError(f"expected the columns {expected}, as the run wrote them") from None
