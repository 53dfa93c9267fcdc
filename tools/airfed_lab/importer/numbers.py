"""Turns columns of text into numbers, whichever mark the file uses for decimals."""

import math
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from airfed.errors import InputError
from airfed.federation.tensors import Array
from airfed_lab.importer.sources import MISSING_MARKS

# Could be a thousand and more, or a number with three decimals.
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_LAST_MARK = re.compile(r"[.,](?=\d+(?:[eE][+-]?\d+)?$)")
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


def decimal_mark(texts: Iterable[str], separator: str) -> str:
    """The mark that the file's values use for decimals."""
    certain, doubtful = set(), {}
    for text in texts:
        if mark := _LAST_MARK.search(text):
            if _EITHER.fullmatch(text):
                doubtful[mark[0]] = text
            else:
                certain.add(mark[0])
    if certain:
        return "." if "." in certain else ","
    if doubtful and (separator != "," or "," in doubtful):
        raise InputError(
            f"{doubtful.popitem()[1]!r} could hold decimals or thousands; "
            "save the file with commas between columns and no separator for thousands"
        )
    return "."


def parse_numbers(column: "pd.Series[str]", heading: str, decimal: str) -> Array:
    """A categorical column, indexed by line, as floats. Each distinct text is parsed once."""
    texts = column.cat.categories
    numbers = np.array([_number(text.strip(), decimal) for text in texts.tolist()])
    unreadable = np.isnan(numbers)
    unreadable[unreadable] = ~texts[unreadable].str.strip().str.casefold().isin(MISSING_MARKS)
    codes = column.cat.codes.to_numpy()
    if (rows := np.flatnonzero(unreadable[codes])).size:
        raise InputError(
            f"line {column.index[rows[0]]}: {column.iloc[rows[0]]!r} under {heading} is not a "
            "number; correct or empty the cell (spreadsheets can turn numbers into dates)"
        )
    values: Array = numbers[codes]
    return values


def _number(text: str, decimal: str) -> float:
    text = text.replace("\N{MINUS SIGN}", "-")
    if not _NUMBER[decimal].fullmatch(text):
        return math.nan
    return float(text.translate(_TO_PYTHON[decimal]))
