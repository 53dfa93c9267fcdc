"""What a run was made from, so that it can be repeated and told from another."""

from typing import Annotated

from pydantic import Field

from airfed.federation.record import Record

_Word = Annotated[str, Field(pattern=r"^[\w.+!-]{0,64}$")]
Versions = Annotated[dict[_Word, _Word], Field(max_length=16)]


class Holding(Record):
    """A station's frozen data, as far as others may know of it, and the software that trains it."""

    samples: int = Field(ge=0, lt=2**31)
    fingerprint: _Word = ""
    versions: Versions = {}


class Provenance(Record):
    """`versions` are the coordinator's."""

    versions: Versions = {}
    stations: dict[str, Holding] = {}
