"""The client's word on itself: the broker, torch, and whether the device can spare the training."""

from collections import deque

from sqlalchemy import Connection

from airfed.clock import Clock, duration_text
from airfed.store.database import Database
from airfed.store.station import events, heartbeats, system
from airfed.store.station.heartbeats import Check
from airfed_client.settings import ClientSettings

# A worker takes about 300 MB.
_MEMORY_TO_START_MB = 400
_MEMORY_TO_GO_ON_MB = 50
_TORCH_CURE = (
    "after SIGILL, build the image with the pinned torch and run `make arm-check`; "
    "after SIGKILL, free some memory"
)


class Health:
    """Heartbeats go out on a steady beat, and at once when anything has changed."""

    def __init__(self, settings: ClientSettings, clock: Clock) -> None:
        self._settings = settings
        self._clock = clock
        self._cause: str | None = "not connected yet"
        self._away_since_s = clock.monotonic()
        self._torch = Check("torch", "unknown", "not tried yet")
        self._deaths: deque[str] = deque()
        self._told: object = None
        self.certificate_warning: str | None = None
        self.temperature_c: float | None = None

    @property
    def torch_is_untried(self) -> bool:
        return self._torch.state == "unknown"

    def resume(self, connection: Connection) -> None:
        """An outage goes on through a restart."""
        last = heartbeats.load(connection, self._clock).get("client")
        if last and last.outage_s:
            self._away_since_s = self._clock.monotonic() - last.outage_s - last.age_s

    def connected(self) -> None:
        self._cause = None

    def disconnected(self, cause: str) -> None:
        if self._cause is None:
            self._away_since_s = self._clock.monotonic()
        self._cause = cause

    def torch_works(self, detail: str) -> None:
        self._torch = Check("torch", "ok", detail)

    def torch_fails(self, cause: str) -> None:
        self._torch = Check("torch", "fail", cause, _TORCH_CURE)

    def worker_died(self, cause: str) -> None:
        """May be called from any thread."""
        self.torch_fails(cause)
        self._deaths.append(cause)

    def reason_to_wait(self, database: Database, *, worker_is_running: bool) -> str | None:
        """Why training should not start now. What the monitor has not said lately is no reason."""
        with database.read() as connection:
            monitor = heartbeats.load(connection, self._clock).get("monitor")
            sample = system.latest(connection) if monitor and not monitor.is_stale else None
        self.temperature_c = sample.cpu_temperature_c if sample else None
        if sample is None:
            return None
        if sample.under_voltage:
            return "the supply's voltage is too low"
        if sample.throttled or (sample.cpu_temperature_c or 0) >= self._settings.train_below_c:
            return "the CPU is too hot"
        needed_mb = _MEMORY_TO_GO_ON_MB if worker_is_running else _MEMORY_TO_START_MB
        if sample.memory_available_mb is not None and sample.memory_available_mb < needed_mb:
            return "memory is short"
        return None

    def tell(self, database: Database, training: bool, waiting: str | None, *, due: bool) -> None:
        """Store a heartbeat if one is due, or there is news."""
        deaths = list(self._deaths)
        news = (self._cause, self.certificate_warning, self._torch, training, waiting)
        if not (due or deaths or news != self._told):
            return
        checks = [self._check_broker(), self._torch, _check_training(training, waiting)]
        with database.write() as connection:
            for cause in deaths:
                events.add(connection, self._clock.time(), "training", cause)
            heartbeats.beat(
                connection,
                "client",
                self._clock,
                self._settings.idle_beat_seconds,
                checks,
                training=training,
                outage_s=self._outage_s(),
            )
        for _ in deaths:
            self._deaths.popleft()
        self._told = news

    def _outage_s(self) -> float | None:
        if self._settings.broker_url is None:
            return None
        return self._clock.monotonic() - self._away_since_s if self._cause else 0

    def _check_broker(self) -> Check:
        if (outage_s := self._outage_s()) is None:
            return Check("broker", "ok", "none is set, so the station works alone")
        if self._cause is None and self.certificate_warning:
            return Check("broker", "warn", *self.certificate_warning.split("; ", 1))
        if self._cause is None:
            return Check("broker", "ok", f"connected to {self._settings.broker_url}")
        cause, _, cure = self._cause.partition("; ")
        cure = cure or "check the network, the server, the clock and AIRFED_IDENTITY"
        return Check("broker", "fail", f"away for {duration_text(outage_s)}: {cause}", cure)


def _check_training(training: bool, waiting: str | None) -> Check:
    if waiting:
        cure = "it goes on by itself once power, temperature and memory are well"
        return Check("training", "warn", f"waiting, because {waiting}", cure)
    return Check("training", "ok", "under way" if training else "idle")
