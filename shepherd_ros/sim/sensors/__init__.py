"""What simulated robots see."""
