from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from shepherd_ros.analysis.run_folder import RunFolder
from shepherd_ros.cli.options import all_settings, conclude, files_named, prepare_run, run_options
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.signals import held_signals
from shepherd_ros.scenario.loading import load_swarm
from shepherd_ros.scenario.scenario import Scenario


@click.command()
@run_options
def sim(as_json: bool, record: bool, **options: Any) -> int:
    """Run SCENARIO in lockstep, with no ROS.

    SCENARIO is a YAML file or the name of a shipped one; the default is demo.
    """
    result = run_if_a_swarm(record, **options)
    return conclude(result or run_in_lockstep(*prepare_run(record, **options), record), as_json)


def run_if_a_swarm(
    record: bool,
    scenario: str,
    paddock: str | None,
    out: Path | None,
    overwrite: bool,
    **choices: Any,
) -> dict[str, Any] | None:
    if not (swarm := load_swarm(scenario, all_settings(**choices))):
        return None
    from shepherd_ros.swarms.run import in_words, run_swarm

    if record or paddock:
        raise InputError(f"--record and --paddock are for flocks, and not for {swarm.swarm}")
    out = out and RunFolder.claim(out, overwrite, False, files_named(scenario)).clear()
    result = run_swarm(swarm, out)
    click.echo(in_words(result) + f"\nThe pictures are in {out}" * bool(out), err=True)
    return result


def run_in_lockstep(scenario: Scenario, folder: RunFolder | None, record: bool) -> dict[str, Any]:
    from shepherd_ros.sim.lockstep import Lockstep
    from shepherd_ros.sim.referee import Frame
    from shepherd_ros.sim.run_output import RunOutput

    def watch(frame: Frame) -> None:
        output.watch(frame)
        if signals:
            raise click.Abort

    run = Lockstep(scenario)
    with held_signals() as signals, ExitStack() as closing:  # an interrupted run keeps what it has
        out = folder.clear() if folder else None
        output = RunOutput(scenario, out)
        closing.callback(lambda: output.finish(run.result))
        if record and out:
            from shepherd_ros.sim.recorder import Recorder

            recorder = run.recorder = Recorder(out / "bag", scenario)
            closing.callback(lambda: recorder.close(run.result))
        return run.run(watch)
