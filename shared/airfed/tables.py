"""Writes rows as text, one at a time."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

Rows = Iterable[Sequence[object]]

_FORMULA_STARTS = tuple("=+-@\t\r")


def write_csv(file: TextIO, header: Sequence[str], rows: Rows) -> None:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(
        [f"'{c}" if type(c) is str and c.startswith(_FORMULA_STARTS) else c for c in row]
        for row in rows
    )


def json_objects(header: Sequence[str], rows: Rows) -> Iterator[str]:
    """One for each row."""
    return (json.dumps(dict(zip(header, row, strict=True))) for row in rows)
