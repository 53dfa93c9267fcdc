import threading
import tracemalloc
from contextlib import suppress
from queue import Empty

import msgpack
import numpy as np
import psutil
import pytest

from airfed.federation.messages import End, Hello, Order
from airfed.wire import topics
from airfed.wire.link import Connected, Disconnected, Received, Rejected
from airfed_lab.broker import free_port
from airfed_lab.shaper import Shape, Shaper
from tests.support.running import wait_until

# As large as the published recipe's largest model.
LARGE = Order(goal="train", counted=0, model={"w": np.arange(800_000, dtype=np.float32)})


class Raw(bytes):
    def pack(self):
        return bytes(self)


@pytest.fixture
def shaper(stack, broker):
    return stack.enter_context(Shaper(broker.endpoint.port))


@pytest.fixture
def shaped(broker, shaper):
    return broker.endpoint._replace(port=shaper.port)


@pytest.mark.parametrize("broker", [["max_packet_size 64000"]], indirect=True)
@pytest.mark.parametrize(("way", "values"), [("endpoint", 800_000), ("wss", 30_000)])
def test_a_model_above_the_brokers_packet_limit_gets_through(connect, broker, way, values):
    """Mosquitto 2.0.11 sends only 45 kB/s through a WebSocket."""
    aggregator, station = connect("aggregator"), connect("a", endpoint=getattr(broker, way))
    order = LARGE.model_copy(update={"model": {"w": LARGE.model["w"][:values]}})

    aggregator.link.send(topics.down("a"), order)
    station.link.send(topics.up("a"), station.next().message)

    assert aggregator.next().message.pack() == order.pack()


@pytest.mark.parametrize("direction", ["down", "up"])
def test_a_model_crosses_a_link_that_drops_every_600_kb(connect, shaper, shaped, direction):
    """Those are 30 s at 20 kB/s. `benchmarks.rough_links` runs it at that pace."""
    aggregator, station = connect("aggregator"), connect("a", endpoint=shaped)
    sender, receiver = (aggregator, station) if direction == "down" else (station, aggregator)
    shaper.shape, drops = Shape(bytes_per_s=2e6), 0

    def carried():
        return getattr(shaper, f"bytes_{direction}")

    while True:
        enough = carried() + 600_000
        sender.link.send(getattr(topics, direction)("a"), LARGE)
        wait_until(lambda enough=enough: carried() > min(enough, len(LARGE.pack())))
        if carried() > len(LARGE.pack()) - 200_000:
            break
        shaper.cut(), shaper.mend()
        drops += 1
        station.await_connection()

    assert receiver.next().message.pack() == LARGE.pack()
    assert drops >= 2
    assert carried() < 1.15 * len(LARGE.pack())


def test_an_upload_that_outlasts_the_keepalive_keeps_its_connection(connect, shaper, shaped):
    aggregator, station = connect("aggregator"), connect("a", endpoint=shaped, keepalive_s=5)
    shaper.shape = Shape(bytes_per_s=40_000)

    station.link.send(topics.up("a"), Hello(publication="x" * 440_000))

    assert len(aggregator.next().message.publication) == 440_000
    assert station.is_quiet()


def test_a_link_that_falls_silent_is_noticed_and_taken_up_again(connect, shaper, shaped):
    station = connect("a", endpoint=shaped, keepalive_s=2)

    shaper.cut(silently=True)
    assert "the connection was lost" in station.next().cause
    shaper.mend()

    station.await_connection()


def test_a_link_hears_again_after_the_broker_restarts(connect, broker):
    aggregator, station = connect("aggregator"), connect("a")
    broker.restart()
    for node in (aggregator, station):
        assert isinstance(node.next(), Disconnected)
        node.await_connection()

    station.link.send(topics.up("a"), Hello())

    assert aggregator.next() == Received(topics.up("a"), Hello())


def test_reconnecting_leaks_no_descriptor_and_no_thread(connect, shaper, shaped):
    station, held = connect("a", endpoint=shaped), []
    for _ in range(6):
        shaper.cut(), shaper.mend()
        station.await_connection()
        held.append((psutil.Process().num_fds(), threading.active_count()))

    assert max(held[3:]) <= max(held[:3])


def test_junk_is_reported_and_does_not_stop_the_next_message(connect):
    aggregator, station = connect("aggregator"), connect("a")
    junk = [b"", b'{"kind": ', msgpack.packb([1, 2]), msgpack.packb({"kind": "acceptance"})]
    junk.append(msgpack.packb({"kind": "acceptance", "holding": {"samples": -1}}))
    for message in [*map(Raw, junk), Hello()]:
        station.link.send(topics.up("a"), message)

    assert all(isinstance(aggregator.next(), Rejected) for _ in junk)
    assert aggregator.next().message == Hello()


def test_a_link_outlives_an_error_in_its_own_thread(connect, monkeypatch):
    aggregator, station = connect("aggregator"), connect("a")
    with monkeypatch.context() as patch:
        patch.setattr("airfed.wire.link.unpack_message", lambda _: 1 / 0)
        aggregator.link.send(topics.EVERYONE, End())
        assert "ZeroDivisionError" in station.next().cause

    station.await_connection()
    aggregator.link.send(topics.EVERYONE, End())

    assert station.next().message == End()


def test_what_is_sent_while_offline_does_not_pile_up(attempt, broker):
    station, hello = attempt("a", endpoint=broker.endpoint._replace(port=free_port())), Hello()
    assert "connection refused" in station.next().cause

    tracemalloc.start()
    for _ in range(100_000):
        station.link.send(topics.up("a"), hello)
    held_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert held_bytes < 500_000


@pytest.mark.parametrize("name", ["a", "aggregator"])
def test_of_two_nodes_with_one_name_the_younger_gives_way(connect, attempt, name, caplog):
    older, younger = connect(name), attempt(name)

    while (event := younger.next()) == Connected():
        assert name == "a", "a second aggregator must never be heard"

    assert "an older node is connected under the same name" in event.cause
    assert older.link.connected
    assert f"a second node has connected as {name}" in caplog.text


def test_operators_may_be_many(connect):
    aggregator, *operators = connect("aggregator"), connect("operator"), connect("operator")

    aggregator.link.send(topics.PROGRESS, End())

    assert [operator.next().message for operator in operators] == [End(), End()]


@pytest.mark.parametrize(
    "broker", [["max_queued_messages 10", "max_inflight_messages 1"]], indirect=True
)
def test_chunks_that_an_overfull_broker_drops_are_asked_for_again(connect, shaper, shaped):
    aggregator, stations = connect("aggregator", endpoint=shaped), list(map(connect, "abcd"))
    shaper.shape, heard, offers = Shape(bytes_per_s=3e6), set(), 0
    while len(heard) < len(stations):
        for name, station in zip("abcd", stations, strict=True):
            if topics.up(name) not in heard:
                station.link.send(topics.up(name), Hello(publication=name * 250_000))
                offers += 1
        with suppress(Empty):
            while event := aggregator.next(timeout_s=0.5):
                assert event.message.publication == event.topic[-1] * 250_000
                heard.add(event.topic)

    assert offers > len(stations)
