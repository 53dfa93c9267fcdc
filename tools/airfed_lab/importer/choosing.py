"""Decides which of a file's columns hold which quantity, and in what unit."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from airfed.errors import InputError
from airfed.validation import printable
from airfed_lab.importer.headings import plain
from airfed_lab.importer.options import ReadOptions
from airfed_lab.importer.sources import Channel, Source
from airfed_lab.importer.units import KINDS, OURS, UNITS, Unit, unit_named

_ENDS_IN_A_UNIT = re.compile(r"(?:[(\[°_ ]|(?<=[a-z])(?=[CF]$))([^(\[°_ ]+?)[)\]]?\s*$")
_NAMES_SHOWN = 6


class NothingToReadError(InputError):
    """A file is sound, but has nothing that is wanted. Among others, it is only left out."""


class Chosen(NamedTuple):
    """A heading's meaning. With no `unit`, the values have to show it."""

    heading: str
    quantity: str
    unit: Unit | None
    channel: Channel = None
    station: str = ""
    rank: int = 0


def meaning_of(heading: str, source: Source, options: ReadOptions) -> Chosen | None:
    """As the options say, or else as the source has it."""
    known = list(_meanings(heading, source, options))
    for quantity, wanted in options.columns.items():
        if quantity in KINDS and wanted and plain(wanted) == plain(heading):
            kind, ending = KINDS[quantity], _ENDS_IN_A_UNIT.search(heading)
            alike = [one for one in known if KINDS.get(one.quantity) == kind]
            said = unit_named(kind, ending[1] if ending else ""), options.units.get(kind)
            unit = next(filter(None, (*said, *(one.unit for one in alike))), UNITS[kind][0])
            return Chosen(heading, quantity, unit, _channel_of(alike, source), rank=-1)
    return known[0] if known else None


def _channel_of(meanings: Sequence[Chosen], source: Source) -> Channel:
    """A file of one channel has no other."""
    channels = {column.channel for column in source.columns} - {None}
    return channels.pop() if len(channels) == 1 else next((one.channel for one in meanings), None)


def _meanings(heading: str, source: Source, options: ReadOptions) -> Iterator[Chosen]:
    for pattern, quantity, unit_name, channel, rank in source.columns:
        if match := re.fullmatch(pattern, plain(heading)):
            said, kind = match.groupdict(), KINDS.get(quantity, "")
            unit = unit_named(kind, said.get("unit") or unit_name or "") if kind else None
            rank += 0 if unit in OURS else 1 if unit else 2
            station = said.get("station", "")
            yield Chosen(heading, quantity, unit or options.units.get(kind), channel, station, rank)


def choose(headings: Sequence[str], source: Source, options: ReadOptions) -> dict[int, Chosen]:
    """The columns to read, by position: one for each quantity and channel."""
    meanings = {at: meaning_of(heading, source, options) for at, heading in enumerate(headings)}
    rivals = {at: one for at, one in meanings.items() if one and is_wanted(one, options)}
    if stations := {one.station for one in rivals.values() if one.station}:
        station = the_station(stations, options.station)
        rivals = {at: one for at, one in rivals.items() if one.station in ("", station)}
    if trusted := {one.channel for one in rivals.values() if one.rank < 0} - {None}:
        rivals = {at: one for at, one in rivals.items() if one.channel in {None, *trusted}}
    chosen: dict[int, Chosen] = {}
    for at, one in sorted(rivals.items(), key=lambda pair: pair[1].rank):
        earlier = [other for other in chosen.values() if other.quantity == one.quantity]
        if any(other.rank < one.rank for other in earlier):
            continue
        for other in earlier:
            if other.channel == one.channel:
                raise InputError(
                    f"both {other.heading!r} and {one.heading!r} could be {one.quantity}; "
                    f"choose with --column {one.quantity}=HEADING"
                )
        chosen[at] = one
    return dict(sorted(chosen.items()))


def is_wanted(column: Chosen, options: ReadOptions) -> bool:
    """Not if the options give its quantity to another column, or to none."""
    return column.rank < 0 or column.quantity not in options.columns


def the_station(names: Iterable[str], wanted: str | None) -> str:
    """The only one, or the one that the options choose."""
    by_plain = {plain(name): name for name in sorted(names)}
    some = printable(", ".join(list(by_plain.values())[:_NAMES_SHOWN]))
    some += ", …" * (len(by_plain) > _NAMES_SHOWN)
    if wanted and plain(wanted) not in by_plain:
        raise NothingToReadError(f"--station {wanted} is not in it; it has {some}")
    if not wanted and len(by_plain) > 1:
        raise InputError(f"it holds several stations ({some}); choose one with --station NAME")
    return by_plain[plain(wanted)] if wanted else next(iter(by_plain.values()))
