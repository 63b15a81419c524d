"""From tracked animals to where the robot should go."""
