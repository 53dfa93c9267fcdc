"""Puts a program's routes together with what they all need."""

from collections.abc import Sequence
from importlib.resources import files

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from airfed.errors import AirfedError, InputError
from airfed.web.guard import Guard
from airfed.web.rendering import render
from airfed.web.settings import WebSettings


def make_app(routes: Sequence[BaseRoute], settings: WebSettings) -> Starlette:
    """An `InputError` is answered with status 400, and any other of ours with 503."""
    password = settings.http_password and settings.http_password.get_secret_value()
    return Starlette(
        routes=[
            *routes,
            Route("/static/plotly.js", _plotly),
            Mount("/static", StaticFiles(packages=[("airfed.web", "static")])),
        ],
        middleware=[
            Middleware(Guard, password or None),
            Middleware(GZipMiddleware, compresslevel=4),
        ],
        exception_handlers={AirfedError: _explain},
    )


def whole_number(request: Request, name: str, usual: int, most: int) -> int:
    """A parameter of the query, from 1 to `most`."""
    text = request.query_params.get(name, str(usual))
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= most):
        raise InputError(f"{name} must be a whole number from 1 to {most:,}")
    return int(text)


def _plotly(_: Request) -> Response:
    """Its address carries its version, so that a browser fetches these megabytes once."""
    script = files("plotly") / "package_data" / "plotly.min.js"
    return FileResponse(str(script), headers={"cache-control": "private, max-age=31536000"})


def _explain(request: Request, error: Exception) -> Response:
    status = 400 if isinstance(error, InputError) else 503
    if request.url.path.startswith(("/api/", "/metrics")):
        return JSONResponse({"error": str(error)}, status)
    return render("airfed.web", "trouble.html", status_code=status, cause=str(error))
