"""A slow or broken link between a node and its server: a TCP relay on loopback, needing no root."""

import asyncio
import math
import random
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Self

from airfed_lab.broker import LOOPBACK

_PACKET_BYTES = 1460
_SLICE_S = 0.005
_LONGEST_READ_BYTES = 256 * 1024
# What a router's buffer holds. Beyond it, the sender's own socket fills.
_BUFFER_S = 0.05


class Shape(NamedTuple):
    """Each direction has this rate and delay. `jitter_s` is the mean of a random further delay."""

    bytes_per_s: float = math.inf
    delay_s: float = 0
    jitter_s: float = 0


@dataclass
class _Direction:
    """Connections share a direction's rate. `free_s` is when it will have sent what it holds."""

    delivered: int = 0
    free_s: float = 0
    luck: float = 1


class Shaper:
    """Connect to `port` in place of the server's. `shape` may be changed at any time."""

    def __init__(self, server_port: int, shape: Shape | None = None, seed: int = 0) -> None:
        self.shape = shape or Shape()
        self.port = 0
        self._server_port = server_port
        self._random = random.Random(seed)
        self._up, self._down = _Direction(), _Direction()
        self._relays: set[asyncio.Task[None]] = set()
        self.is_cut = False
        self._ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        self._ready.wait()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._closed.set)
        self._thread.join()

    @property
    def bytes_up(self) -> int:
        """All that has reached the server, as counted on the socket."""
        return self._up.delivered

    @property
    def bytes_down(self) -> int:
        return self._down.delivered

    @property
    def is_connected(self) -> bool:
        return bool(self._relays) and not self.is_cut

    def cut(self, *, silently: bool = False) -> None:
        """Let nothing through. Connections break, or if `silently` just hear no more."""
        self.is_cut = True
        if not silently:
            asyncio.run_coroutine_threadsafe(self._hang_up(), self._loop).result()

    def mend(self) -> None:
        """Take new connections. Those from before the cut have lost bytes, and so break."""
        if self.is_cut:
            self.cut()
        self.is_cut = False

    async def _serve(self) -> None:
        self._loop, self._closed = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._accept, LOOPBACK, 0)
        self.port = server.sockets[0].getsockname()[1]
        self._ready.set()
        await self._closed.wait()
        server.close()
        await self._hang_up()

    async def _hang_up(self) -> None:
        for relay in self._relays:
            relay.cancel()
        await asyncio.gather(*self._relays, return_exceptions=True)
        self._up.free_s = self._down.free_s = 0

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        relay = asyncio.create_task(self._relay(reader, writer))
        self._relays.add(relay)
        relay.add_done_callback(self._relays.discard)
        relay.add_done_callback(lambda _: writer.close())

    async def _relay(self, from_node: asyncio.StreamReader, to_node: asyncio.StreamWriter) -> None:
        if self.is_cut:
            return
        with suppress(OSError):
            from_server, to_server = await asyncio.open_connection(LOOPBACK, self._server_port)
            try:
                await asyncio.gather(
                    self._carry(from_node, to_server, self._up),
                    self._carry(from_server, to_node, self._down),
                )
            finally:
                to_server.close()

    async def _carry(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, direction: _Direction
    ) -> None:
        under_way: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()
        taking = asyncio.create_task(self._take(reader, under_way, direction))
        try:
            with suppress(OSError):
                while True:
                    arrival_s, data = await under_way.get()
                    await self._sleep_until(arrival_s)
                    if self.is_cut:
                        continue
                    if not data:
                        break
                    direction.delivered += len(data)
                    writer.write(data)
                    await writer.drain()
        finally:
            taking.cancel()
            writer.close()

    async def _take(
        self,
        reader: asyncio.StreamReader,
        under_way: asyncio.Queue[tuple[float, bytes]],
        direction: _Direction,
    ) -> None:
        with suppress(OSError):
            while data := await reader.read(self._slice_bytes()):
                rate, delay_s, jitter_s = self.shape
                if direction.free_s <= (now_s := self._loop.time()):
                    # Once for a burst, or it would be as late as the unluckiest of its slices.
                    direction.free_s, direction.luck = now_s, self._random.expovariate(1)
                direction.free_s += len(data) / rate
                under_way.put_nowait((direction.free_s + delay_s + jitter_s * direction.luck, data))
                await self._sleep_until(direction.free_s - _BUFFER_S)
        under_way.put_nowait((0, b""))

    def _slice_bytes(self) -> int:
        return int(min(max(self.shape.bytes_per_s * _SLICE_S, _PACKET_BYTES), _LONGEST_READ_BYTES))

    async def _sleep_until(self, time_s: float) -> None:
        if (left_s := time_s - self._loop.time()) > 0:
            await asyncio.sleep(left_s)
