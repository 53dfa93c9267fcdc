"""Tells the aggregator which release this is, and what is wrong with the station."""

from collections.abc import Callable
from importlib.metadata import version

from airfed.clock import Clock
from airfed.federation.messages import MOST_TROUBLES, Condition, Trouble
from airfed.operating.alerts import alerts_of
from airfed.operating.doctor import findings
from airfed.store.database import Database
from airfed.store.station import heartbeats, readings
from airfed.store.station.series import MADE_UP

# Any message can be lost, and details such as a temperature change.
_REPEAT_S = 600


class Teller:
    """Call `tell` regularly. It sends only news, and a reminder now and then."""

    def __init__(self, database: Database, send: Callable[[Condition], None], clock: Clock) -> None:
        self._database, self._send, self._clock = database, send, clock
        self._version = version("airfed")
        self._told: object = None
        self._told_s = clock.monotonic()

    def tell(self, *, anyway: bool = False) -> None:
        with self._database.read() as connection:
            found = findings(heartbeats.load(connection, self._clock))
            latest = readings.latest(connection, self._clock.boot())
        simulated = latest is not None and latest[0].source in MADE_UP
        # Whoever gets this knows that the broker can be reached, and the client runs.
        evident = {("client", "broker", "fail"), ("client", "service", "fail")}
        alerts = alerts_of("", [one for one in found if (*one[:2], one.last_known) not in evident])[
            :MOST_TROUBLES
        ]
        news = simulated, {(one.name, one.state) for one in alerts}
        if anyway or news != self._told or self._clock.monotonic() - self._told_s >= _REPEAT_S:
            troubles = [
                Trouble(name=one.name, state=one.state, detail=one.detail) for one in alerts
            ]
            self._send(Condition(version=self._version, simulated=simulated, troubles=troubles))
            self._told, self._told_s = news, self._clock.monotonic()
