"""An MQTT broker inside this process, on a free loopback port."""

import asyncio
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from amqtt.broker import Broker

from airfed.wire.endpoint import Endpoint

LOOPBACK = "127.0.0.1"
_TIMEOUT_S = 10


def free_port() -> int:
    """A loopback port that nothing is listening on."""
    with socket.create_server((LOOPBACK, 0)) as probe:
        port: int = probe.getsockname()[1]
    return port


@contextmanager
def embedded_broker() -> Iterator[Endpoint]:
    """Serve anonymous clients until the block ends."""
    endpoint = Endpoint("mqtt", LOOPBACK, free_port())
    config = {
        "listeners": {"default": {"type": "tcp", "bind": f"{LOOPBACK}:{endpoint.port}"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }
    # amqtt warns about every client that hangs up.
    for name in ("amqtt", "transitions"):
        logging.getLogger(name).setLevel(logging.CRITICAL)

    async def start() -> Broker:
        broker = Broker(config)
        await broker.start()
        return broker

    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    broker = asyncio.run_coroutine_threadsafe(start(), loop).result(_TIMEOUT_S)
    try:
        yield endpoint
    finally:
        asyncio.run_coroutine_threadsafe(broker.shutdown(), loop).result(_TIMEOUT_S)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
