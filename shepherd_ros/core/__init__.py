"""Shared values, paddock geometry and the loading of users' files."""
