"""What every service does around its own work: settings, logging, signals and exit status."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from airfed.clock import DAY_S
from airfed.errors import AirfedError, StoreError
from airfed.settings import Settings

S = TypeVar("S", bound=Settings)
E = TypeVar("E")

log = logging.getLogger(__name__)


def run_service(settings_type: type[S], serve: Callable[[S, threading.Event], None]) -> None:
    """Call `serve`, which returns once its event is set by SIGTERM or Ctrl-C."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    stop = threading.Event()

    def on_signal(*_: object) -> None:
        # From a thread, because the interrupted code may be holding the event's lock.
        threading.Thread(target=stop.set).start()

    signal.signal(signal.SIGTERM, on_signal)
    signal.signal(signal.SIGINT, on_signal)
    try:
        settings = settings_type.from_environment()
        if settings.stop_with_stdin:
            threading.Thread(target=_stop_when_stdin_closes, args=(stop,), daemon=True).start()
        serve(settings, stop)
    except AirfedError as error:
        log.error("%s", error)
        sys.exit(2)


@contextmanager
def outlasting_store_errors() -> Iterator[None]:
    """For a step that can simply be tried again later, when the database is busy or full."""
    try:
        yield
    except StoreError as error:
        log.error("%s", error)


def _stop_when_stdin_closes(stop: threading.Event) -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    stop.set()


class Inbox(Generic[E]):
    """Events from other threads, for a service's main loop."""

    def __init__(self, stop: threading.Event) -> None:
        self._queue: SimpleQueue[E | None] = SimpleQueue()
        threading.Thread(target=self._wake_on, args=(stop,), daemon=True).start()

    def put(self, event: E) -> None:
        self._queue.put(event)

    def get(self, timeout_s: float) -> E | None:
        """The next event, or None if the time runs out or the service is told to stop."""
        with suppress(Empty):
            return self._queue.get(timeout=min(max(timeout_s, 0), DAY_S))
        return None

    def _wake_on(self, stop: threading.Event) -> None:
        stop.wait()
        self._queue.put(None)
