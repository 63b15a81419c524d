"""The one description of the graph, which `shepherd launch` and the launch files both start."""

import os
import random
import socket
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from shepherd_ros.core import documents
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.scenario import Scenario

STAGES = ("perception", "planner", "controller", "gate")
_DOMAINS = range(30, 100)  # their ports stay below Linux's ephemeral range
_ROUTES_OFF_THIS_HOST = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "CYCLONEDDS_URI",
)


@dataclass(frozen=True)
class NodeSpec:
    role: str
    namespace: str
    parameters: Path

    @property
    def name(self) -> str:
        return f"{self.namespace}/{self.role}".lstrip("/")

    @property
    def arguments(self) -> list[str]:
        remap = f"__ns:=/{self.namespace}"
        return [self.role, "--ros-args", "-r", remap, "--params-file", str(self.parameters)]


@dataclass(frozen=True)
class Graph:
    #: The run is over when the first of these ends.
    nodes: list[NodeSpec]
    environment: dict[str, str]
    result: Path

    @property
    def how_to_listen(self) -> str:
        domain = self.environment["ROS_DOMAIN_ID"]
        return f"The graph is on this host only, in ROS_DOMAIN_ID={domain}."


def describe(scenario: Scenario, folder: Path, out: Path | None, speed: float) -> Graph:
    """Writes each node's files into `folder`. A robot's nodes get its mission, and no more."""

    def node(role: str, namespace: str, **parameters: Any) -> NodeSpec:
        path = folder / f"{namespace}.{role}.yaml"
        text = yaml.safe_dump({"/**": {"ros__parameters": parameters}}, allow_unicode=True)
        path.write_text(text, encoding="utf-8")
        return NodeSpec(role, namespace, path)

    resolved, result = folder / "scenario.yaml", folder / "result.json"
    documents.save(scenario, resolved)
    where = {
        "scenario": str(resolved),
        "result": str(result),
        "out": str(out.resolve()) if out else "",
    }
    nodes = [node("world", "", speed=float(speed), **where)]
    extras = {
        "perception": {"use_positions": scenario.sensors == "positions"},
        "gate": {"autostart": True},
    }
    for robot in scenario.robots:
        mission = folder / f"{robot.name}.mission.yaml"
        documents.save(scenario.mission(robot), mission)
        shared = {"use_sim_time": True, "mission": str(mission)}
        nodes += [node(role, robot.name, **shared, **extras.get(role, {})) for role in STAGES]
    return Graph(nodes, isolated_environment(), result)


def isolated_environment() -> dict[str, str]:
    """A simulation must never be able to move a real robot that is on the network."""
    environment = {k: v for k, v in os.environ.items() if k not in _ROUTES_OFF_THIS_HOST}
    domain = environment.get("ROS_DOMAIN_ID") or str(free_domain())
    if not (domain.isdecimal() and int(domain) <= 232):
        raise InputError(f"ROS_DOMAIN_ID: expected a number from 0 to 232, not {domain!r}")
    environment.pop("ROS_LOCALHOST_ONLY", None)
    if environment.get("ROS_DISTRO") == "humble":  # later releases warn about this older switch
        environment["ROS_LOCALHOST_ONLY"] = "1"
    return environment | {
        "ROS_DOMAIN_ID": domain,
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "SHEPHERD_LAUNCHER": str(os.getpid()),
        # The nodes are the parallelism; library thread pools would only fight over the cores.
        "OPENBLAS_NUM_THREADS": "1",
        "OPENCV_FOR_THREADS_NUM": "1",
    }


def free_domain() -> int:
    for domain in random.SystemRandom().sample(_DOMAINS, len(_DOMAINS)):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            try:
                probe.bind(("127.0.0.1", 7410 + 250 * domain))  # its first participant's port
            except OSError:
                continue
        return domain
    raise InputError("every ROS domain that a simulation may use is busy; set ROS_DOMAIN_ID")
