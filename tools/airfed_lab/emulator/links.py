"""The links of a running emulation."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from airfed.federation.messages import Progress
from airfed_lab.emulator.orders import LinkOrder, open_to_orders
from airfed_lab.profiles import Profile
from airfed_lab.shaper import Shape, Shaper

_LOOK_EVERY_S = 0.05
_SECONDS_REMEMBERED = 300


class Link(NamedTuple):
    """`carried` has, for each recent second, its Unix time and all the bytes until then."""

    station: str
    order: LinkOrder
    shape: Shape
    is_cut: bool
    is_connected: bool
    bytes_up: int
    bytes_down: int
    carried: list[tuple[float, int]]


class Links:
    """Keeps each station's shaper as the profile, and any order, would have it."""

    def __init__(
        self, folder: Path, shapers: dict[str, Shaper], profile: Profile, seed: int
    ) -> None:
        self._folder, self._shapers, self._profile, self._seed = folder, shapers, profile, seed
        self._outages = [profile.outages_of(place, seed) for place in range(len(shapers))]
        self._next_outage = list(map(next, self._outages))
        self._orders = dict.fromkeys(shapers, LinkOrder())
        self._round, self._started_s = 1, math.inf
        self._carried = {
            name: deque[tuple[float, int]](maxlen=_SECONDS_REMEMBERED) for name in shapers
        }
        self._lock = threading.Lock()

    def follow(self, progress: Progress) -> None:
        """Outages count from the first news of the run."""
        self._round, self._started_s = progress.round + 1, min(self._started_s, time.monotonic())
        self.adjust()

    @contextmanager
    def watched(self) -> Iterator[None]:
        over = threading.Event()

        def watch() -> None:
            while not over.wait(_LOOK_EVERY_S):
                self.adjust()

        thread = threading.Thread(target=watch, daemon=True)
        with open_to_orders(self._folder, self._orders):
            thread.start()
            try:
                yield
            finally:
                over.set()
                thread.join()

    def adjust(self) -> None:
        with self._lock:
            now_s = time.monotonic() - self._started_s
            for place, (station, shaper) in enumerate(self._shapers.items()):
                with suppress(OSError, ValidationError):  # Someone is editing it by hand.
                    self._orders[station] = LinkOrder.read(self._folder, station)
                order = self._orders[station]
                while self._next_outage[place][1] <= now_s:
                    self._next_outage[place] = next(self._outages[place])
                shape = self._profile.shape_of(place, self._seed, self._round)
                shaper.shape = order.applied_to(shape)
                if order.cut or self._next_outage[place][0] <= now_s:
                    shaper.cut()
                else:
                    shaper.mend()
                carried, time_s = self._carried[station], time.time()
                if not carried or abs(time_s - carried[-1][0]) >= 1:
                    carried.append((time_s, shaper.bytes_up + shaper.bytes_down))

    def states(self) -> list[Link]:
        with self._lock:
            return [
                Link(
                    station,
                    self._orders[station],
                    shaper.shape,
                    shaper.is_cut,
                    shaper.is_connected,
                    shaper.bytes_up,
                    shaper.bytes_down,
                    list(self._carried[station]),
                )
                for station, shaper in self._shapers.items()
            ]
