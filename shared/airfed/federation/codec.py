"""How a change to a model travels.

In the `delta` format each tensor is rounded to steps of half its root mean square. The bytes are
one little-endian float32 step size per tensor, in order of name, then one zstd frame holding every
value as an int8 count of steps. What rounding lost is carried into the sender's next change.
Buffers are not rounded: they have no step size, and end the frame as float32.
"""

from typing import NamedTuple

import numpy as np
import zstandard

from airfed.errors import MessageError
from airfed.federation import buffers, tensors
from airfed.federation.job import Compression
from airfed.federation.tensors import Tensors

_STEP_IN_RMS = 0.5
# No training moves a weight this far, and sums of such values stay finite.
_MAX_CHANGE = 1e6
_FLOAT = np.dtype("<f4")


class Encoded(NamedTuple):
    """A change as bytes, and the part of it that the bytes leave out."""

    data: bytes
    carry: Tensors


def encode(change: Tensors, carry: Tensors, compression: Compression) -> Encoded:
    """Encode a change together with the error carried from the last one."""
    if compression == "none":
        return Encoded(tensors.dump(change), {})
    steps, counts, left_out = [], [], {}
    parameters, exact = buffers.apart(change)
    for name, wanted in sorted(tensors.add(parameters, carry).items()):
        step = np.float32(_STEP_IN_RMS * np.sqrt(np.square(wanted).mean()))
        count = np.rint(wanted / step).clip(-127, 127) if step else np.zeros_like(wanted)
        steps.append(step)
        with np.errstate(invalid="ignore"):  # A NaN shows in the step, and decoding refuses that.
            counts.append(count.astype(np.int8).tobytes())
        left_out[name] = np.asarray(wanted - count * step)
    counts += (exact[name].astype(_FLOAT).tobytes() for name in sorted(exact))
    frame = zstandard.compress(b"".join(counts), level=1)
    return Encoded(np.array(steps, _FLOAT).tobytes() + frame, left_out)


def decode(data: bytes, model: Tensors, compression: Compression) -> Tensors:
    """Decode a change to `model`, refusing one that does not fit it or is absurd."""
    change = tensors.load(data) if compression == "none" else _decode_delta(data, model)
    if not tensors.same_layout(change, model):
        raise MessageError("the change does not have the model's names, shapes and types")
    if not all((np.abs(array) <= _MAX_CHANGE).all() for array in change.values()):
        raise MessageError(f"the change holds values that are not finite, or over {_MAX_CHANGE:g}")
    return change


def _decode_delta(data: bytes, model: Tensors) -> Tensors:
    model, exact = buffers.apart(model)
    size = sum(array.size for array in model.values())
    size += sum(array.size for array in exact.values()) * _FLOAT.itemsize
    frame = data[len(model) * _FLOAT.itemsize :]
    try:
        # Checked first, because decompression allocates whatever the frame declares.
        if zstandard.frame_content_size(frame) != size:
            raise MessageError(f"the change does not hold the model's {size} values")
        counts = np.frombuffer(zstandard.decompress(frame), np.int8)
    except zstandard.ZstdError as error:
        raise MessageError(f"the change is damaged: {error}") from None
    change, start = {}, 0
    for name, step in zip(sorted(model), np.frombuffer(data, _FLOAT, len(model)), strict=True):
        end = start + model[name].size
        with np.errstate(over="ignore", invalid="ignore"):
            change[name] = (counts[start:end].astype(np.float32) * step).reshape(model[name].shape)
        start = end
    for name, array in sorted(exact.items()):
        change[name] = np.frombuffer(counts, _FLOAT, array.size, start).reshape(array.shape)
        start += change[name].nbytes
    return change
