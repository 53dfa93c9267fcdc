"""A PostgreSQL database, which holds the aggregator's tables for a large fleet."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

from sqlalchemy import URL, Connection, create_engine, inspect
from sqlalchemy.exc import DBAPIError

from airfed.errors import InputError, RefusedError, StoreError
from airfed.store.opening import REVISIONS

log = logging.getLogger(__name__)

_CONNECT_TIMEOUT_S = 10


class Postgres:
    """Offers what a `Database` and its `Keeper` do together."""

    def __init__(self, url: URL) -> None:
        # Without its query, which may hold a password too.
        self._name = url.set(query={}).render_as_string(hide_password=True)
        self._is_prepared = False
        self._trouble: str | None = None
        try:
            self._engine = create_engine(
                url, pool_pre_ping=True, connect_args={"connect_timeout": _CONNECT_TIMEOUT_S}
            )
        except ImportError:
            raise InputError("PostgreSQL needs a driver; install airfed[postgresql]") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.dispose()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except DBAPIError as error:
            cause = str(error.orig).partition("\n")[0]
            raise StoreError(f"cannot use {self._name}: {cause}") from error

    # The aggregator is the only writer, so its reads are consistent as they are.
    read = write

    def check_in_place(self) -> None:
        """Only a file can be replaced."""

    def attempt(self, step: Callable[[Postgres], object]) -> bool:
        """Run a step, after making the tables if need be. False means "try again later"."""
        try:
            if not self._is_prepared:
                self._prepare()
            step(self)
        except RefusedError:
            raise
        except StoreError as error:
            if str(error) != self._trouble:
                log.error("%s; trying again", error)
            self._trouble, self._is_prepared = str(error), False
            return False
        return True

    def _prepare(self) -> None:
        with self.write() as connection:
            revision = None
            if "alembic_version" in inspect(connection).get_table_names():
                revision = connection.exec_driver_sql("SELECT * FROM alembic_version").scalar()
            if revision and not revision.startswith("aggregator"):
                raise RefusedError(f"{self._name} is another program's; it was left untouched")
            if revision is None or revision in REVISIONS["aggregator"][:-1]:
                from airfed.store.migrations import upgrade

                upgrade(connection, "aggregator")
        self._is_prepared = True
