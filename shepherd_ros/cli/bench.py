import json

import click

from shepherd_ros.cli.options import json_option
from shepherd_ros.core.errors import choose


@click.command()
@click.argument("suite")
@json_option
def bench(suite: str, as_json: bool) -> int:
    """Measure a SUITE against its targets: speed, gazebo-cost, penning or gazebo (both long)."""
    from shepherd_ros.studies import gazebo, gazebo_cost, penning, speed

    suites = {
        "speed": speed.measure,
        "gazebo-cost": gazebo_cost.measure,
        "penning": penning.measure,
        "gazebo": gazebo.measure,
    }
    rows = []
    for row in suites[choose(suite, suites, "suite")]():
        rows.append(row.as_json())
        click.echo(row, err=as_json)
    if as_json:
        click.echo(json.dumps({"rows": rows}))
    return 0 if all(row["met"] for row in rows) else 1
