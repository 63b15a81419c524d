import json
from pathlib import Path

import click

from shepherd_ros.analysis.folders import REHEARSAL, staged, unused_name
from shepherd_ros.cli.options import (
    chosen_scenario,
    cluster_option,
    files_named,
    json_option,
    open_files,
    out_options,
    paddock_option,
    set_option,
)


@click.command()
@click.argument("scenario")
@click.option("--runs", type=click.IntRange(1, 1000), default=9, help="How many; 9 by default.")
@click.option("--seed", type=int, help="That of the first run, in place of the scenario's.")
@paddock_option
@set_option
@cluster_option
@out_options
@json_option
def rehearse(
    scenario: str,
    runs: int,
    seed: int | None,
    paddock: str | None,
    settings: tuple[str, ...],
    cluster: str | None,
    out: Path | None,
    overwrite: bool,
    as_json: bool,
) -> int:
    """Say whether SCENARIO will work, how long it will take, and where it may go wrong."""
    from shepherd_ros.sim.rehearsal import rehearse as rehearsal
    from shepherd_ros.sim.rehearsal.answers import LIKELY
    from shepherd_ros.sim.sweep import Sweep

    loaded = chosen_scenario(scenario, seed, paddock, None, settings)
    for warning in open_files(loaded):
        click.echo(f"note: {warning}.", err=True)
    out = out or unused_name("rehearsal")
    with staged(out, overwrite, REHEARSAL, files_named(scenario)) as folder:
        found, results = rehearsal.rehearse(loaded, runs, Sweep(cluster))
        rehearsal.write_page(loaded, found, results, folder)
    for question, answer in found["answers"].items():
        click.echo(f"{question} {answer}", err=as_json)
    click.echo(f"The page is {out / 'report.html'}", err=True)
    if as_json:
        click.echo(json.dumps(found | {"page": str(out / "report.html")}))
    return 0 if found["success_rate"] >= LIKELY else 1
