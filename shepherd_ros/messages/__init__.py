"""Our values to and from ROS messages, without rclpy."""
