"""A buffer is a tensor that no gradient moves, such as BatchNorm's running variance.

Rounding or momentum could push it out of its range. So it travels exactly, strategies never see
it, and it is only ever combined.
"""

from airfed.federation.tensors import Tensors

PREFIX = "buffer:"


def apart(model: Tensors) -> tuple[Tensors, Tensors]:
    """A model's parameters, and its buffers."""
    buffers = {name: array for name, array in model.items() if name.startswith(PREFIX)}
    return {name: array for name, array in model.items() if name not in buffers}, buffers
