"""A SQLite file that several processes read and write safely."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, QueuePool, create_engine
from sqlalchemy.exc import DBAPIError, IntegrityError, ProgrammingError

from airfed.errors import StoreError
from airfed.store.lock import write_lock

_TIMEOUT_S = 60
_WAL_LIMIT_BYTES = 16 * 1024 * 1024


class Database:
    """Use `airfed.store.opening` to get one with the right tables."""

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.path = path
        self._read_only = read_only
        self._engine = create_engine("sqlite://", creator=self._connect, poolclass=QueuePool)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if not self._read_only:
            # The last connection to close makes a checkpoint.
            with suppress(StoreError, OSError), write_lock(self.path, timeout_s=1):
                self._engine.dispose()
        self._engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, which blocks nobody. Keep it short, or the WAL grows."""
        with self._plain_errors(), self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self, timeout_s: float = _TIMEOUT_S) -> Iterator[Connection]:
        """One transaction, which is on disk by the time the block ends."""
        with (
            self._plain_errors(),
            write_lock(self.path, timeout_s),
            self._engine.begin() as connection,
        ):
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def use_wal(self) -> None:
        """Switch the file to WAL mode for good, so that readers never block the logger."""
        with (
            self._plain_errors(),
            write_lock(self.path, _TIMEOUT_S),
            self._engine.connect() as connection,
        ):
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{self.path.resolve().as_uri()}?mode={'ro' if self._read_only else 'rwc'}",
            uri=True,
            timeout=_TIMEOUT_S,
            isolation_level=None,  # Else the driver leaves reads and DDL outside transactions.
            check_same_thread=False,
        )
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute(f"PRAGMA journal_size_limit = {_WAL_LIMIT_BYTES}")
        return connection

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (IntegrityError, ProgrammingError):
            raise  # These are our own mistakes, and deserve a traceback.
        except DBAPIError as error:
            raise StoreError(f"cannot use {self.path}: {error.orig}") from error
        except OSError as error:
            raise StoreError(f"cannot use {self.path}: {error.strerror}") from error
