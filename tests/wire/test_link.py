from contextlib import ExitStack
from queue import SimpleQueue

import numpy as np
import pytest

from airfed.federation.messages import End, Hello, Order
from airfed.wire import topics
from airfed.wire.link import Connected, Disconnected, Link, Received
from tests.support.mosquitto import Mosquitto

INBOUND = [topics.up("+"), topics.JOBS]


class Node:
    def __init__(self, stack, endpoint, identity, subscriptions):
        self._events = SimpleQueue()
        self.link = stack.enter_context(Link(endpoint, identity, subscriptions, self._events.put))

    def next(self):
        return self._events.get(timeout=30)


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path / "fleet") as mosquitto:
        yield mosquitto


@pytest.fixture
def stack(broker):
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def connect(stack, broker):
    def connect(name, *subscriptions):
        node = Node(stack, broker.endpoint, broker.identity(name), subscriptions)
        assert node.next() == Connected()
        return node

    return connect


def test_a_model_far_above_the_brokers_packet_limit_gets_through(connect):
    aggregator, station = connect("aggregator", *INBOUND), connect("a", topics.down("a"))
    model = {"w": np.arange(800_000, dtype=np.float32)}

    aggregator.link.send(topics.down("a"), Order(goal="train", counted=0, model=model))

    np.testing.assert_array_equal(station.next().message.model["w"], model["w"])


def test_a_link_hears_again_after_the_broker_restarts(connect, broker):
    aggregator, station = connect("aggregator", *INBOUND), connect("a", topics.EVERYONE)
    broker.kill()
    broker.start()
    for node in (aggregator, station):
        assert isinstance(node.next(), Disconnected)
        while node.next() != Connected():
            pass

    station.link.send(topics.up("a"), Hello())

    assert aggregator.next() == Received(topics.up("a"), Hello())


def test_junk_does_not_stop_the_next_message(connect, caplog):
    class Junk:
        def pack(self):
            return b"[1, 2]"

    aggregator, station = connect("aggregator", *INBOUND), connect("a", topics.EVERYONE)
    station.link.send(topics.up("a"), Junk())
    station.link.send(topics.up("a"), Hello())

    assert aggregator.next().message == Hello()
    assert "ignored a message on airfed/up/a" in caplog.text


def test_a_station_can_speak_only_as_itself(connect):
    aggregator, station = connect("aggregator", *INBOUND), connect("a", topics.EVERYONE)
    other = connect("b", topics.EVERYONE, topics.down("b"))
    for topic in (topics.up("b"), topics.JOBS, topics.EVERYONE, topics.down("b"), topics.up("a")):
        station.link.send(topic, Hello())

    assert aggregator.next().topic == topics.up("a")
    aggregator.link.send(topics.EVERYONE, End())
    assert other.next().message == End()


def test_a_station_cannot_hear_another(connect):
    aggregator, curious = connect("aggregator", *INBOUND), connect("a", "airfed/#")
    connect("b", topics.EVERYONE).link.send(topics.up("b"), Hello())
    aggregator.next()
    for topic in (topics.down("b"), topics.PROGRESS, topics.down("a")):
        aggregator.link.send(topic, End())

    assert curious.next().topic == topics.down("a")


def test_a_broker_of_another_fleet_is_not_trusted(stack, broker, tmp_path):
    stranger = Mosquitto(tmp_path / "other").identity("a")

    event = Node(stack, broker.endpoint, stranger, [topics.EVERYONE]).next()

    assert "its certificate was rejected" in event.cause


def test_a_station_of_another_fleet_is_not_let_in(stack, broker, tmp_path):
    trusting = {"authority": broker.identity("a").authority}
    stranger = Mosquitto(tmp_path / "other").identity("a").model_copy(update=trusting)

    event = Node(stack, broker.endpoint, stranger, [topics.EVERYONE]).next()

    assert "AIRFED_IDENTITY" in event.cause
