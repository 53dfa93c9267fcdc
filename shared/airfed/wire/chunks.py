"""Splits a message into small MQTT payloads, and puts it together again.

A payload that takes longer to send than the keepalive gets its sender dropped, and one above the
broker's packet limit loops for ever. Chunks avoid both.
"""

import hashlib
import struct

from airfed.errors import MessageError

PROTOCOL_VERSION = 1
CHUNK_BYTES = 32 * 1024
MAX_MESSAGE_BYTES = 64 * 1024 * 1024

# Protocol version, start of the message's SHA-256, this chunk's index, number of chunks.
_HEADER = struct.Struct(">B8sHH")
_PARTIAL_MESSAGES_KEPT = 4


def split(message: bytes) -> list[bytes]:
    """The payloads that carry a message."""
    if len(message) > MAX_MESSAGE_BYTES:
        raise MessageError(f"a message of {len(message)} bytes is over {MAX_MESSAGE_BYTES}")
    digest = _digest(message)
    starts = range(0, len(message), CHUNK_BYTES)
    return [
        _HEADER.pack(PROTOCOL_VERSION, digest, index, len(starts))
        + message[start : start + CHUNK_BYTES]
        for index, start in enumerate(starts)
    ]


class Assembler:
    """Collects one sender's chunks, in any order and with any repeats."""

    def __init__(self) -> None:
        self._partial: dict[tuple[bytes, int], dict[int, bytes]] = {}

    def add(self, payload: bytes) -> bytes | None:
        """The whole message, if this chunk completes it."""
        if len(payload) <= _HEADER.size:
            raise MessageError(f"{len(payload)} bytes are too few for a chunk")
        version, digest, index, count = _HEADER.unpack_from(payload)
        body = payload[_HEADER.size :]
        if version != PROTOCOL_VERSION:
            raise MessageError(f"protocol version {version}; this node speaks {PROTOCOL_VERSION}")
        if not index < count <= MAX_MESSAGE_BYTES // CHUNK_BYTES or len(body) > CHUNK_BYTES:
            raise MessageError(f"chunk {index} of {count}, of {len(body)} bytes, is out of bounds")

        parts = self._partial.pop((digest, count), {})
        parts[index] = body
        if len(parts) < count:
            self._partial[digest, count] = parts
            if len(self._partial) > _PARTIAL_MESSAGES_KEPT:
                del self._partial[next(iter(self._partial))]
            return None
        message = b"".join(parts[number] for number in range(count))
        if _digest(message) != digest:
            raise MessageError("the message does not match its checksum")
        return message


def _digest(message: bytes) -> bytes:
    return hashlib.sha256(message).digest()[:8]
