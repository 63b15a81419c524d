"""A recording into the live nodes: ros2 launch shepherd_ros replay.launch.py bag:=my-run/bag"""

from launch import LaunchDescription

from shepherd_ros.nodes.ros_launch import replay_description


def generate_launch_description() -> LaunchDescription:
    return replay_description()
