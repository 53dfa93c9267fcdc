"""Turns columns of text into numbers, whichever mark the file uses for decimals."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from airfed.errors import InputError
from airfed.federation.tensors import Array
from airfed_lab.importer.sources import MISSING_MARKS

# Could be a thousand and more, or a number with three decimals.
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_LAST_MARK = re.compile(r"[.,](?=\d+$)")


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
    texts = column.cat.categories.str.strip()
    numbers = pd.to_numeric(
        pd.Series([_in_plain_digits(text, decimal) for text in texts]), "coerce"
    )
    unreadable = numbers.isna().to_numpy() & ~texts.str.casefold().isin(MISSING_MARKS)
    codes = column.cat.codes.to_numpy()
    if (rows := np.flatnonzero(unreadable[codes])).size:
        raise InputError(
            f"line {column.index[rows[0]]}: {column.iloc[rows[0]]!r} under {heading} is not a "
            "number; correct or empty the cell (spreadsheets can turn numbers into dates)"
        )
    values: Array = numbers.to_numpy(np.float64)[codes]
    return values


def _in_plain_digits(text: str, decimal: str) -> str:
    """Without grouping, and with a point. A number that is written any other way gives ""."""
    text = text.replace("\N{MINUS SIGN}", "-")
    group = "[" + {".": ",", ",": "."}[decimal] + r"\s'’]"
    if re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}({group}\d{{3}})+(\{decimal}\d*)?", text):
        text = re.sub(group, "", text)
    return "" if re.search(group, text) else text.replace(decimal, ".")
