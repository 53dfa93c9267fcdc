"""Fills templates. Whatever goes into one stays text."""

from functools import cache
from importlib.metadata import version

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.responses import HTMLResponse

from airfed.clock import duration_text, utc_text


def render(package: str, template: str, status_code: int = 200, **values: object) -> HTMLResponse:
    """A template in a package's folder `templates`, which may extend `live.html`."""
    return HTMLResponse(_templates(package).get_template(template).render(values), status_code)


@cache
def _templates(package: str) -> Environment:
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("airfed.web")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {"figure": _figure, "moment": _moment, "duration": duration_text}
    templates.globals["plotly_version"] = version("plotly")
    return templates


def _figure(value: float | None, decimals: int = 0, unit: str = "") -> str:
    return "\N{EN DASH}" if value is None else f"{value:,.{decimals}f}\xa0{unit}".strip()


def _moment(time: float | str, *, clock_only: bool = False) -> Markup:
    """The page's script puts it into the reader's zone."""
    text = time if isinstance(time, str) else utc_text(time)
    return Markup('<time datetime="{0}"{1}>{0}</time>').format(text, " data-clock" * clock_only)
