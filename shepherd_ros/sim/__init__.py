"""The built-in simulator: animals, robots, sensors and the referee."""
