"""Says what was read, converted and left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from airfed.clock import utc_text
from airfed.validation import printable
from airfed_cli.output import print_json, say

if TYPE_CHECKING:
    from airfed_lab.importer.past import Past
    from airfed_lab.importer.reader import Report
    from airfed_lab.importer.storing import Stored

_SHOWN = 10


def as_json(past: Past, stored: Stored, database: Path) -> None:
    """With a report of each file."""
    first, last = (utc_text(past.readings.index[at]) for at in (0, -1))
    read = {"files": list(map(vars, past.files)), "notes": past.notes}
    print_json({"db": database, "first": first, "last": last, **stored._asdict(), **read})


def as_text(past: Past, stored: Stored, database: Path) -> None:
    """Files that were read alike are told of together."""
    alike: dict[object, list[Report]] = {}
    for report in past.files:
        alike.setdefault((report.source, str(report.columns)), []).append(report)
    for reports in alike.values():
        one, count = reports[0], sum(report.readings for report in reports)
        others = f" and {len(reports) - 1:,} like it" * (len(reports) > 1)
        say(f"{one.path}{others}: {count:,} readings ({one.source}, zone {one.zone})")
        read = (f"{' and '.join(texts)} as {name}" for name, texts in one.columns.items())
        unread = [f"not read: {', '.join(one.unused_columns)}"] * bool(one.unused_columns)
        for line in (f"read: {', '.join(read)}", *unread, *changes_to(reports)):
            say(f"  {printable(line)}")
    for note in past.notes[-_SHOWN:]:
        say(f"Note: {printable(note)}.")
    if len(past.notes) > _SHOWN:
        say(f"--json has {len(past.notes) - _SHOWN:,} more notes.")
    if past.readings["pm2_5"].isna().all():
        say("None of it is PM2.5. If a column is, name it with --column pm2_5=HEADING.")
    first, last = (utc_text(past.readings.index[at]) for at in (0, -1))
    say(f"Added {stored.added:,} readings to {database}. The data runs from {first} to {last}.")
    if stored.already_there:
        say(f"{stored.already_there:,} were there already.")
    if stored.in_own_hours:
        say(f"{stored.in_own_hours:,} were left out, since the station has those hours itself.")


def changes_to(reports: Sequence[Report]) -> Iterator[str]:
    """A line for each conversion, and for each reason to leave values out."""
    converted = dict.fromkeys(line for report in reports for line in report.converted)
    yield from (f"converted: {line}" for line in list(converted)[:_SHOWN])
    left_out = sum((Counter(report.left_out) for report in reports), Counter[str]())
    yield from (f"left out: {count:,} {reason}" for reason, count in left_out.items())
