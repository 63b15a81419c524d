"""The stack in the built-in simulator: ros2 launch shepherd_ros sim.launch.py scenario:=demo"""

from launch import LaunchDescription

from shepherd_ros.nodes.ros_launch import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description("builtin")
