"""Keeps what matters of each piece of a file: the times as text, and the values as numbers."""

from collections import defaultdict

import numpy as np
import pandas as pd

from airfed.errors import InputError
from airfed_lab.importer.choosing import Chosen, is_wanted, meaning_of, the_station
from airfed_lab.importer.headings import plain
from airfed_lab.importer.layout import Layout, LongColumns
from airfed_lab.importer.numbers import Numbers
from airfed_lab.importer.options import ReadOptions
from airfed_lab.importer.units import KINDS, unit_named

_PADDING = '\ufeff \xa0"'


class Gathering:
    """`invalid` counts the rows that their source does not vouch for."""

    def __init__(self, layout: Layout, options: ReadOptions) -> None:
        self._layout, self._options = layout, options
        self._texts: list[pd.DataFrame] = []
        self._stations: defaultdict[int, set[str]] = defaultdict(set)
        self._lines: defaultdict[Chosen, list[pd.Index]] = defaultdict(list)
        self._columns: defaultdict[Chosen, Numbers] = defaultdict(Numbers)
        self.unused_parameters: set[str] = set()
        self.invalid = self.of_other_stations = 0

    def add(self, cells: pd.DataFrame) -> None:
        layout = self._layout
        cells = self._of_the_station(self._with_readings(cells))
        if layout.long:
            lines = self._add_long(cells, layout.long)
        else:
            lines = cells.index
            for at, column in layout.values.items():
                self._columns[column].add(cells[at], column.heading)
        self._texts.append(cells.loc[lines, [*layout.time, *layout.labels.values()]])

    def texts(self) -> pd.DataFrame:
        """The times and labels of all rows kept, by line. It can be had only once."""
        texts, self._texts = self._texts, []
        return pd.concat(texts) if texts else pd.DataFrame()

    def numbers(self, lines: pd.Index) -> dict[Chosen, pd.Series[float]]:
        """Each column by line, given those of `texts`. They too can be had only once."""
        marks = {numbers.mark for numbers in self._columns.values()} - {None}
        usual = "." if self._layout.header.separator in (",", None) else None
        file_mark, found = "." if "." in marks else "," if marks else usual, {}
        for column in list(self._columns):
            is_pressure = column.quantity == "pressure_hpa"
            values = self._columns.pop(column).values(file_mark, is_pressure=is_pressure)
            if own := self._lines.pop(column, None):
                found[column] = pd.Series(values, np.concatenate(own)).sort_index()
            else:
                found[column] = pd.Series(values, lines, copy=False)
        return found

    def station(self) -> str | None:
        """Its name, if the file gives one. More than one, and none chosen, is an error."""
        named = [names for names in self._stations.values() if names]
        if (wanted := self._options.station) and named:
            return the_station(set[str]().union(*named), wanted)
        return [*(the_station(names, None) for names in named), None][0]

    def _with_readings(self, cells: pd.DataFrame) -> pd.DataFrame:
        layout, headings = self._layout, self._layout.header.headings
        times = cells[layout.time[0]].to_numpy()
        values = [layout.long.value] if layout.long else list(layout.values)
        has_value = np.any([cells[at].to_numpy() != "" for at in values], axis=0)
        if (timeless := has_value & (times == "")).any():
            line = cells.index[timeless][0]
            raise InputError(f"line {line} has no time; remove rows of units or totals")
        # Only a line with no digit at its time's start can be the header again, or a remark.
        is_dated = np.strings.isdigit(times.astype("U1"))
        keep = has_value.copy()
        for row in np.flatnonzero(has_value & ~is_dated):
            if plain(times[row]) == plain(headings[layout.time[0]]):
                said = cells.iloc[row]
                keep[row] = any(plain(said[at]) != plain(headings[at]) for at in layout.used)
        # An empty reading still shows which of a clock change's two hours the others are in.
        if (empty := is_dated & ~has_value).any():
            keep[empty] = np.isin(list(map(len, times[empty])), list(set(map(len, times[keep]))))
        return cells if keep.all() else cells[keep]

    def _of_the_station(self, cells: pd.DataFrame) -> pd.DataFrame:
        wanted, is_its = plain(self._options.station or ""), np.zeros(len(cells), bool)
        for at in self._layout.station:
            names = {name for name in cells[at].unique() if plain(name)}
            self._stations[at] |= {name.strip(_PADDING) for name in names}
            is_its |= cells[at].isin([name for name in names if plain(name) == wanted])
        if not (wanted and any(self._stations.values())):
            return cells
        self.of_other_stations += int((~is_its).sum())
        return cells[is_its]

    def _add_long(self, cells: pd.DataFrame, long: LongColumns) -> pd.Index:
        layout, kept = self._layout, cells.index[:0]
        keys = [at for at in (long.parameter, long.unit) if at is not None]
        for key, rows in cells.groupby(keys, sort=False):
            if (column := self._meaning_of(*map(str, key))) is None:
                self.unused_parameters.add(" ".join(map(str, key)).strip())
                continue
            values = rows[long.value]
            if layout.source.valid and layout.valid is not None:
                is_valid = rows[layout.valid].str.strip().str.casefold() == layout.source.valid[1]
                self.invalid += int((~is_valid).sum())
                values = values.where(is_valid, "")
            self._columns[column].add(values, column.heading)
            self._lines[column].append(rows.index)
            kept = kept.union(rows.index)
        return kept

    def _meaning_of(self, parameter: str, unit_text: str = "") -> Chosen | None:
        column = meaning_of(parameter.strip(), self._layout.source, self._options)
        if column is None or not is_wanted(column, self._options):
            return None
        if not plain(unit_text):
            return column
        kind = KINDS[column.quantity]
        if unit := unit_named(kind, unit_text) or self._options.units.get(kind):
            return column._replace(unit=unit)
        raise InputError(
            f"{parameter} is in {unit_text!r}, a unit that airfed does not know; say what it is "
            f"with --unit {kind}=UNIT, or leave it out with --column {column.quantity}="
        )
