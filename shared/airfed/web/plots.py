"""Plots, as the data that Plotly's script draws."""

import html
from collections.abc import Sequence
from typing import Any

# Okabe and Ito's colours, which differ to every eye. Dashes tell the lines apart too.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("solid", "dash", "dot", "dashdot")

Plot = dict[str, Any]

_FEW_POINTS = 30


def plot(title: str, traces: list[Plot], empty: str = "Not measured.", **layout: object) -> Plot:
    """`traces` and `layout` are Plotly's. With no traces, `empty` is shown."""
    usual = {
        "margin": {"l": 50, "r": 10, "t": 10, "b": 30},
        "height": 300 if layout.get("showlegend") else 220,
        "showlegend": False,
        "legend": {"orientation": "h"},
    }
    return {"title": title, "empty": empty, "data": traces, "layout": usual | layout}


def line(name: str, x: Sequence[object], y: Sequence[float | None], look: int = 0) -> Plot:
    """None leaves a gap. A point between two gaps gets a mark, or it would not show."""
    beside = zip([None, *y], y, [*y[1:], None], strict=False)
    sizes = [6 * (len(y) <= _FEW_POINTS or (a is None and b is None)) for a, _, b in beside]
    return {
        "name": html.escape(name, quote=False),  # Plotly would follow some tags.
        "x": list(x),
        "y": [v if v is None else float(f"{v:.5g}") for v in y],
        "mode": "lines+markers" if any(sizes) else "lines",
        "marker": {"size": sizes, "opacity": 1, "line": {"width": 0}} if any(sizes) else {},
        "line": {"color": COLOURS[look % len(COLOURS)], "dash": DASHES[look % len(DASHES)]},
    }


def lines_plot(
    title: str, traces: Sequence[Plot], empty: str, x_title: str | None = None, **y_axis: object
) -> Plot:
    """Along time, unless `x_title` names what is counted. It lets a finger scroll the page."""
    drawn = [trace for trace in traces if any(v is not None for v in trace["y"])]
    x_axis: Plot = {"type": "date"}
    if x_title:
        is_short = all(len(trace["x"]) < 8 for trace in drawn)
        x_axis = {"title": {"text": x_title, "standoff": 4}, "dtick": 1 if is_short else None}
    return plot(
        title,
        drawn,
        empty,
        xaxis=x_axis | {"fixedrange": True, "automargin": True},
        yaxis={"fixedrange": True, "automargin": True, "rangemode": "tozero"} | y_axis,
        showlegend=len(traces) > 1,
        legend={"orientation": "h", "yanchor": "bottom", "y": 1, "traceorder": "normal"},
        margin={"l": 30, "r": 10, "t": 10, "b": 30},
        height=270 if len(traces) > 1 else 200,
        hovermode="x unified",
        dragmode=False,
    )
