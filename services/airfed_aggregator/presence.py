"""Who is online, and how they are."""

import math
from typing import Literal

from airfed.clock import DAY_S, Clock, duration_text
from airfed.federation.messages import HELLO_EVERY_S, Condition
from airfed.operating.alerts import Alert
from airfed.store.aggregator import Store, stations
from airfed.store.aggregator.stations import Attendance
from airfed.wire.topics import AGGREGATOR

State = Literal["online", "silent", "unknown"]

SILENT_AFTER_S = 3 * HELLO_EVERY_S + 10
FORGOTTEN_AFTER_S = 30 * DAY_S
# A sign of life alone is stored only this often, since the aggregator may run on a card.
_STORED_EVERY_S = 300


class Presence:
    """No station is blamed for a time when the aggregator was not listening.

    `attendances`, `state_of` and the alerts may be asked for from any thread.
    """

    def __init__(self, store: Store, clock: Clock) -> None:
        self.trouble: str | None = "it has not connected to the broker yet"
        self._store, self._clock = store, clock
        self._listening_since_s = math.inf
        with store.read() as connection:
            self._stored = {one.station: one for one in stations.load(connection)}
        self._known = dict(self._stored)

    def connected(self) -> None:
        self.trouble, self._listening_since_s = None, self._clock.monotonic()

    def disconnected(self, cause: str) -> None:
        self.trouble, self._listening_since_s = cause, math.inf

    def heard(self, station: str, condition: Condition | None = None) -> None:
        now_s = self._clock.time()
        last = self._known.get(station) or Attendance(station, now_s, None)
        is_back = last.since_s is None or now_s - last.heard_s > 2 * _STORED_EVERY_S
        now = last._replace(heard_s=now_s, since_s=now_s if is_back else last.since_s)
        if condition:
            alerts = (Alert(station, one.name, one.state, one.detail) for one in condition.troubles)
            now = now._replace(
                version=condition.version, simulated=condition.simulated, alerts=tuple(alerts)
            )
        self._known[station] = now

    def misheard(self, station: str, reason: str) -> None:
        """It is there, but perhaps on another release. Its next condition clears this."""
        self.heard(station)
        known, alert = self._known[station], Alert(station, "not understood", "fail", reason)
        others = [one for one in known.alerts if one.name != alert.name]
        self._known[station] = known._replace(alerts=(*others, alert))

    def look_round(self) -> None:
        """Note who has fallen silent, and store what has changed."""
        now_s = self._clock.time()
        if self._clock.monotonic() - self._listening_since_s > SILENT_AFTER_S:
            self._known = {
                name: one._replace(since_s=None) if now_s - one.heard_s > SILENT_AFTER_S else one
                for name, one in self._known.items()
                if now_s - one.heard_s < FORGOTTEN_AFTER_S
            }
        gone = self._stored.keys() - self._known.keys()
        changed = [one for one in self._known.values() if self._is_news(one)]
        if changed or gone:
            with self._store.write() as connection:
                stations.save(connection, changed, gone)
            self._stored |= {one.station: one for one in changed}
            self._stored = {name: self._stored[name] for name in self._known}

    def attendances(self) -> list[Attendance]:
        return sorted(self._known.copy().values())

    def state_of(self, one: Attendance) -> State:
        if one.since_s is None:
            return "silent"
        is_recent = self._clock.time() - one.heard_s <= SILENT_AFTER_S
        return "online" if is_recent and not self.trouble else "unknown"

    def alerts_of(self, one: Attendance) -> list[Alert]:
        """A silent station keeps those that it had, since nothing says that they have ended."""
        detail = f"not heard from for {duration_text(self._clock.time() - one.heard_s)}"
        return [Alert(one.station, "silent", "fail", detail)] * (one.since_s is None) + [
            *one.alerts
        ]

    def alerts(self) -> list[Alert]:
        own = [Alert(AGGREGATOR, "broker", "fail", self.trouble)] if self.trouble else []
        return own + [alert for one in self.attendances() for alert in self.alerts_of(one)]

    def _is_news(self, one: Attendance) -> bool:
        if (stored := self._stored.get(one.station)) is None or stored[2:] != one[2:]:
            return True
        return one.heard_s // _STORED_EVERY_S != stored.heard_s // _STORED_EVERY_S
