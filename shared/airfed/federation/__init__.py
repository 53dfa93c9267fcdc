"""Rounds of federated learning as pure logic: no I/O, no clock, and nothing about air."""
