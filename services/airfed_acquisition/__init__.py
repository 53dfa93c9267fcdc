"""Reads the sensors and stores their readings."""
