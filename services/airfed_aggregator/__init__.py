"""Coordinates the fleet's runs."""
