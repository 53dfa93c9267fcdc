"""The real data that forecasts are scored on. The starter has seen none of the hours tested."""

import os
from dataclasses import replace
from pathlib import Path

import pandas as pd

from airfed_lab.importer.options import ReadOptions
from airfed_lab.importer.past import read_fleet

DATA = Path(os.environ.get("AIRFED_TEST_DATA", "."), "data")
# There is one monitor, so each of three months stands in for a station.
SENEGAL_MONTHS = [
    ("2020-01", "2020-02", "2020-03"),
    ("2020-04", "2020-05", "2020-06"),
    ("2020-08", "2021-01", "2021-02"),
]


def sites(name):
    """Each site's whole record."""
    paths = [DATA / name] if name == "senegal" else sorted((DATA / name).iterdir())
    return read_fleet(paths, ReadOptions())


def month_of(past, month):
    period = pd.Period(month, "M")
    return past.within(period.start_time.date(), period.end_time.date())


def beijing_months(beijing):
    """Two fleets for each month of the last year. The sites take turns."""
    for number, month in enumerate(pd.period_range("2016-03", "2017-02", freq="M")):
        for first in (number % 4, (number + 2) % 4):
            yield [month_of(past, month) for past in beijing[first::4]]


def low_cost_months():
    """Aberdeen's months with three sites, and Senegal's most complete ones."""
    aberdeen, (senegal,) = sites("aberdeen"), sites("senegal")
    for month in ("2019-03", "2019-04", "2019-05"):
        yield [month_of(past, month) for past in aberdeen]
    for months in SENEGAL_MONTHS:
        yield [replace(month_of(senegal, month), station=month) for month in months]
