"""Opens a database, first creating or migrating it if need be."""

import subprocess
import sys
from pathlib import Path
from typing import Literal

from sqlalchemy import Connection

from airfed.errors import StoreError
from airfed.store.database import Database

Schema = Literal["station", "aggregator"]

# Oldest first. Listed here so that a service can check its database without importing Alembic.
REVISIONS: dict[Schema, list[str]] = {"station": ["station_1"], "aggregator": ["aggregator_1"]}


def open_database(path: Path, schema: Schema, *, long_lived: bool = False) -> Database:
    """Open for writing. A long-lived caller migrates in a child, to be spared Alembic's memory."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"cannot make the folder {path.parent}: {error.strerror}") from None
    database = Database(path)
    with database.write() as connection:
        current = _is_current(connection, path, schema)
    if current:
        return database
    if long_lived:
        command = [sys.executable, "-Pm", "airfed.store.migrations", schema, str(path)]
        child = subprocess.run(command, capture_output=True, text=True, check=False)
        if child.returncode:
            raise StoreError(f"cannot migrate {path}: {child.stderr.strip() or 'interrupted'}")
    else:
        from airfed.store.migrations import migrate

        migrate(database, schema)
    return database


def open_to_read(path: Path, schema: Schema) -> Database:
    """Open a database that exists, changing nothing."""
    if not path.is_file():
        raise StoreError(f"there is no database at {path}")
    database = Database(path, read_only=True)
    with database.read() as connection:
        if not _is_current(connection, path, schema):
            raise StoreError(f"{path} is empty or awaits migration; start a service on it first")
    return database


def _is_current(connection: Connection, path: Path, schema: Schema) -> bool:
    tables = set(connection.exec_driver_sql("SELECT name FROM sqlite_master").scalars())
    if not tables:
        return False
    revision = ""
    if "alembic_version" in tables:
        revision = connection.exec_driver_sql("SELECT * FROM alembic_version").scalar() or ""
    if not revision.startswith(schema):
        raise StoreError(f"{path} is not an airfed {schema} database; it was left untouched")
    if revision not in REVISIONS[schema]:
        raise StoreError(f"{path} was made by a newer airfed ({revision}); it was left untouched")
    return revision == REVISIONS[schema][-1]
