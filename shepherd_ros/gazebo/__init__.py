"""Gazebo: the world, the bridge table, and what moves the bodies in it."""
