import random
from collections import deque

import pytest
from hypothesis import given
from hypothesis import strategies as st

from airfed.errors import MessageError
from airfed.wire.transfers import CHUNK_BYTES, MAX_MESSAGE_BYTES, PROTOCOL_VERSION, Channel

FIRST, SECOND = (random.Random(seed).randbytes(20 * CHUNK_BYTES + 5) for seed in (1, 2))


class Pair:
    def __init__(self):
        self.sender, self.receiver = Channel(), Channel()
        self.in_flight, self.received, self.carried = deque(), [], 0

    def send(self, message):
        self.in_flight.append((self.receiver, self.sender.send(message)))

    def deliver(self, most=10_000):
        for _ in range(most):
            if not self.in_flight:
                return
            channel, payload = self.in_flight.popleft()
            self.carried += len(payload)
            answers, message = channel.receive(payload)
            other = self.sender if channel is self.receiver else self.receiver
            self.in_flight.extend((other, answer) for answer in answers)
            self.received += [message] if message is not None else []


@pytest.mark.parametrize("size", [1, CHUNK_BYTES, CHUNK_BYTES + 1, 8 * CHUNK_BYTES, len(FIRST)])
def test_a_message_arrives_whole_and_is_then_forgotten(size):
    pair = Pair()
    pair.send(FIRST[:size])
    pair.deliver()

    assert pair.received == [FIRST[:size]]
    assert not (pair.sender.has_transfers)
    assert not (pair.receiver.has_transfers)


def test_two_messages_can_be_on_their_way_at_once():
    pair = Pair()
    pair.send(FIRST)
    pair.send(SECOND)
    pair.deliver()

    assert pair.received == [FIRST, SECOND]


@pytest.mark.parametrize("sender_restarts", [False, True])
def test_an_interrupted_transfer_resumes_and_carries_nothing_twice(sender_restarts):
    pair = Pair()
    for _ in range(7):
        pair.in_flight.clear()
        pair.sender = Channel() if sender_restarts else pair.sender
        pair.send(FIRST)
        pair.deliver(2 + 3)

    assert pair.received == [FIRST]
    assert pair.carried < len(FIRST) + 1000


@given(st.randoms(use_true_random=True))
def test_loss_repeats_and_disorder_never_deliver_a_wrong_message(random):
    pair = Pair()
    while not pair.received:
        if not pair.in_flight:
            pair.send(FIRST)
        chance, queue = random.random(), pair.in_flight
        if chance < 0.1:
            queue.popleft()
        elif chance < 0.2:
            queue.rotate()
        elif chance < 0.3:
            queue.append(queue[0])
        else:
            pair.deliver(1)

    assert pair.received == [FIRST]


def test_a_damaged_chunk_is_caught():
    pair = Pair()
    pair.send(FIRST)
    pair.deliver(2)
    channel, payload = pair.in_flight[0]
    pair.in_flight[0] = channel, payload[:-1] + bytes([payload[-1] ^ 1])

    with pytest.raises(MessageError, match="checksum"):
        pair.deliver()


@pytest.mark.parametrize(
    ("payload", "message"),
    [
        (b"", "no frame"),
        (b"\x09\x00hello", "protocol version 9"),
        (bytes([PROTOCOL_VERSION, 7]) + bytes(16), "no frame"),
        (
            bytes([PROTOCOL_VERSION, 1]) + bytes(12) + b"\xff" * 4,
            "4,294,967,295 bytes, where the limit is 67,",
        ),
    ],
    ids=["empty", "version", "kind", "size"],
)
def test_a_bad_frame_is_refused(payload, message):
    with pytest.raises(MessageError, match=message):
        Channel().receive(payload)


def test_a_message_over_the_limit_is_refused_before_anything_is_sent():
    with pytest.raises(MessageError, match="67,108,865 bytes"):
        Channel().send(bytes(MAX_MESSAGE_BYTES + 1))
