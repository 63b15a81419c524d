import csv
import json
import os
import tempfile
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import click

from shepherd_ros.analysis.folders import claim_folder
from shepherd_ros.analysis.replay import Replay, recorded_scenario
from shepherd_ros.bags.reader import Bag
from shepherd_ros.cli.options import json_option, out_options, set_option
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.files import create_text
from shepherd_ros.scenario.scenario import Scenario

_AXES = ("forward", "left", "up", "turn")
_SHOWN = 20


@click.command()
@click.argument("path", metavar="BAG", type=click.Path(path_type=Path))
@set_option
@click.option("--live", is_flag=True, help="Play it into the ROS 2 nodes, at real time, instead.")
@out_options
@json_option
def replay(
    path: Path,
    settings: tuple[str, ...],
    live: bool,
    out: Path | None,
    overwrite: bool,
    as_json: bool,
) -> int:
    """Run today's stack on a recording's sensors, and show where its commands differ."""
    bag = Bag(path)
    header, scenario = recorded_scenario(bag, settings)
    if live:
        if out or as_json:
            raise InputError("--live compares nothing, so it takes neither --out nor --json")
        return _play(bag, scenario)
    run = Replay(bag, scenario, header.scenario)
    frames, largest = 0, 0.0
    table = claim_folder(out, overwrite) / "commands.csv" if out else Path(os.devnull)
    with create_text(table) as file:
        writer = csv.writer(file)
        writer.writerow(
            ["t", "robot", *(f"{w}_{a}" for w in ("recorded", "replayed") for a in _AXES)]
        )
        for step in run.steps():
            frames, largest = frames + 1, max(largest, step.difference)
            writer.writerow(
                [round(step.recorded.t, 3), step.robot, *step.recorded[1:], *step.replayed[1:]]
            )
    notes = [
        *bag.problems,
        *[f"{run.unreadable} messages could not be read."] * bool(run.unreadable),
    ]
    if not frames:
        raise InputError(" ".join([f"{path}: it holds no command to compare.", *notes]))
    if header.about.get("driver") != "lockstep":
        notes.append(
            "The nodes that made this recording ran out of step, so some difference is usual."
        )
    lines = [f"{frames} commands. The largest difference is {largest:.3g} m/s or rad/s."]
    lines += [
        f"{s.robot}, {s.start_s:.1f} to {s.end_s:.1f} s: up to {s.largest:.3g} "
        f"(was {s.was!r}, now {s.now!r})"
        for s in run.stretches[:_SHOWN]
    ]
    lines += [f"and {len(run.stretches) - _SHOWN} more stretches"] * (len(run.stretches) > _SHOWN)
    click.echo("\n".join(lines + notes), err=as_json)
    if as_json:
        result = {"frames": frames, "max_command_difference": largest, "recorded_by": header.about}
        click.echo(
            json.dumps(result | {"differences": list(map(asdict, run.stretches)), "notes": notes})
        )
    return 0


def _play(bag: Bag, scenario: Scenario) -> int:
    from shepherd_ros.nodes.launch import processes, simulated

    if not find_spec("rclpy"):
        raise InputError("--live needs rclpy: source ROS 2, or install the `ros` extra")
    with tempfile.TemporaryDirectory(prefix="shepherd-") as folder:
        described = simulated.describe_replay(scenario, Path(folder), bag.path, 1.0)
        click.echo(described.greeting, err=True)
        ending = processes.run(described)
    if ending.interrupted:
        raise click.Abort
    return ending.status and (2 if ending.status == 2 else 1)
