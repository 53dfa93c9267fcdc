"""Federated averaging (McMahan et al., 2017)."""

from airfed.federation.strategies.base import Strategy


class FedAvg(Strategy):
    """The next model is the mean of the stations' models, weighted by their sample counts."""
