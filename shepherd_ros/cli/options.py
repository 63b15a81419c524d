"""Options that several subcommands share."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from shepherd_ros.analysis.folders import claim_folder
from shepherd_ros.core.loading import load_scenario
from shepherd_ros.core.scenario import Scenario

Command = TypeVar("Command", bound=Callable[..., Any])

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object on standard output."
)


def out_options(command: Command) -> Command:
    command = click.option("--overwrite", is_flag=True, help="Allow --out to hold files.")(command)
    folder = click.Path(path_type=Path)
    return click.option("--out", type=folder, metavar="DIR", help="A folder for results.")(command)


def run_options(command: Command) -> Command:
    for option in (
        json_option,
        out_options,
        click.option(
            "--set",
            "settings",
            multiple=True,
            metavar="KEY=VALUE",
            help="Change one key of the scenario, such as flock.count=50.",
        ),
        click.option(
            "--tactic", metavar="NAME", help="auto, strombom, fat, li, field, or your own."
        ),
        click.option(
            "--paddock", metavar="FILE[#NAME]", help="A GeoJSON, KML, KMZ or QGroundControl fence."
        ),
        click.option("--seed", type=int, help="Replaces the scenario's seed."),
        click.argument("scenario", default="demo"),
    ):
        command = option(command)
    return command


def prepare_run(
    scenario: str,
    seed: int | None,
    paddock: str | None,
    tactic: str | None,
    settings: tuple[str, ...],
    out: Path | None,
    overwrite: bool,
) -> tuple[Scenario, Path | None]:
    named = {"seed": seed, "tactic": tactic}
    changes = [*settings, *(f"{key}={value}" for key, value in named.items() if value is not None)]
    loaded = load_scenario(scenario, changes, paddock)
    return loaded, out and claim_folder(out, overwrite)


def conclude(result: dict[str, Any], as_json: bool) -> int:
    if as_json:
        click.echo(json.dumps(result))
    return 0 if result["success"] else 1
