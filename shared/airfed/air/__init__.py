"""Quantities and formulas of air, and stand-ins for the real thing."""
