"""How far stations' own data pulls them apart, and whether that harms FedAvg.

The measure is that of Wang et al., "On the Unreasonable Effectiveness of Federated Averaging with
Heterogeneous Data".
"""
