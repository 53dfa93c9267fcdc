"""The 32-byte frame that Plantower's particulate sensors send."""

import struct
from typing import NamedTuple

from airfed.errors import SensorError

FRAME_BYTES = 32
_START = b"BM\x00\x1c"  # Two start bytes, then the length of the rest.
_WORDS = struct.Struct(">12H")


class Particulates(NamedTuple):
    """A frame's twelve values, in its order and under the names of a reading."""

    pm1_0_cf1: int
    pm2_5_cf1: int
    pm10_cf1: int
    pm1_0: int
    pm2_5: int
    pm10: int
    count_0_3: int
    count_0_5: int
    count_1_0: int
    count_2_5: int
    count_5_0: int
    count_10: int


def decode(frame: bytes) -> Particulates:
    """Decode one frame, checking its start, length and checksum."""
    if len(frame) != FRAME_BYTES or not frame.startswith(_START):
        raise SensorError("it sent something that is not a Plantower frame")
    if sum(frame[:-2]) != int.from_bytes(frame[-2:]):
        raise SensorError("its frame has a wrong checksum; shorten the wires or slow the bus")
    return Particulates(*_WORDS.unpack_from(frame, len(_START)))


def encode(values: Particulates) -> bytes:
    """The frame that a sensor would send."""
    body = _START + _WORDS.pack(*values) + bytes(2)
    return body + sum(body).to_bytes(2)
