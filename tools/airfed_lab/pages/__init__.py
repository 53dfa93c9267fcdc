"""Reports: single HTML files with plots, which need no network. Their templates lie here."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from plotly.offline import get_plotlyjs

# Okabe and Ito's colours, which differ to every eye. Dashes tell the lines apart too.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("solid", "dash", "dot", "dashdot")

Plot = dict[str, Any]


def write_page(path: Path, template: str, **values: object) -> None:
    """Plotly's script goes into the file."""
    pages = Environment(loader=PackageLoader(__name__, ""), autoescape=True)
    page = pages.get_template(template).render(plotly=get_plotlyjs(), **values)
    path.write_text(page, encoding="utf-8")


def plot(title: str, traces: list[Plot], empty: str = "Not measured.", **layout: object) -> Plot:
    """`traces` and `layout` are Plotly's. With no traces, `empty` is shown."""
    usual = {
        "margin": {"l": 50, "r": 10, "t": 10, "b": 30},
        "height": 300 if layout.get("showlegend") else 220,
        "showlegend": False,
        "legend": {"orientation": "h"},
    }
    return {"title": title, "empty": empty, "data": traces, "layout": usual | layout}
