"""Carries the federation's messages over MQTT."""
