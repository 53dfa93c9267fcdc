"""The record of every run, in SQLite or PostgreSQL. `schema` lists its tables."""

from airfed.store.database import Database
from airfed.store.postgres import Postgres

Store = Database | Postgres
