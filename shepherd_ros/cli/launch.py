import json
import math
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from shepherd_ros.cli.options import conclude, prepare_run, run_options
from shepherd_ros.cli.sim import run_in_lockstep
from shepherd_ros.core.errors import InputError
from shepherd_ros.nodes import graph, supervisor


@click.command()
@run_options
@click.option(
    "--backend", type=click.Choice(graph.BACKENDS, case_sensitive=False), default="builtin"
)
@click.option(
    "--speed", default=0.0, help="At most this many times real time (in Gazebo, 1 by default)."
)
def launch(as_json: bool, backend: str, speed: float, record: bool, **options: Any) -> int:
    """Run SCENARIO as a ROS 2 graph.

    SCENARIO is a YAML file or the name of a shipped one; the default is demo.
    """
    if not 0 <= speed < math.inf:
        raise InputError(f"--speed: expected a number from 0 up, not {speed}")
    scenario, out = prepare_run(record, **options)
    if not find_spec("rclpy"):
        if backend == "gazebo":
            raise InputError(
                "--backend gazebo needs rclpy: source ROS 2, or install the `ros` extra"
            )
        click.echo("No rclpy here, so this runs in lockstep and not as a ROS 2 graph.", err=True)
        return conclude(run_in_lockstep(scenario, out, record) | {"driver": "lockstep"}, as_json)

    with tempfile.TemporaryDirectory(prefix="shepherd-") as folder:
        described = graph.describe(scenario, Path(folder), out, speed, backend, record)
        click.echo(described.how_to_listen, err=True)
        ending = supervisor.run(described)
        result = json.loads(described.result.read_text()) if described.result.exists() else {}
    if ending.interrupted:
        raise click.Abort
    if ending.status or ending.first != described.nodes[0].name:
        problem = f"{ending.first} ended early (status {ending.status}), so the run was stopped"
        if ending.status != 2:  # with 2, the node has said why itself
            click.echo(f"shepherd: {problem}", err=True)
        result |= {"success": False, "problems": [problem]}
    status = conclude(result | {"driver": "ros2"}, as_json)
    return 2 if ending.status == 2 else status
