"""The same graph as actions for `ros2 launch`."""

import atexit
import math
import shutil
import tempfile
from pathlib import Path
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from shepherd_ros.analysis.folders import claim_folder
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.loading import load_scenario
from shepherd_ros.nodes.graph import describe

_ARGUMENTS = {
    "scenario": ("demo", "A scenario file, or the name of a shipped one."),
    "seed": ("", "Replaces the scenario's seed."),
    "tactic": ("", "auto, strombom or fat."),
    "paddock": ("", "A GeoJSON, KML, KMZ or .plan file, as FILE or FILE#NAME."),
    "set": ("", "KEY=VALUE changes to the scenario, separated by semicolons."),
    "out": ("", "A new folder for the run's pictures and tables."),
    "speed": ("0", "Most times real time. 0 is no limit, or in Gazebo real time."),
}


def launch_description(backend: str) -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in _ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_actions, args=[backend])])


def _actions(context: LaunchContext, backend: str) -> list[Any]:
    given = context.launch_configurations
    settings = [setting for setting in given["set"].split(";") if setting.strip()]
    settings += [f"{key}={given[key]}" for key in ("seed", "tactic") if given[key]]
    scenario = load_scenario(given["scenario"], settings, given["paddock"] or None)
    if not 0 <= (speed := float(given["speed"])) < math.inf:
        raise InputError(f"speed: expected a number from 0 up, not {speed}")
    out = claim_folder(Path(given["out"]), overwrite=False) if given["out"] else None
    folder = tempfile.mkdtemp(prefix="shepherd-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    graph = describe(scenario, Path(folder), out, speed, backend)
    nodes = [
        Node(
            package="shepherd_ros",
            executable="shepherd_node",
            exec_name=node.name.replace("/", "."),
            arguments=[node.role],
            namespace=f"/{node.namespace}",
            parameters=[node.parameters],
            env=graph.environment | node.environment,
            output="screen",
            sigterm_timeout="60",
            on_exit=Shutdown(reason=f"{node.name} ended"),
        )
        for node in graph.nodes
    ]
    return [LogInfo(msg=graph.how_to_listen), *nodes]
