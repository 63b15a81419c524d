"""Writes and reads rosbags, with no ROS installed."""
