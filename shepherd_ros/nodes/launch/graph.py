"""The one description of the graph, which `shepherd launch` and the launch files both start."""

import json
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from shepherd_ros.console.address import Address
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.mission import Mission
from shepherd_ros.messages import herd
from shepherd_ros.nodes.launch.isolation import FAST_DDS_PROFILES, roomy_transport
from shepherd_ros.scenario import documents
from shepherd_ros.scenario.scenario import Robot, Scenario

BACKENDS = ("builtin", "gazebo", "hardware")
STAGES = ("perception", "planner", "controller", "gate")


@dataclass(frozen=True)
class NodeSpec:
    role: str
    namespace: str
    parameters: Path
    #: On top of the graph's.
    environment: dict[str, str]

    @property
    def name(self) -> str:
        return f"{self.namespace}/{self.role}".lstrip("/")

    @property
    def arguments(self) -> list[str]:
        remap = f"__ns:=/{self.namespace}"
        return [self.role, "--ros-args", "-r", remap, "--params-file", str(self.parameters)]


@dataclass(frozen=True)
class Graph:
    #: A simulation is over when the first of these ends.
    nodes: list[NodeSpec]
    environment: dict[str, str]
    result: Path
    greeting: str
    #: Whether a node that dies is started again.
    restarts: bool = False


def node_spec(folder: Path, role: str, namespace: str, /, **parameters: Any) -> NodeSpec:
    path = folder / f"{namespace}.{role}.yaml"
    text = yaml.safe_dump({"/**": {"ros__parameters": parameters}}, allow_unicode=True)
    path.write_text(text, encoding="utf-8")
    users_own = role == "adapter" and any(map(os.environ.get, FAST_DDS_PROFILES))
    sends_images = role in ("world", "gazebo", "player", "adapter") and not users_own
    return NodeSpec(role, namespace, path, roomy_transport(folder) if sends_images else {})


def herd_parameters(scenario: Scenario, own: Sequence[Robot]) -> dict[str, object] | None:
    """None without shepherd_msgs. The first robot's computer serves the team's action."""
    if not find_spec(herd.PACKAGE):
        return None
    team = scenario.robots if scenario.robots[0].name in [robot.name for robot in own] else ()
    watchers = [robot for robot in scenario.robots if robot.role == "watch"]
    named = {"robots": own, "team": team, "watchers": watchers}
    return {key: " ".join(robot.name for robot in robots) for key, robots in named.items()}


def _picture(scenario: Scenario, folder: Path) -> str:
    """A robot need not have the file, or the library that reads it, to do its job."""
    if not scenario.imagery:
        return ""
    from shepherd_ros.analysis.imagery import backdrop

    try:
        drawn = json.dumps(backdrop(scenario.paddock, scenario.imagery))
    except InputError as error:
        print(f"note: the console's map has no aerial picture. {error}.", file=sys.stderr)
        return ""
    (path := folder / "picture.json").write_text(drawn)
    return str(path)


def console_spec(
    scenario: Scenario, mission: Mission, folder: Path, address: Address, namespace: str = ""
) -> NodeSpec:
    """A real robot serves it from its own `namespace`, since each of a team may serve one."""
    if not find_spec("aiohttp"):
        raise InputError("the console needs aiohttp: pip install aiohttp")
    documents.save(mission, path := folder / "console.mission.yaml")
    real = bool(namespace)
    filmed = real or scenario.sensors == "rendered"
    return node_spec(
        folder,
        "console",
        namespace,
        mission=str(path),
        robots=" ".join(robot.name for robot in scenario.robots),
        cameras=" ".join(robot.name for robot in scenario.robots if filmed and robot.model.camera),
        title=scenario.description,
        real=real,
        picture=_picture(scenario, folder),
        token_file=str(folder / "token"),
        **vars(address),
    )
