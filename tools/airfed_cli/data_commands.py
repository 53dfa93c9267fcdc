"""The commands that move data in and out of a database."""

import json
import os
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TextIO

from typer import Argument, Option

from airfed import tables
from airfed.errors import InputError
from airfed_cli import options
from airfed_cli.reading import reads_data

if TYPE_CHECKING:
    from airfed_lab.importer.options import ReadOptions

Format = Literal["csv", "jsonl"]


@reads_data
def import_(
    reading: ReadOptions,
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="One station's files or folders.")
    ],
    database: Annotated[Path, Option("--db", metavar="PATH", help="Made if it does not exist.")],
    as_json: options.Json = False,
) -> None:
    """Load history into a station's database. Importing the same data again changes nothing."""
    from airfed_cli import bars, import_output
    from airfed_lab.importer.past import read_station
    from airfed_lab.importer.storing import store_past

    database = options.database_at(database)
    with bars.staged_bar() as show:
        past = read_station(str(files[0]), files, reading, show)
        stored = store_past(database, past, time.time(), on_progress=show)
    (import_output.as_json if as_json else import_output.as_text)(past, stored, database)


def export(
    view: Annotated[
        str | None, Argument(help="hourly (the default), readings, forecasts, system, rounds, …")
    ] = None,
    database: options.Db = None,
    first: Annotated[str | None, Option("--from", metavar="TIME", help=options.TIME_HELP)] = None,
    last: Annotated[
        str | None, Option("--to", metavar="TIME", help="Up to this time, or through this date.")
    ] = None,
    timezone: options.Timezone = None,
    form: Annotated[
        Format | None, Option("--format", help="By default, as --out is named, or else csv.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Not stdout. A name in .gz is compressed.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write one of a database's views as CSV or JSON Lines."""
    from airfed.store import exporting
    from airfed.store.opening import existing, open_to_read, schema_of

    first_s = options.time_s(first, timezone) if first else None
    until_s = options.time_s(last, timezone, end_of_day=True) if last else None
    if first_s and until_s and first_s >= until_s:
        raise InputError(f"--from {first} is not before --to {last}")
    if out and out.exists():
        raise InputError(f"{out} exists already; choose another name, or remove it")
    options.check_outputs({"--out": out}, None)
    with existing(path := options.database_at(database)) as unknown:
        schema = schema_of(unknown)
    view = view or next(iter(exporting.VIEWS[schema]))
    with (
        open_to_read(path, schema) as opened,
        exporting.rows_of(opened, schema, view, first_s, until_s) as (header, rows),
    ):
        if out is None:
            _to_stdout(header, rows, view if as_json else None, form or "csv")
            return
        count = _to_file(out, header, rows, form)
    from airfed_cli.output import print_json, say

    if as_json:
        print_json({"view": view, "out": out, "count": count})
    else:
        say(f"Wrote {count:,} rows of {view} to {out}.")


def _write(file: TextIO, header: Sequence[str], rows: tables.Rows, form: Format) -> None:
    if form == "csv":
        tables.write_csv(file, header, rows)
    else:
        file.writelines(f"{line}\n" for line in tables.json_objects(header, rows))


def _to_stdout(header: Sequence[str], rows: tables.Rows, view: str | None, form: Format) -> None:
    """With a `view`, as one JSON object."""
    try:
        if view is None:
            _write(sys.stdout, header, rows, form)
        else:
            objects = enumerate(tables.json_objects(header, rows))
            sys.stdout.write(f'{{"view": {json.dumps(view)}, "rows": [')
            sys.stdout.writelines(f"{',' * bool(n)}\n{text}" for n, text in objects)
            sys.stdout.write("]}\n")
        sys.stdout.flush()
    except BrokenPipeError:  # As with `| head`. Python would flush once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _to_file(path: Path, header: Sequence[str], rows: tables.Rows, form: Format | None) -> int:
    """It appears whole or not at all."""
    import gzip

    from airfed.store.replacing import scratch_beside

    count, suffixes = 0, {suffix.lower() for suffix in path.suffixes}

    def counted() -> Iterator[Sequence[object]]:
        nonlocal count
        for count, row in enumerate(rows, 1):  # noqa: B007
            yield row

    form = form or ("jsonl" if suffixes & {".jsonl", ".ndjson", ".json"} else "csv")
    with scratch_beside(path) as draft:
        with (
            gzip.open(draft, "wt", compresslevel=6, encoding="utf-8", newline="")
            if path.suffix.lower() == ".gz"
            else draft.open("w", encoding="utf-8", newline="")
        ) as file:
            _write(file, header, counted(), form)
        draft.rename(path)
    return count
