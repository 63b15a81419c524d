import importlib
import json
from pathlib import Path
from typing import Any

import click

from shepherd_ros.analysis.folders import claim_folder, unused_name
from shepherd_ros.analysis.options import Options
from shepherd_ros.cli.options import (
    animals_option,
    cluster_option,
    json_option,
    out_options,
    set_option,
)
from shepherd_ros.core.errors import InputError, choose
from shepherd_ros.scenario.loading import load_scenario
from shepherd_ros.sim.sweep import Sweep

STUDIES = ("noisy-herds", "ica", "strombom", "fat", "breeds", "herdability", "real-drives")


@click.command()
@click.argument("name")
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@click.option("--full", is_flag=True, help="The paper's sample sizes, which take far longer.")
@cluster_option
@set_option
@animals_option
@out_options
@json_option
def study(
    name: str,
    inputs: tuple[str, ...],
    full: bool,
    cluster: str | None,
    settings: tuple[str, ...],
    kinds: tuple[str, ...],
    out: Path | None,
    overwrite: bool,
    as_json: bool,
) -> int:
    """Reproduce a paper's figure, and say which of its claims hold.

    NAME is noisy-herds, ica, strombom, fat, breeds, herdability or real-drives. The last takes a
    folder of track tables. Given a scenario, herdability says how many robots it needs.
    """
    name = choose(name, STUDIES, "study")
    module, given = _subject(name, inputs, settings, kinds)
    out = out and claim_folder(out, overwrite)
    run = importlib.import_module(f"shepherd_ros.studies.papers.{module}").run
    findings = run(Sweep(cluster), full, *given)
    for line in (*findings.claims, *findings.notes):
        click.echo(line, err=as_json)
    findings.write(name, out := out or claim_folder(unused_name(f"study-{name}"), False))
    click.echo(f"The figure and its numbers are in {out}", err=True)
    if as_json:
        claims = [claim.as_json() for claim in findings.claims]
        click.echo(json.dumps({"claims": claims, "out": str(out), **findings.more}))
    return 0 if all(claim.holds for claim in findings.claims) else 1


def _subject(
    name: str, inputs: tuple[str, ...], settings: tuple[str, ...], kinds: tuple[str, ...]
) -> tuple[str, list[Any]]:
    """The module to run, and what it is given."""
    if kinds and name != "real-drives":
        raise InputError("--animals is for the study real-drives")
    if name == "herdability" and len(inputs) == 1:
        return "team_size", [load_scenario(inputs[0], settings)]
    if settings:
        raise InputError("--set is for a scenario: shepherd study herdability SCENARIO")
    if name == "real-drives":
        from shepherd_ros.studies.fitting.drives import read_drives

        if not inputs:
            raise InputError("real-drives needs a folder of track tables of sheep and a dog")
        return "real_drives", [read_drives([Path(each) for each in inputs], Options(kinds))]
    if inputs:
        wanted = "one scenario at most" if name == "herdability" else "no input"
        raise InputError(f"the study {name} takes {wanted}")
    return name.replace("-", "_"), []
