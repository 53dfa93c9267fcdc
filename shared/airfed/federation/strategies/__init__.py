"""Strategies: how stations train, and how their updates become the next model."""
