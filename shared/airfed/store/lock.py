"""One writer at a time, across processes and containers.

SQLite's own lock is not enough: before 3.51.3, a checkpoint racing a write from another
connection can corrupt a database in WAL mode.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from airfed.errors import StoreError

_RETRY_S = 0.002


@contextmanager
def write_lock(database: Path, timeout_s: float) -> Iterator[None]:
    """Hold the lock beside a database. The kernel releases it if this process dies."""
    descriptor = os.open(f"{database.resolve()}.lock", os.O_RDONLY | os.O_CREAT, 0o644)
    try:
        deadline_s = time.monotonic() + timeout_s
        while not _try_lock(descriptor):
            if time.monotonic() > deadline_s:
                raise StoreError(f"another process has kept {database} locked for {timeout_s:g} s")
            time.sleep(_RETRY_S)
        yield
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
