import json
import math
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from shepherd_ros.analysis.outcome import own_count
from shepherd_ros.cli.options import (
    address_options,
    chosen_scenario,
    conclude,
    prepare_run,
    require_ros,
    robot_option,
    run_options,
)
from shepherd_ros.cli.sim import run_in_lockstep
from shepherd_ros.console.address import Address
from shepherd_ros.core.errors import InputError
from shepherd_ros.nodes.launch import graph, processes, simulated

#: What only a simulator's referee can know.
_UNSCORED = (
    "lost",
    "min_distance_m",
    "running_fraction",
    "path_m",
    "violations",
    "realtime_factor",
)


@click.command()
@run_options
@click.option(
    "--backend", type=click.Choice(graph.BACKENDS, case_sensitive=False), default="builtin"
)
@click.option(
    "--speed",
    default=0.0,
    help="At most this many times real time (1 in Gazebo or with --console).",
)
@robot_option
@click.option("--console", is_flag=True, help="Serve the operator's page.")
@address_options
@click.option("--shadow", is_flag=True, help="hardware: plan and record while a person drives.")
@click.option("--no-record", is_flag=True, help="hardware: write no bag.")
def launch(
    as_json: bool,
    backend: str,
    speed: float,
    record: bool,
    shadow: bool,
    no_record: bool,
    console: bool,
    host: str | None,
    port: int | None,
    **options: Any,
) -> int:
    """Run SCENARIO as a ROS 2 graph.

    SCENARIO is a YAML file or the name of a shipped one; the default is demo.
    """
    if not 0 <= speed < math.inf:
        raise InputError(f"--speed: expected a number from 0 up, not {speed}")
    if not console and (host or port is not None):
        raise InputError("--host and --port are for --console")
    if backend != "builtin" or console:
        require_ros()
    address = Address.claim(host, port) if console else None
    if backend == "hardware":
        if speed:
            raise InputError("--speed: it is for simulations; a robot's speed is in its profile")
        return _on_hardware(as_json, shadow, not no_record, address, **options)
    if shadow or no_record:
        raise InputError("--shadow and --no-record are for --backend hardware")
    scenario, out = prepare_run(record, **options)
    no_topic = scenario.sensors == "density" and backend == "builtin" and not console
    if no_topic or not find_spec("rclpy"):
        why = "The sensor `density` has no topic" if no_topic else "No rclpy here"
        click.echo(f"{why}, so this runs in lockstep and not as a ROS 2 graph.", err=True)
        return conclude(run_in_lockstep(scenario, out, record) | {"driver": "lockstep"}, as_json)

    with tempfile.TemporaryDirectory(prefix="shepherd-") as folder:
        path = out.path if out else None
        described = simulated.describe(
            scenario, Path(folder), path, speed, backend, record, address
        )
        if out:
            out.clear()
        ending, result, first = _run(described)
    if ending.interrupted:
        raise click.Abort
    if ending.status or ending.first != first:
        problem = f"{ending.first} ended early (status {ending.status}), so the run was stopped"
        if ending.status != 2:  # with 2, the node has said why itself
            click.echo(f"shepherd: {problem}", err=True)
        result |= {"success": False, "problems": [problem]}
    status = conclude(result | {"driver": "ros2"}, as_json)
    return 2 if ending.status == 2 else status


def _on_hardware(
    as_json: bool,
    shadow: bool,
    record: bool,
    console: Address | None,
    robot: str | None,
    out: Path | None,
    overwrite: bool,
    **choices: Any,
) -> int:
    from shepherd_ros.nodes.launch.hardware import describe_robot

    scenario = chosen_scenario(**choices, real=True)
    with tempfile.TemporaryDirectory(prefix="shepherd-") as folder:
        ending, result, _ = _run(
            describe_robot(scenario, robot, Path(folder), out, shadow, record, overwrite, console)
        )
    if result:
        click.echo(own_count(result).strip(), err=True)
    conclude(
        {"success": False} | dict.fromkeys(_UNSCORED) | result | {"driver": "hardware"}, as_json
    )
    if ending.interrupted:
        raise click.Abort
    if ending.status != 2:
        click.echo(f"shepherd: {ending.first} keeps dying, so the robot was stopped", err=True)
    return 2 if ending.status == 2 else 1


def _run(described: graph.Graph) -> tuple[processes.Ending, dict[str, Any], str]:
    """How it ended, its result, and the node that should have ended first."""
    click.echo(described.greeting, err=True)
    ending = processes.run(described)
    result = json.loads(described.result.read_text()) if described.result.exists() else {}
    return ending, result, described.nodes[0].name
