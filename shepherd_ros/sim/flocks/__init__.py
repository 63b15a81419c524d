"""Flock models, behind the one interface in `herd`."""
