"""The Gazebo half of our bridge. It runs as a script, in whichever Python has Gazebo's bindings.

It gets the bridge table and then twists on standard input, and gives ROS messages' fields on
standard output, as pickles. So Gazebo and rclpy need not share a Python.
"""

import functools
import importlib
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

Fields = dict[str, Any]

# Seconds of simulated time. A message for each physics step would swamp Python nodes.
_PERIODS = {"Clock": 0.05, "Pose_V": 0.1}


def _stamp(time: Any) -> Fields:
    return {"sec": time.sec, "nanosec": time.nsec}


def _header(message: Any) -> Fields:
    frames = [entry.value[0] for entry in message.header.data if entry.key == "frame_id"]
    return {"stamp": _stamp(message.header.stamp), "frame_id": frames[0] if frames else ""}


def _same(message: Any, names: str) -> Fields:
    return {name: getattr(message, name) for name in names.split()}


def _pose(pose: Any) -> Fields:
    return {
        "position": _same(pose.position, "x y z"),
        "orientation": _same(pose.orientation, "x y z w"),
    }


def _odometry(message: Any) -> Fields:
    twist = {part: _same(getattr(message.twist, part), "x y z") for part in ("linear", "angular")}
    return {"pose": {"pose": _pose(message.pose)}, "twist": {"twist": twist}}


def _camera_info(message: Any) -> Fields:
    return _same(message, "width height") | {
        "distortion_model": "plumb_bob",
        "d": list(message.distortion.k),
        "k": list(message.intrinsics.k),
        "r": list(message.rectification_matrix),
        "p": list(message.projection.p),
    }


def _scan(message: Any) -> Fields:
    return _same(message, "angle_min angle_max range_min range_max") | {
        "angle_increment": message.angle_step,
        "ranges": list(message.ranges),
        "intensities": list(message.intensities),
    }


def _cloud(message: Any) -> Fields:
    # Gazebo numbers the types from 0, and ROS from 1.
    fields = [_same(f, "name offset count") | {"datatype": f.datatype + 1} for f in message.field]
    return _same(message, "height width point_step row_step data is_dense") | {"fields": fields}


_TO_ROS: dict[str, tuple[str, Callable[[Any], Fields]]] = {
    "Clock": ("clock", lambda message: {"clock": _stamp(message.sim)}),
    "Pose_V": ("pose_v", lambda message: {"poses": [_pose(pose) for pose in message.pose]}),
    "Odometry": ("odometry", _odometry),
    "Image": (
        "image",
        lambda message: _same(message, "width height step data") | {"encoding": "rgb8"},
    ),
    "CameraInfo": ("camera_info", _camera_info),
    "LaserScan": ("laserscan", _scan),
    "PointCloudPacked": ("pointcloud_packed", _cloud),
}


def _bindings(major: int) -> tuple[Any, str]:
    """The transport module and the messages' package. Before Jetty, their names had versions."""
    versioned = f"gz.transport{major + 5}", f"gz.msgs{major + 2}"
    for transport, messages in (versioned, ("gz.transport", "gz.msgs")):
        if find_spec("gz") and find_spec(transport) and find_spec(messages):
            return importlib.import_module(transport), messages
    sys.exit("Error: install ros_gz_bridge, or the Python bindings of gz-transport and gz-msgs")


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    output, lock = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)  # Gazebo's libraries print
    major, table = pickle.load(sys.stdin.buffer)
    transport, package = _bindings(major)
    last_ticks: dict[int, float] = {}

    def forward(row: int, name: str, message: Any) -> None:
        if name in _PERIODS:
            time = message.sim if name == "Clock" else message.header.stamp
            tick = (time.sec + 1e-9 * time.nsec + 1e-6) // _PERIODS[name]
            if tick == last_ticks.get(row):
                return
            last_ticks[row] = tick
        fields = _TO_ROS[name][1](message) | (
            {} if name == "Clock" else {"header": _header(message)}
        )
        with lock:
            pickle.dump((row, fields), output, protocol=4)
            output.flush()

    node, publishers = transport.Node(), {}
    twist = importlib.import_module(f"{package}.twist_pb2").Twist
    for row, entry in enumerate(table):
        name, topic = entry["gz_type_name"].rpartition(".")[2], entry["gz_topic_name"]
        if entry["direction"] == "ROS_TO_GZ":
            publishers[row] = node.advertise(topic, twist)
        else:
            kind = getattr(importlib.import_module(f"{package}.{_TO_ROS[name][0]}_pb2"), name)
            node.subscribe(kind, topic, functools.partial(forward, row, name))
    try:
        while True:
            row, fields = pickle.load(sys.stdin.buffer)
            publishers[row].publish(twist(**fields))
    except EOFError:
        os._exit(0)  # the transport's threads can hang an orderly exit


if __name__ == "__main__":
    main()
