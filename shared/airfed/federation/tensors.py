"""Named arrays: how models, changes and data are held, hashed and written as bytes."""

import hashlib
import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator
from safetensors import SafetensorError

from airfed.errors import MessageError

Array = NDArray[Any]


def dump(tensors: dict[str, Array]) -> bytes:
    """Write tensors in the safetensors format."""
    # safetensors reads an array's memory as it lies, whatever its strides.
    ordered = {name: np.asarray(array, order="C") for name, array in tensors.items()}
    return safetensors.numpy.save(ordered) if tensors else b""


def load(data: bytes) -> dict[str, Array]:
    """Read what `dump` wrote."""
    try:
        return safetensors.numpy.load(data) if data else {}
    except (SafetensorError, KeyError, ValueError) as error:  # NumPy lacks some types and shapes.
        raise MessageError(f"not valid safetensors: {error}") from None


def _validate(value: object) -> dict[str, Array]:
    if isinstance(value, bytes):
        return load(value)
    if isinstance(value, dict) and all(isinstance(item, np.ndarray) for item in value.values()):
        return value
    raise MessageError("expected tensors")


# As a field of a record, this is arrays in memory and safetensors in bytes.
Tensors = Annotated[dict[str, Array], PlainValidator(_validate), PlainSerializer(dump)]


def sha256(tensors: Tensors) -> str:
    """A hash of names, types, shapes and values, independent of any file format."""
    digest = hashlib.sha256()
    for name in sorted(tensors):
        array = np.asarray(tensors[name], order="C")
        digest.update(f"{name} {array.dtype.str} {array.shape}\n".encode())
        digest.update(array.data)
    return digest.hexdigest()


def add(left: Tensors, right: Tensors) -> Tensors:
    """The sum of two sets of tensors. An empty `right` counts as zero."""
    return {name: np.asarray(left[name] + right[name]) for name in left} if right else left


def subtract(left: Tensors, right: Tensors) -> Tensors:
    """The change that leads from `right` to `left`."""
    return {name: np.asarray(left[name] - right[name]) for name in left}


def scale(tensors: Tensors, factor: float) -> Tensors:
    """Every value times a factor."""
    return {name: np.asarray(array * factor, array.dtype) for name, array in tensors.items()}


def mean(parts: Sequence[Tensors], weights: Sequence[float]) -> Tensors:
    """A weighted mean, summed in the order given."""
    total, result = sum(weights), {name: np.zeros_like(array) for name, array in parts[0].items()}
    for part, weight in zip(parts, weights, strict=True):
        for name, array in part.items():
            result[name] += array * (weight / total)
    return result


def dot(left: Tensors, right: Tensors) -> float:
    """The inner product of all the values together."""
    sums = (np.multiply(left[name], right[name], dtype=np.float64).sum() for name in sorted(left))
    return float(sum(sums))


def norm(tensors: Tensors) -> float:
    """The Euclidean length of all the values together."""
    return math.sqrt(dot(tensors, tensors))


def all_finite(tensors: Tensors) -> bool:
    """Whether no value is NaN or infinite."""
    return all(np.isfinite(array).all() for array in tensors.values())


def same_layout(left: Tensors, right: Tensors) -> bool:
    """Whether names, shapes and types all agree."""
    return left.keys() == right.keys() and all(
        (array.shape, array.dtype) == (right[name].shape, right[name].dtype)
        for name, array in left.items()
    )
