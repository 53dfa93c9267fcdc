"""A file's rows as text, a piece at a time, so that a large one takes little memory."""

import csv
import gzip
import io
import json
import re
import warnings
from collections.abc import Iterator
from itertools import batched, chain
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import numpy as np
import pandas as pd

from airfed.errors import InputError
from airfed.federation.tensors import Array
from airfed_lab.importer.converting import Account
from airfed_lab.importer.layout import Header, Layout

HEADER_WITHIN_LINES = 50
_LONGEST_LINE = 10_000
_SEPARATORS = ",;\t|"
_CELLS_IN_A_PIECE = 400_000
_JSON = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def as_text(path: Path, file: BinaryIO) -> TextIO:
    """Only headings can hold anything but ASCII and matter, so a stray byte need not stop us."""
    if path.suffix.lower() == ".gz":
        return gzip.open(file, "rt", encoding="utf-8-sig", errors="replace")
    return io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace")


def possible_headers(file: TextIO) -> Iterator[Header]:
    """Each is given with the file placed just after it."""
    for number in range(1, HEADER_WITHIN_LINES + 1):
        line = file.readline(_LONGEST_LINE)
        if number == 1 and re.fullmatch(r'\{\s*".*\}\s*', line):
            more = (file.readline(_LONGEST_LINE) for _ in range(HEADER_WITHIN_LINES))
            objects = (_object(n, text) for n, text in enumerate([line, *more], 1))
            keys = list(dict.fromkeys(chain.from_iterable(objects)))
            file.seek(0)
            yield Header(0, None, keys)
            return
        for separator in _SEPARATORS:
            rows = csv.reader([line], delimiter=separator, skipinitialspace=True)
            yield Header(number, separator, next(rows, []))


def pieces(file: TextIO, layout: Layout, account: Account) -> Iterator[pd.DataFrame]:
    """The rows below the header, indexed by line number, with columns named by position."""
    header = layout.header
    rows = max(_CELLS_IN_A_PIECE // len(header.headings), 1)
    if header.separator is None:
        return _of_json(file, header.headings, rows)
    return _of_csv(_WholeLines(file, header, account), header, header.separator, rows)


class _WholeLines(io.StringIO):
    """Leaves out a last line that a power cut has ended early, perhaps within a number."""

    def __init__(self, file: TextIO, header: Header, account: Account) -> None:
        super().__init__()
        self._file, self._account, self._separator = file, account, header.separator or ""
        self._gaps = max(at for at, heading in enumerate(header.headings) if heading.strip())

    def read(self, size: int | None = -1, /) -> str:
        text = self._file.read(size or -1) + self._file.readline()
        whole, end, last = text.rpartition("\n")
        if last[:1].isdigit() and last.count(self._separator) < self._gaps:
            self._account.left_out["last line that was cut short"] += 1
            return whole + end
        return text


def _of_csv(file: TextIO, header: Header, separator: str, rows: int) -> Iterator[pd.DataFrame]:
    width = len(header.headings)
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            for cells in pd.read_csv(
                file,
                sep=separator,
                names=range(width + 1),  # The extra one catches cells that have no heading.
                index_col=False,
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                chunksize=rows,
            ):
                cells.index += header.line + 1
                _check_quotes(cells, separator)
                if (overflowing := cells[width] != "").any():
                    raise InputError(f"line {overflowing.idxmax()} has more cells than the header")
                yield cells
    except pd.errors.ParserError, pd.errors.ParserWarning:
        raise InputError("some rows have more cells than the header, or an open quote") from None


def _check_quotes(cells: pd.DataFrame, separator: str) -> None:
    """Two stray quotes make one cell of all the rows between them."""
    for at in cells:
        if "\n" in "".join(cells[at].tolist()):
            swallowed = cells[at].str.contains(f"\n.*{re.escape(separator)}")
            if swallowed.any():
                raise InputError(f"line {swallowed.idxmax()}: a quote is not closed on its line")


def _of_json(file: TextIO, keys: list[str], rows: int) -> Iterator[pd.DataFrame]:
    known = set(keys)

    def values_of(number: int, line: str) -> tuple[object, ...]:
        found = _object(number, line)
        if not known.issuperset(found):
            raise InputError(f"line {number} has a key that none of the first lines has")
        return tuple(map(found.get, keys))

    for lines in batched(enumerate(file, 1), rows, strict=False):
        numbers = pd.RangeIndex(lines[0][0], lines[-1][0] + 1)
        cells = pd.DataFrame([values_of(*line) for line in lines], dtype=object)
        texts = {at: _shared_texts(column) for at, column in cells.items()}
        yield pd.DataFrame(texts, numbers, dtype=object)


def _shared_texts(values: pd.Series[Any]) -> Array:
    """Equal texts become one object, as the CSV parser makes them. Null becomes empty."""
    try:
        codes, distinct = pd.factorize(values.to_numpy())
    except TypeError:  # It holds lists or objects.
        return _shared_texts(values.map(str, na_action="ignore").astype(object))
    return np.array([*map(str, distinct), ""], object)[codes]


def _object(number: int, line: str) -> dict[str, object]:
    try:
        found = _JSON.decode(line.strip() or "{}")
    except ValueError, RecursionError:
        found = None
    if not isinstance(found, dict):
        raise InputError(f"line {number} is not a JSON object")
    return found
