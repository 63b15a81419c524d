"""Training, which needs the `train` extra. Nothing on a robot imports this."""
