import json
from pathlib import Path
from typing import Any

import click

from shepherd_ros.cli.options import json_option
from shepherd_ros.core import documents, paddock_files
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.loading import load_scenario
from shepherd_ros.core.paddock_formats import READERS


@click.command()
@click.argument("file")
@json_option
def check(file: str, as_json: bool) -> int:
    """Validate a scenario, or list the paddocks in a GeoJSON, KML, KMZ or .plan file."""
    path, name = paddock_files.split_reference(file)
    report: dict[str, Any] = {"ok": True, "problems": []}
    if path.suffix.lower() in READERS:
        lines = _check_paddocks(report, path, name)
    else:
        scenario = load_scenario(file)
        team = ", ".join(robot.name for robot in scenario.robots)
        lines = [
            f"{file} is sound: {scenario.flock.count} {scenario.breed.species}, worked by {team}."
        ]
    for line in lines:
        click.echo(line, err=as_json)
    if as_json:
        click.echo(json.dumps(report))
    return 0 if report["ok"] else 1


def _check_paddocks(report: dict[str, Any], path: Path, name: str | None) -> list[str]:
    """One bad paddock in a farm's file does not hide the good ones."""
    found, problems = [], []
    with documents.blaming(path):
        for outline in paddock_files.read_outlines(path, name):
            try:
                paddock = paddock_files.to_paddock(outline)
            except InputError as error:
                problems.append(str(error))
                continue
            found.append(
                {
                    "name": outline.name,
                    "area_m2": round(paddock_files.open_area(paddock), 1),
                    "vertices": len(paddock.boundary),
                    "holes": len(paddock.obstacles),
                }
            )
        if not found:
            raise InputError(problems[0])
    report.update(ok=not problems, problems=problems, paddocks=found)
    line = "{name}: {area_m2:,.0f} m², {vertices} corners, {holes} holes"
    return [line.format(**paddock) for paddock in found] + problems
