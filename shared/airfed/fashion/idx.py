"""Reads Fashion-MNIST's IDX files, gzipped or not."""

import gzip
import math
import struct
import zlib
from pathlib import Path
from typing import Literal

import numpy as np

from airfed.errors import InputError
from airfed.federation.tensors import Array

DEBIAN_FOLDER = Path("/usr/share/datasets/fashion-mnist")
SIDE = 28
CLASSES = (
    "T-shirt/top", "Trouser", "Pullover", "Dress", "Coat",
    "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot",
)  # fmt: skip

_UNSIGNED_BYTES = 0x0800
_MAX_ITEMS = 1_000_000


def read_set(folder: Path, name: Literal["train", "t10k"]) -> tuple[Array, Array]:
    """The images and their labels, as bytes."""
    images = _read(_find(folder, f"{name}-images"), (SIDE, SIDE))
    labels = _read(_find(folder, f"{name}-labels"), ())
    if len(images) != len(labels) or labels.max() >= len(CLASSES):
        raise InputError(f"{name}-labels in {folder} does not give each image a class from 0 to 9")
    return images, labels


def _find(folder: Path, stem: str) -> Path:
    for path in sorted(folder.glob(f"{stem}[-.]idx[13]-ubyte*")):
        if path.is_file() and path.name.endswith(("ubyte", "ubyte.gz")):
            return path
    raise InputError(
        f"{folder} has no IDX file {stem}; install Debian's dataset-fashion-mnist, "
        "or name the folder with --data or AIRFED_DATASET_DIR"
    )


def _read(path: Path, shape: tuple[int, ...]) -> Array:
    header = struct.Struct(f">{2 + len(shape)}I")
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            magic, count, *found = header.unpack(file.read(header.size))
            if (magic, *found) != (_UNSIGNED_BYTES + 1 + len(shape), *shape):
                raise InputError(f"{path} is not IDX data of {SIDE} by {SIDE} images or of labels")
            if not 0 < count <= _MAX_ITEMS:
                raise InputError(f"{path} has {count:,} items, and may have 1 to {_MAX_ITEMS:,}")
            # One byte more, so that gzip reaches its checksum and a longer file shows.
            data = file.read(count * math.prod(shape) + 1)
        return np.frombuffer(data, np.uint8).reshape(count, *shape)
    except InputError:
        raise
    except (OSError, EOFError, ValueError, struct.error, zlib.error) as error:
        raise InputError(f"{path} is damaged or cannot be read: {error}") from None
