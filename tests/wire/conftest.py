from contextlib import ExitStack
from queue import SimpleQueue

import pytest

from airfed.wire import topics
from airfed.wire.link import Connected, Link
from tests.support.mosquitto import Mosquitto


class Node:
    def __init__(self, access, subscriptions):
        self._events = SimpleQueue()
        self.access = access
        self.link = Link(access, access.identity.name, subscriptions, self._events.put)

    def next(self, timeout_s=40):
        return self._events.get(timeout=timeout_s)

    def is_quiet(self):
        return self._events.empty()

    def await_connection(self):
        while self.next() != Connected():
            pass


@pytest.fixture
def broker(tmp_path, request):
    with Mosquitto(tmp_path / "fleet", *getattr(request, "param", ())) as mosquitto:
        yield mosquitto


@pytest.fixture
def stack(broker):
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def attempt(stack, broker):
    """Starts a node, with the topics that are its own unless others are given."""

    def attempt(name, *subscriptions, **access):
        access = broker.access(name)._replace(**access)
        own = [topics.EVERYONE, topics.down(access.login(name))]
        usual = {"aggregator": [topics.up("+"), topics.JOBS], "operator": [topics.PROGRESS]}
        node = Node(access, subscriptions or usual.get(name, own))
        stack.enter_context(node.link)
        return node

    return attempt


@pytest.fixture
def connect(attempt):
    def connect(*arguments, **access):
        node = attempt(*arguments, **access)
        assert node.next() == Connected()
        return node

    return connect
