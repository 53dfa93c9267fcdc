import random

import pytest

from airfed.errors import MessageError
from airfed.wire.chunks import CHUNK_BYTES, Assembler, split

FIRST, SECOND = (random.Random(seed).randbytes(3 * CHUNK_BYTES + 5) for seed in (1, 2))


def test_two_messages_survive_interleaving_and_repeats():
    a, b, assembler = split(FIRST), split(SECOND), Assembler()
    order = [a[3], b[0], a[1], a[1], b[2], a[0], b[3], b[0], a[2], b[1]]

    assert [assembler.add(chunk) for chunk in order] == [None] * 8 + [FIRST, SECOND]


def test_a_resend_fills_in_what_was_lost():
    assembler = Assembler()
    for chunk in split(FIRST)[1:]:
        assembler.add(chunk)

    assert assembler.add(split(FIRST)[0]) == FIRST


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda chunk: b"", "too few"),
        (lambda chunk: b"\x09" + chunk[1:], "protocol version 9"),
        (lambda chunk: chunk[:11] + b"\xff\xff" + chunk[13:], "out of bounds"),
        (lambda chunk: chunk + b"!", "checksum"),
    ],
    ids=["empty", "version", "count", "content"],
)
def test_a_bad_chunk_is_refused(spoil, message):
    with pytest.raises(MessageError, match=message):
        Assembler().add(spoil(split(b"hello")[0]))
