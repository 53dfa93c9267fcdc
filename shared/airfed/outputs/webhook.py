"""Posts alerts as they begin and end."""

import base64
import html
import http.client
import json
import logging
import threading
from collections.abc import Iterable
from contextlib import closing
from typing import Self
from urllib.parse import SplitResult, unquote_to_bytes

from airfed.clock import Clock, utc_text
from airfed.operating.alerts import Alert

log = logging.getLogger(__name__)

_Alerts = dict[tuple[str, str], Alert]

_TIMEOUT_S = 20
_LONGEST_PAUSE_S = 300
_LINES_OF_TEXT = 20


class Webhook:
    """Nothing queues: a post has the difference between what holds and what has been told.

    `trouble` is why the last one failed.
    """

    def __init__(self, url: SplitResult, after_s: float, clock: Clock) -> None:
        self.trouble: str | None = None
        self._url, self._after_s, self._clock = url, after_s, clock
        self._holding: _Alerts = {}
        self._told: _Alerts = {}
        self._changed_s: dict[tuple[str, str], float] = {}
        self._not_before_s = clock.monotonic()
        self._pause_s = 1.0
        self._woken = threading.Event()
        self._is_open = True

    def __enter__(self) -> Self:
        threading.Thread(target=self._run, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_open = False
        self._woken.set()

    @property
    def holding(self) -> list[Alert]:
        return list(self._holding.values())

    def update(self, alerts: Iterable[Alert]) -> None:
        """Give all that there are now. Call it regularly, since that also drives retries."""
        now_s, seen = self._clock.monotonic(), {(one.station, one.name): one for one in alerts}
        differing = seen.keys() ^ self._holding.keys()
        self._changed_s = {key: self._changed_s.get(key, now_s) for key in differing}
        lasted = {key for key in differing if now_s - self._changed_s[key] >= self._after_s}
        known = self._holding | seen
        self._holding = {key: known[key] for key in sorted(self._holding.keys() ^ lasted)}
        for key in lasted:
            del self._changed_s[key]
        if now_s >= self._not_before_s:
            self._woken.set()

    def _run(self) -> None:
        while self._woken.wait() and self._is_open:
            self._woken.clear()
            holding = self._holding
            begun = [one for key, one in holding.items() if key not in self._told]
            ended = [one for key, one in self._told.items() if key not in holding]
            if trouble := self._post(begun, ended) if begun or ended else None:
                if trouble != self.trouble:
                    log.error("the webhook: %s; trying again", trouble)
                self._not_before_s = self._clock.monotonic() + self._pause_s
                self._pause_s = min(2 * self._pause_s, _LONGEST_PAUSE_S)
            else:
                self._told, self._pause_s = holding, 1
            self.trouble = trouble

    def _post(self, begun: list[Alert], ended: list[Alert]) -> str | None:
        url, headers = self._url, {"content-type": "application/json", "user-agent": "airfed"}
        if url.username is not None:
            login = unquote_to_bytes(f"{url.username}:{url.password or ''}")
            headers["authorization"] = f"Basic {base64.b64encode(login).decode()}"
        body = {
            "time": utc_text(self._clock.time()),
            "text": _text_of(begun, ended),
            "begun": [one._asdict() for one in begun],
            "ended": [one._asdict() for one in ended],
        }
        # Not urllib, which follows a redirection without the body and calls that success.
        kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        path = (url.path or "/") + f"?{url.query}" * bool(url.query)
        try:
            with closing(kind(url.netloc.rpartition("@")[2], timeout=_TIMEOUT_S)) as connection:
                connection.request("POST", path, json.dumps(body).encode(), headers)
                status = connection.getresponse().status
        except OSError as error:
            return str(error.strerror or error)
        except http.client.HTTPException:
            return "its answer was not HTTP"
        return None if 200 <= status < 300 else f"it answered with status {status}"


def _text_of(begun: list[Alert], ended: list[Alert]) -> str:
    """Chat services show this, and would act on <…> and @name in it."""
    lines = [f"{one.station}: {one.name}: {one.detail}" for one in begun]
    lines += [f"{one.station}: no longer: {one.name}" for one in ended]
    if len(lines) > _LINES_OF_TEXT:
        lines[_LINES_OF_TEXT:] = [f"and {len(lines) - _LINES_OF_TEXT:,} more"]
    return html.escape("\n".join(lines), quote=False).replace("@", "@\N{ZERO WIDTH SPACE}")
