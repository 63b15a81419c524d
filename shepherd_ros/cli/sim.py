from pathlib import Path
from typing import Any

import click

from shepherd_ros.cli.options import conclude, prepare_run, run_options
from shepherd_ros.core.scenario import Scenario


@click.command()
@run_options
def sim(as_json: bool, record: bool, **options: Any) -> int:
    """Run SCENARIO in lockstep, with no ROS.

    SCENARIO is a YAML file or the name of a shipped one; the default is demo.
    """
    return conclude(run_in_lockstep(*prepare_run(record, **options), record), as_json)


def run_in_lockstep(scenario: Scenario, out: Path | None, record: bool) -> dict[str, Any]:
    from shepherd_ros.sim.lockstep import Lockstep
    from shepherd_ros.sim.witness import Witness

    recorder = None
    if record and out:
        from shepherd_ros.sim.recorder import Recorder

        recorder = Recorder(out / "bag", scenario)
    run = Lockstep(scenario, recorder)
    witness = Witness(scenario, out)
    try:
        run.run(witness.watch)
    finally:  # an interrupted run keeps what it has
        if recorder:
            recorder.close(run.result)
        witness.finish(run.result)
    return run.result
