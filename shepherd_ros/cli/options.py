"""Options that several subcommands share."""

import json
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import click

from shepherd_ros.analysis.run_folder import RunFolder
from shepherd_ros.core.errors import InputError, listing
from shepherd_ros.core.files import blaming
from shepherd_ros.scenario import feasibility
from shepherd_ros.scenario.deployment import choose_robot
from shepherd_ros.scenario.loading import load_scenario
from shepherd_ros.scenario.scenario import Scenario

Command = TypeVar("Command", bound=Callable[..., Any])

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object on standard output."
)


set_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change one key of the scenario, such as flock.count=50.",
)
robot_option = click.option(
    "--robot", metavar="PROFILE", help="A profile such as spot, or a robot's name in the scenario."
)
animals_option = click.option(
    "--animals", "kinds", multiple=True, metavar="KIND", help="Table: a kind that is the flock."
)
paddock_option = click.option(
    "--paddock", metavar="FILE[#NAME]", help="A paddock from a farm's map file."
)
name_field_option = click.option(
    "--name-field", metavar="FIELD", help="The field of a map file that names its paddocks."
)
cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="A Dask scheduler, in place of local cores."
)
detector_option = click.option(
    "--detector",
    default="auto",
    metavar="NAME",
    help="aerial, coco, or FILE.onnx[#CLASS=KIND,...]. By default, the one that suits the view.",
)


def require_extra(extra: str, *modules: str) -> None:
    if lacking := [module for module in modules if not find_spec(module)]:
        raise InputError(f"this needs {lacking[0]}: pip install 'shepherd_ros[{extra}]'")


def require_ros() -> None:
    if not find_spec("rclpy"):
        raise InputError("this needs rclpy: source ROS 2, or install the `ros` extra")


def use_all_cores() -> None:
    """Unlike the rest of our work, a network is worth OpenCV's threads."""
    import cv2  # slow to load, and `shepherd stop` must be quick

    cv2.setNumThreads(cv2.getNumberOfCPUs())


def out_options(command: Command) -> Command:
    command = click.option(
        "--overwrite", is_flag=True, help="Replace our earlier results in --out."
    )(command)
    folder = click.Path(path_type=Path)
    return click.option("--out", type=folder, metavar="DIR", help="A folder for results.")(command)


def address_options(command: Command) -> Command:
    port = click.IntRange(0, 65535)
    command = click.option("--port", type=port, help="By default 8750, or any if it is taken.")(
        command
    )
    where = "Where the page listens: 127.0.0.1 by default, and 0.0.0.0 for a phone."
    return click.option("--host", metavar="ADDRESS", help=where)(command)


def run_options(command: Command) -> Command:
    for option in (
        json_option,
        out_options,
        click.option("--record", is_flag=True, help="Write a rosbag of the run into --out."),
        set_option,
        click.option(
            "--tactic",
            metavar="NAME",
            help="auto, learned, density, strombom, fat, li, field, or your own.",
        ),
        paddock_option,
        click.option("--seed", type=int, help="Replaces the scenario's seed."),
        click.argument("scenario", default="demo"),
    ):
        command = option(command)
    return command


def chosen_scenario(
    scenario: str,
    seed: int | None,
    paddock: str | None,
    tactic: str | None,
    settings: tuple[str, ...],
    real: bool = False,
) -> Scenario:
    loaded = load_scenario(scenario, all_settings(seed, tactic, settings), paddock, real)
    for note in loaded.notes:
        click.echo(f"note: {note}.", err=True)
    for problem in feasibility.problems(loaded):
        click.echo(f"note: this cannot be done. {problem}.", err=True)
    return loaded


def all_settings(seed: int | None, tactic: str | None, settings: tuple[str, ...]) -> list[str]:
    named = {"seed": seed, "tactic": tactic}
    return [*settings, *(f"{key}={value}" for key, value in named.items() if value is not None)]


def prepare_run(
    record: bool, out: Path | None, overwrite: bool, robot: str | None = None, **choices: Any
) -> tuple[Scenario, RunFolder | None]:
    if record and not out:
        raise InputError("--record: give --out as well, a folder for the bag")
    loaded = chosen_scenario(**choices)
    loaded = choose_robot(loaded, robot)[0] if robot else loaded
    if record and loaded.sensors == "density":
        raise InputError("--record: the sensor `density` has no topic, so it cannot go in a bag")
    for warning in open_files(loaded):
        click.echo(f"note: {warning}.", err=True)
    inputs = files_named(choices["scenario"], choices["paddock"], *choices["settings"], robot)
    inputs += files_named(
        loaded.policy, loaded.detector, loaded.imagery.file if loaded.imagery else ""
    )
    return loaded, RunFolder.claim(out, overwrite, record, inputs) if out else None


def files_named(*words: str | None) -> list[Path]:
    """Of FILE, FILE#NAME or KEY=FILE."""
    names = (name for word in words if word for name in (word, word.partition("=")[2]))
    found: list[Path] = []
    for name in (each for whole in names for each in (whole, whole.rpartition("#")[0])):
        with suppress(OSError, RuntimeError):  # it is too long for a file's name, or ~ is no user
            found += filter(Path.is_file, [Path(name).expanduser()])
    return found


def open_files(scenario: Scenario) -> list[str]:
    """So that one that is missing or wrong is named before anything starts.

    It gives a warning for each robot that cannot detect people. The `positions` sensor always can.
    """
    from shepherd_ros.perception.detectors.networks.catalogue import finder_for
    from shepherd_ros.perception.people_sensing import blind_to_people
    from shepherd_ros.planning.tactics.policy import policy_in

    if scenario.policy:
        policy_in(scenario.policy)
    blind: dict[str, list[str]] = {}
    by_grid = scenario.sensors == "density" and "the sensor `density` reports none"
    for index, robot in enumerate(scenario.robots):
        with blaming("detector"):
            finder = finder_for(mission := scenario.mission(robot))
        if scenario.sensors != "positions" and (why := by_grid or blind_to_people(mission, finder)):
            blind.setdefault(why, []).append(robot.name)
        if robot.gazebo_model:
            with blaming(f"robots.{index}.gazebo_model: {robot.gazebo_model}"):
                Path(robot.gazebo_model).open("rb").close()
    if scenario.imagery:
        from shepherd_ros.sim.imagery import drape_of

        drape_of(scenario)
    return [f"{listing(names)} cannot detect people: {why}" for why, names in blind.items()]


def conclude(result: dict[str, Any], as_json: bool) -> int:
    if as_json:
        click.echo(json.dumps(result))
    return 0 if result["success"] else 1
