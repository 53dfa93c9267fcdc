"""Reports: single HTML files with plots, which need no network. Their templates lie here."""

from pathlib import Path

from jinja2 import Environment, PackageLoader
from plotly.offline import get_plotlyjs


def write_page(path: Path, template: str, **values: object) -> None:
    """Plotly's script goes into the file."""
    pages = Environment(loader=PackageLoader(__name__, ""), autoescape=True)
    page = pages.get_template(template).render(plotly=get_plotlyjs(), **values)
    path.write_text(page, encoding="utf-8")
