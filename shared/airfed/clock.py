"""Time, behind an interface so that tests can pass their own."""

import time
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

HOUR_S = 3600
DAY_S = 24 * HOUR_S
WEEK_S = 7 * DAY_S
END_OF_TIME = 2**31  # An hour that never comes.


class Clock(Protocol):
    """Wall time dates things. Monotonic time schedules them, because a Pi's wall clock jumps."""

    def time(self) -> float: ...

    def monotonic(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...


SYSTEM_CLOCK: Clock = time


def hour_of(time_s: float) -> int:
    """The number of the hour that holds a Unix time, counted from 1970 in UTC."""
    return int(time_s // HOUR_S)


def utc_text(time_s: float) -> str:
    """A Unix time as the database's views show it."""
    return datetime.fromtimestamp(time_s, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def boot_id() -> str:
    """Names the span within which monotonic times can be compared."""
    path = Path("/proc/sys/kernel/random/boot_id")
    return path.read_text().strip() if path.exists() else str(uuid.uuid4())
