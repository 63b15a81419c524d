import importlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from shepherd_ros.analysis.folders import claim_folder, unused_name
from shepherd_ros.benchmarks.rows import Row
from shepherd_ros.cli.options import cluster_option, json_option, out_options, require_extra
from shepherd_ros.core.errors import InputError, choose
from shepherd_ros.scenario.world import MODELS, RESERVED_MODELS, TUNING_MODELS
from shepherd_ros.sim.sweep import Sweep

_SWEEPS = (
    "tactics",
    "tasks",
    "large-mobs",
    "farm-map",
    "hard-flocks",
    "ablation",
    "aligning",
    "penning",
    "clutter",
    "people",
    "count",
    "real-ground",
    "standoffs",
    "faults",
    "swarms",
)
_ON_THIS_COMPUTER = (
    "speed",
    "perception",
    "tracking",
    "analysis",
    "collars",
    "gazebo",
    "gazebo-cost",
    "drivers",
    "live",
    "soak",
    "console",
    "learning",
    "mob",
)
SUITES = _SWEEPS + _ON_THIS_COMPUTER


@click.command()
@click.argument("suite")
@cluster_option
@click.option("--full", is_flag=True, help="tactics: every model, and more seeds.")
@click.option("--tactic", "tactics", multiple=True, metavar="NAME", help="tactics: only these.")
@click.option("--model", "models", multiple=True, metavar="NAME", help="tactics: only these.")
@click.option("--seeds", type=click.IntRange(1, 1000), help="tactics: how many for each case.")
@out_options
@json_option
def bench(suite: str, cluster: str | None, as_json: bool, **choices: Any) -> int:
    """Measure a SUITE against its targets.

    The suites are tactics, tasks, large-mobs, farm-map, hard-flocks, ablation, aligning, penning,
    clutter, people, count, real-ground, standoffs, faults, swarms, speed, perception, tracking,
    analysis, collars, gazebo, gazebo-cost, drivers, live, soak, console, learning and mob.
    """
    suite = choose(suite, SUITES, "suite")
    if cluster and suite in _ON_THIS_COMPUTER:
        raise InputError(f"--cluster: the suite {suite} runs on this computer only")
    if suite != "tactics" and any(choices.values()):
        raise InputError("of these options, all but --cluster and --json are for the suite tactics")
    sweep = Sweep(cluster)
    if suite == "tactics":
        report = _tactics(sweep, as_json, **choices)
    elif suite == "standoffs":
        report = _standoffs(sweep, as_json)
    else:
        report = {"rows": _shown(_measure(suite, sweep), as_json)}
    if as_json:
        click.echo(json.dumps(report))
    return 0 if all(row.get("met", True) for rows in report.values() for row in rows) else 1


def _shown(rows: Iterable[Row], as_json: bool) -> list[dict[str, Any]]:
    shown = []
    for row in rows:
        click.echo(row, err=as_json)
        shown.append(row.as_json())
    return shown


def _measure(suite: str, sweep: Sweep) -> Iterable[Row]:
    if suite == "perception":
        require_extra("fetch", "onnx")
    if suite == "tracking":
        require_extra("tracking", "stonesoup")
    if suite == "learning":
        require_extra("gym", "gymnasium")
    module = importlib.import_module(f"shepherd_ros.benchmarks.{suite.replace('-', '_')}")
    rows: Iterable[Row] = module.measure(sweep) if suite in _SWEEPS else module.measure()
    return rows


def _standoffs(sweep: Sweep, as_json: bool) -> dict[str, list[dict[str, Any]]]:
    from shepherd_ros.benchmarks.standoffs import tune

    best = tune(TUNING_MODELS + RESERVED_MODELS, sweep)
    for model, shares in best.items():
        click.echo(f"{model}: {json.dumps(shares)}", err=as_json)
    return {"rows": [{"model": model, **shares} for model, shares in best.items()]}


def _tactics(
    sweep: Sweep,
    as_json: bool,
    full: bool,
    tactics: tuple[str, ...],
    models: tuple[str, ...],
    seeds: int | None,
    out: Path | None,
    overwrite: bool,
) -> dict[str, list[dict[str, Any]]]:
    from shepherd_ros.benchmarks import tactics_files
    from shepherd_ros.benchmarks.tactics import Comparison, tactic_names

    named = list(dict.fromkeys(choose(name, tactic_names(), "tactic") for name in tactics))
    flocks = list(dict.fromkeys(choose(name, MODELS.choices(), "model") for name in models))
    out = out and claim_folder(out, overwrite)
    comparison = Comparison.run(sweep, full, named, flocks, seeds)
    click.echo(comparison.table() + "\n", err=as_json)
    targets = _shown(comparison.targets(), as_json)
    tactics_files.write(comparison, out := out or claim_folder(unused_name("bench-tactics"), False))
    click.echo(f"The whole table and its plot are in {out}", err=True)
    return {"rows": comparison.rows(), "targets": targets}
