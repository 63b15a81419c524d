from pathlib import Path
from typing import Any

import click

from shepherd_ros.cli.options import conclude, prepare_run, run_options
from shepherd_ros.core.scenario import Scenario


@click.command()
@run_options
def sim(as_json: bool, **options: Any) -> int:
    """Run SCENARIO in lockstep, with no ROS.

    SCENARIO is a YAML file or the name of a shipped one; the default is demo.
    """
    return conclude(run_in_lockstep(*prepare_run(**options)), as_json)


def run_in_lockstep(scenario: Scenario, out: Path | None) -> dict[str, Any]:
    from shepherd_ros.sim.lockstep import Lockstep
    from shepherd_ros.sim.witness import Witness

    run = Lockstep(scenario)
    witness = Witness(scenario, out)
    try:
        run.run(witness.watch)
    finally:  # an interrupted run keeps what it has
        witness.finish(run.result)
    return run.result
