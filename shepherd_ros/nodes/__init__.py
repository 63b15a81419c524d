"""The ROS 2 graph: thin wrappers round the stages."""
