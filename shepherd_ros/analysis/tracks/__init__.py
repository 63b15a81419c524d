"""Tracks from collars, loggers and trackers: read, cleaned, and put on one clock."""
