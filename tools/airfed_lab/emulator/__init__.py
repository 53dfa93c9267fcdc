"""Runs a job on real clients, each behind its own shaped link and slowed to a device's pace."""
