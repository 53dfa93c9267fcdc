"""Asks a trained Fashion-MNIST model what a picture shows."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from airfed.errors import InputError
from airfed.fashion.idx import CLASSES, SIDE
from airfed.fashion.task import inputs_of, log_chances
from airfed.federation.tensors import Array
from airfed.learning import model_file

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "PPM")
# Pixels this near the background are no part of the item.
_FAINT = 24


def classify(model: Path, pictures: list[Path]) -> list[dict[str, float]]:
    """For each picture, the probability of each class, the likeliest first."""
    job, weights = model_file.read(model)
    if job.task != "fashion":
        raise InputError(f"{model} is no classifier; `simulate --job fashion-cnn --out` makes one")
    inputs = inputs_of(np.array(list(map(read_picture, pictures))))
    from airfed.learning.network import Network

    chances = np.exp(log_chances(Network(job).predict(weights, inputs)))
    return [{CLASSES[at]: float(row[at]) for at in np.argsort(-row)} for row in chances]


def read_picture(path: Path) -> Array:
    """Made like the data set's: grey, light on black, and cropped to the item."""
    grey = _read_grey(path)
    pixels = np.asarray(grey)
    edge = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    # An item may touch the edges, but seldom the corners too.
    is_on_light = np.median(pixels[:: len(pixels) - 1 or 1, [0, -1]]) > 127
    if is_on_light:
        grey, edge = ImageOps.invert(grey), 255 - edge
    if grey.size == (SIDE, SIDE):
        return np.asarray(grey)
    background = int(np.percentile(edge, 25))
    item = grey.point(lambda level: max(level - background, 0))
    if not (box := item.point(lambda level: 255 * (level > _FAINT)).getbbox()):
        raise InputError(f"{path} shows nothing that stands out from its background")
    item = item.crop(box)
    square = ImageOps.pad(item, (max(item.size),) * 2).resize((SIDE, SIDE), Image.Resampling.BOX)
    return np.asarray(ImageOps.autocontrast(square))


def _read_grey(path: Path) -> Image.Image:
    try:
        with (
            warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning),
            Image.open(path, formats=_FORMATS) as opened,
        ):
            picture = ImageOps.exif_transpose(opened)
    except (
        OSError,
        ValueError,
        Image.DecompressionBombError,
        Image.DecompressionBombWarning,
    ) as error:
        raise InputError(f"cannot read {path} as a picture: {error}") from None
    if picture.mode.startswith("I"):  # Converting would clip 16 bits, and not scale them.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    picture = picture.convert("RGBA")
    picture.thumbnail((1024, 1024))
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("L")
