"""Metrics, pictures and reports of recorded tracks."""
