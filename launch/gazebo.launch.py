"""The stack in Gazebo: ros2 launch shepherd_ros gazebo.launch.py scenario:=demo"""

from launch import LaunchDescription

from shepherd_ros.nodes.ros_launch import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description("gazebo")
