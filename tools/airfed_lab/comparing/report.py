"""A comparison as one HTML file, which needs no network."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from plotly.offline import get_plotlyjs

from airfed_lab.comparing import PATTERNS, Entry, Group
from airfed_lab.comparing.table import NOTE, rows_of

# Okabe and Ito's colours, which differ to every eye. Dashes tell the lines apart too.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("solid", "dash", "dot", "dashdot")

Plot = dict[str, Any]


def write_report(path: Path, groups: Sequence[Group]) -> None:
    """Each job gets a table and its plots."""
    pages = Environment(loader=PackageLoader(__package__, ""), autoescape=True)
    sections = [(group, rows_of(group), list(_plots(group))) for group in groups]
    page = pages.get_template("report.html").render(
        sections=sections, note=NOTE, plotly=get_plotlyjs()
    )
    path.write_text(page, encoding="utf-8")


def _plots(group: Group) -> Iterator[Plot]:
    styled = list(zip(group.entries, cycle(_COLOURS), cycle(_DASHES), strict=False))
    for column, axis in enumerate(("Rounds", "Seconds")):
        lines = [
            {
                # Plotly reads a few tags in names.
                "name": escape(entry.label, quote=False),
                "x": [point[column] for point in entry.curve],
                "y": [point[2] for point in entry.curve],
                "line": {"color": colour, "dash": dash},
            }
            for entry, colour, dash in styled
        ]
        yield _plot(f"Loss by {axis.lower()}", lines, yaxis={"type": "log"}, showlegend=True)
    for column, axis in enumerate(("Rounds", "Seconds")):
        bars = [
            {
                "type": "bar",
                "x": [_number(entry)],
                "y": [reached[column]],
                "marker": {"color": colour},
            }
            for entry, colour, _ in styled
            if (reached := entry.reached)
        ]
        yield _plot(f"{axis} to the target loss", bars, empty="No run reached it.")
    for name, title in list(PATTERNS.items())[1:]:
        boxes = [
            _box(entry, name, colour) for entry, colour, _ in styled if entry.patterns[name].values
        ]
        yield _plot(title, boxes, yaxis={"rangemode": "tozero"})


def _box(entry: Entry, name: str, colour: str) -> Plot:
    """Only the quartiles and the extremes go into the file, however long the run was."""
    pattern, keys = entry.patterns[name], ("lowerfence", "q1", "median", "q3", "upperfence")
    quantiles = np.percentile(pattern.values, [0, 25, 50, 75, 100]).tolist()
    label = _number(entry) + "*" * (pattern.basis == "modelled")
    box = {key: [value] for key, value in zip(keys, quantiles, strict=True)}
    return box | {"type": "box", "x": [label], "name": label, "marker": {"color": colour}}


def _number(entry: Entry) -> str:
    return f"run {entry.label.partition('.')[0]}"


def _plot(title: str, traces: list[Plot], empty: str = "Not measured.", **layout: object) -> Plot:
    usual = {
        "margin": {"l": 50, "r": 10, "t": 10, "b": 30},
        "height": 300 if layout.get("showlegend") else 220,
        "showlegend": False,
        "legend": {"orientation": "h"},
    }
    return {"title": title, "empty": empty, "data": traces, "layout": usual | layout}
