"""The one description of the graph, which `shepherd launch` and the launch files both start."""

import functools
import os
import random
import socket
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from shepherd_ros.core import documents
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.scenario import Robot, Scenario
from shepherd_ros.gazebo.installation import Installation
from shepherd_ros.gazebo.topics import bridge_table

BACKENDS = ("builtin", "gazebo")
STAGES = ("perception", "planner", "controller", "gate")
_DOMAINS = range(30, 100)  # their ports stay below Linux's ephemeral range
_ROUTES_OFF_THIS_HOST = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "CYCLONEDDS_URI",
    "GZ_RELAY",
)
# Fast DDS's default segment holds half of one raw image, so a busy reader loses the other half.
_ROOMY_SHARED_MEMORY = """\
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>roomy</transport_id>
      <type>SHM</type>
      <segment_size>12000000</segment_size>
      <port_queue_capacity>2048</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="shepherd" is_default_profile="true">
    <rtps><userTransports><transport_id>roomy</transport_id></userTransports></rtps>
  </participant>
</profiles>
"""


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
    #: The run is over when the first of these ends.
    nodes: list[NodeSpec]
    environment: dict[str, str]
    result: Path

    @property
    def how_to_listen(self) -> str:
        domain = self.environment["ROS_DOMAIN_ID"]
        return f"The graph is on this host only, in ROS_DOMAIN_ID={domain}."


def describe(
    scenario: Scenario,
    folder: Path,
    out: Path | None,
    speed: float,
    backend: str = "builtin",
    record: bool = False,
) -> Graph:
    """Writes each node's files into `folder`."""
    node = functools.partial(_node, folder)
    resolved, result = folder / "scenario.yaml", folder / "result.json"
    where = {
        "scenario": str(resolved),
        "result": str(result),
        "out": str(out.resolve()) if out else "",
    }
    if backend == "gazebo":
        robots = tuple(map(_with_raw_images, scenario.robots))
        scenario = replace(scenario, sensors="rendered", robots=robots)
        nodes = [
            node("gazebo_world", "", **where),
            node("gazebo", "", **gazebo_files(scenario, folder, speed or 1.0)),
        ]
    else:
        scenario = scenario.flattened()
        nodes = [node("world", "", speed=float(speed), recorded=record, **where)]
    documents.save(scenario, resolved)
    if record and out:
        files = {
            "scenario": str(resolved),
            "result": str(result),
            "bag": str(out.resolve() / "bag"),
        }
        nodes.append(node("recorder", "", **files))
    return Graph(nodes + _stages(scenario, folder), isolated_environment(), result)


def describe_replay(scenario: Scenario, folder: Path, bag: Path, speed: float) -> Graph:
    player = _node(folder, "player", "", bag=str(bag.resolve()), speed=float(speed))
    return Graph(
        [player, *_stages(scenario, folder)], isolated_environment(), folder / "result.json"
    )


def _node(folder: Path, role: str, namespace: str, **parameters: Any) -> NodeSpec:
    path = folder / f"{namespace}.{role}.yaml"
    text = yaml.safe_dump({"/**": {"ros__parameters": parameters}}, allow_unicode=True)
    path.write_text(text, encoding="utf-8")
    sends_images = role in ("world", "gazebo", "player")
    return NodeSpec(role, namespace, path, _roomy_transport(folder) if sends_images else {})


def _stages(scenario: Scenario, folder: Path) -> list[NodeSpec]:
    """A robot's nodes get its mission, and no more."""
    nodes = []
    extras: dict[str, dict[str, Any]] = {
        "perception": {"use_positions": scenario.sensors == "positions", "link_out": "radio"},
        "gate": {"autostart": True},
    }
    for robot in scenario.robots:
        mission, path = scenario.mission(robot), folder / f"{robot.name}.mission.yaml"
        documents.save(mission, path)
        shared = {"use_sim_time": True, "mission": str(path)}
        nodes += [
            _node(folder, role, robot.name, **shared, **extras.get(role, {})) for role in STAGES
        ]
    return nodes


def _with_raw_images(robot: Robot) -> Robot:
    """A bridge carries no compressed ones."""
    camera = robot.model.camera and replace(robot.model.camera, compressed=False)
    return replace(robot, profile=replace(robot.model, camera=camera))


def _roomy_transport(folder: Path) -> dict[str, str]:
    (path := folder / "fastdds.xml").write_text(_ROOMY_SHARED_MEMORY)
    # Fast DDS changed its name after Jazzy, whose rclpy is 7, and warns of the old one.
    dds = "FASTDDS" if int(metadata.version("rclpy").split(".")[0]) > 7 else "FASTRTPS"
    return {f"{dds}_DEFAULT_PROFILES_FILE": str(path)}


def gazebo_files(scenario: Scenario, folder: Path, speed: float) -> dict[str, Any]:
    """Writes the world and the bridge table, and gives the parameters of the `gazebo` node."""
    from shepherd_ros.gazebo.world import write_world  # slow to load, and seldom needed

    Installation.find()
    (folder / "bridge.yaml").write_text(yaml.safe_dump(bridge_table(scenario), sort_keys=False))
    return {
        "world": str(write_world(scenario, folder, speed)),
        "bridge": str(folder / "bridge.yaml"),
        "robots": " ".join(robot.name for robot in scenario.robots),
        "sensor_period": 1 / min(robot.model.sensor_rate for robot in scenario.robots),
        "window": bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")),
    }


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
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": environment.get("GZ_PARTITION") or f"shepherd{os.getpid()}",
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
