"""Turns readings into hours and windows."""
