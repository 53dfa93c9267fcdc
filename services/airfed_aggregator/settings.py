"""The aggregator's settings."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, PlainValidator
from pydantic_settings import NoDecode
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from airfed.errors import InputError
from airfed.outputs.settings import WebhookSettings
from airfed.web.settings import Port, WebSettings
from airfed.wire.endpoint import BrokerSettings


def _parse_url(text: str) -> URL:
    """No message quotes the text, which may hold a password."""
    form = "write it as postgresql://USER:PASSWORD@HOST/NAME, with any @ in those as %40"
    try:
        url = make_url(text.strip())
    except ArgumentError, ValueError:
        raise InputError(form) from None
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    if url.get_backend_name() not in ("postgresql", "postgres") or text.count("@") > 1:
        raise InputError(f"{form}, or as sqlite:///PATH")
    return url.set(drivername="postgresql+psycopg")


class AggregatorSettings(BrokerSettings, WebSettings, WebhookSettings):
    """By default it keeps a SQLite file, and runs the default job daily."""

    database_url: Annotated[URL | None, NoDecode, PlainValidator(_parse_url)] = None
    http_port: Port = 8081
    scheduled_job: str = "default"
    schedule_hours: float = Field(default=24, ge=0, le=100_000)

    @property
    def database(self) -> Path | URL:
        """A SQLite file, or a PostgreSQL server."""
        if (url := self.database_url) is None:
            return self.data_dir / "aggregator.db"
        return Path(url.database or "") if url.get_backend_name() == "sqlite" else url
