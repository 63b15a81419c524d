"""From a planned velocity to a safe command."""
