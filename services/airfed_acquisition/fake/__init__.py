"""Simulated sensors: a fake I2C bus with fake chips, beneath the real drivers."""
