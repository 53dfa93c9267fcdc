"""What `airfed export` wrote. It is stored as it is, with its flags and its source."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from airfed.air.quantities import PM_FLAGS, PM_QUANTITIES, QUANTITIES, WEATHER_FLAGS, Dating, Flag
from airfed.errors import InputError
from airfed_lab.importer.converting import Account
from airfed_lab.importer.sources import MISSING_NUMBERS

_DATINGS = {dating.name.lower(): dating.value for dating in Dating}
# Another station's measurements are not this one's own.
_SOURCES = {"i2c": "import", "import": "import", "simulated": "simulated", "replay": "replay"}
# The sensor log stays behind, so what it left out is flagged instead.
_BY_THE_LOG = ("excluded", "suspect: raised floor")


def rows_of(
    numbers: Mapping[str, pd.Series[float]], labels: Mapping[str, pd.Series[str]], account: Account
) -> pd.DataFrame:
    """Fields of a `Reading`, and `source`. The arguments and the result are indexed by line."""
    rows = pd.DataFrame(dict(numbers), copy=False)
    for quantity in set(QUANTITIES) - numbers.keys():
        rows[quantity] = np.nan
    for quantity in QUANTITIES:  # Someone may have edited it.
        if (marked := rows[quantity].isin(MISSING_NUMBERS)).any():
            account.left_out["values marked for missing"] += int(marked.sum())
            rows[quantity] = rows[quantity].mask(marked)
    if not labels:
        rows["flags"] = np.uint16(0)
        rows["dating"] = np.where(rows.pop("clock_confirmed"), Dating.CONFIRMED, Dating.UNCONFIRMED)
        rows["source"] = pd.Categorical(np.where(rows.pop("simulated"), "simulated", "import"))
        return rows
    flags = rows["flags"].fillna(0).astype(np.uint16)
    for sensor, flag in (("pm", Flag.PM_EXCLUDED), ("weather", Flag.WEATHER_EXCLUDED)):
        flags[labels[f"{sensor}_quality"].isin(_BY_THE_LOG)] |= flag.value
    rows["flags"] = flags
    rows["dating"] = _known(labels["clock"], _DATINGS).astype(np.uint8)
    rows["source"] = _known(labels["source"], _SOURCES).astype("category")
    return rows


def _known[T: (int, str)](cells: pd.Series[str], meanings: Mapping[str, T]) -> pd.Series[T]:
    if (unknown := ~cells.isin(list(meanings))).any():
        line, cell = unknown.idxmax(), cells[unknown].iloc[0]
        raise InputError(f"line {line}: {cell!r} is not one of {', '.join(meanings)}")
    return cells.map(meanings)


def good_values(rows: pd.DataFrame) -> pd.DataFrame:
    """Those that would count in `hourly`, one row for each second."""
    flags, is_misdated = rows["flags"].to_numpy(), rows["dating"].to_numpy() == Dating.WRONG
    good = {}
    for name in QUANTITIES:
        is_bad = (flags & (PM_FLAGS if name in PM_QUANTITIES else WEATHER_FLAGS).value) > 0
        good[name] = rows[name].mask(is_bad | is_misdated)
    table = pd.DataFrame(good, copy=False).dropna(how="all")
    return table if table.index.is_unique else table.groupby(level=0).mean()


def with_others(rows: pd.DataFrame, readings: pd.DataFrame) -> pd.DataFrame:
    """Exported rows, and rows for those of some other readings' values that they lack."""
    lacking = readings.mask(good_values(rows).reindex(readings.index).notna()).dropna(how="all")
    others = lacking.assign(flags=0, dating=Dating.CONFIRMED.value, source="import")
    return pd.concat([rows, others]).sort_index(kind="stable")
