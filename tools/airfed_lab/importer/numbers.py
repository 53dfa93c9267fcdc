"""Turns a column of text into numbers, whichever mark the file uses for decimals."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from airfed.errors import InputError
from airfed.federation.tensors import Array
from airfed_lab.importer.sources import MISSING_WORDS

# Could be a thousand and more, or a number with three decimals.
_EITHER = re.compile(r"\s*[+-]?[1-9]\d{0,2}[.,]\d{3}\s*")
_LAST_MARK = re.compile(r"[.,](?=\d+(?:[eE][+-]?\d+)?\s*$)")
# For each decimal mark, the marks that may stand between thousands.
_GROUPING = {".": ", '’\xa0\u202f", ",": ". '’\xa0\u202f"}
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)([1-9]\d{{0,2}}([{grouping}]\d{{3}})+|\d*)([{mark}]\d*)?(e[+-]?\d+)?",
        re.IGNORECASE,
    )
    for mark, grouping in _GROUPING.items()
}
_TO_PYTHON = {mark: str.maketrans(mark, ".", grouping) for mark, grouping in _GROUPING.items()}
_BARE = {mark: re.compile(rf"[0-9{mark}\n-]*") for mark in _GROUPING}


class _Piece(NamedTuple):
    """Each distinct text is parsed once."""

    lines: pd.Index
    codes: Array
    texts: list[str]
    heading: str


class Numbers:
    """One column. `mark` is its decimal mark, once a value has made that certain."""

    def __init__(self) -> None:
        self.mark: str | None = None
        self._doubtful: str | None = None
        self._waiting: list[_Piece] = []
        # It grows in place, where joining pieces would need as much again.
        self._parsed = bytearray()

    def add(self, cells: pd.Series[str], heading: str) -> None:
        """The cells are indexed by line."""
        codes, distinct = pd.factorize(cells.to_numpy())
        texts = distinct.tolist()
        self._waiting.append(_Piece(cells.index, codes, texts, heading))
        if not self.mark and re.search("[.,]", "".join(texts)):
            self.mark = _certain_mark(texts)
            self._doubtful = self._doubtful or next(filter(_EITHER.fullmatch, texts), None)
        if self.mark or not self._doubtful:
            self._parse(self.mark or ".")

    def values(self, file_mark: str | None, *, is_pressure: bool) -> Array:
        """All of them, in the order in which they were added."""
        if self._waiting:
            self._parse(self._likely_mark(file_mark, is_pressure))
        return np.frombuffer(self._parsed)

    def _likely_mark(self, file_mark: str | None, is_pressure: bool) -> str:
        """For a column that has only whole numbers, and numbers such as 1.013."""
        doubtful = (self._doubtful or "").strip()
        mark = doubtful[-4]
        if is_pressure and doubtful[:-4] == "1":
            return "," if mark == "." else "."
        if mark != file_mark:
            raise InputError(
                f"{doubtful!r} under {self._waiting[0].heading} could hold decimals or thousands; "
                "save the file with commas between columns and no separator for thousands"
            )
        return mark

    def _parse(self, mark: str) -> None:
        for piece in self._waiting:
            self._parsed += _numbers(piece, mark).tobytes()
        self._waiting.clear()


def _certain_mark(texts: Iterable[str]) -> str | None:
    marks = (
        m[0] for text in texts if (m := _LAST_MARK.search(text)) and not _EITHER.fullmatch(text)
    )
    return next(marks, None)


def _numbers(piece: _Piece, mark: str) -> Array:
    texts = piece.texts
    if (numbers := _if_bare(texts, mark)) is None:
        numbers = np.array([_number(text.strip(), mark) for text in texts], float)
    for code in np.flatnonzero(np.isnan(numbers)):
        if texts[code].strip().casefold() not in MISSING_WORDS:
            raise InputError(
                f"line {piece.lines[piece.codes == code][0]}: {texts[code][:40]!r} under "
                f"{piece.heading} is not a number; correct or empty the cell (spreadsheets can "
                "turn numbers into dates)"
            )
    return np.asarray(numbers[piece.codes])


def _if_bare(texts: Sequence[str], mark: str) -> Array | None:
    """Most columns hold only what Python reads as it is, and ten times as fast."""
    joined = "\n".join(texts)
    for word in ("", "NA", "NaN", "nan", "null"):
        joined = f"\n{joined}\n".replace(f"\n{word}\n", "\nnan\n")[1:-1]
    if _BARE[mark].fullmatch(joined.replace("nan", "")):
        with suppress(ValueError):
            numbers = np.array(joined.replace(mark, ".").split("\n"), float)
            return numbers if len(numbers) == len(texts) else None
    return None


def _number(text: str, decimal: str) -> float:
    text = text.replace("\N{MINUS SIGN}", "-")
    if not _NUMBER[decimal].fullmatch(text):
        return math.nan
    return float(text.translate(_TO_PYTHON[decimal]))
