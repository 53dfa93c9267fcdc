"""The emulation's page, which shows its links and changes them."""

from itertools import pairwise
from pathlib import Path
from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from airfed.errors import InputError
from airfed.store.aggregator import courses, runs
from airfed.store.opening import open_to_read
from airfed.web.plots import Plot, line, lines_plot
from airfed.web.rendering import render
from airfed_lab.emulator.links import Link, Links
from airfed_lab.emulator.orders import change_link

# Each field of the form, the key of an order that it sets, and the factor between them.
_FIELDS = {"kb_per_s": ("bytes_per_s", 1000), "delay_ms": ("delay_s", 0.001)}
_ACTIONS: dict[str, dict[str, object]] = {
    "cut": {"cut": True},
    "mend": {"cut": False},
    "slow": {},
    "reset": {},
}


class Page:
    """It gives the same orders as `airfed link`."""

    def __init__(self, folder: Path, links: Links, fleet_page: str, simulated: bool) -> None:
        self._folder, self._links = folder, links
        self._labels = {"fleet_page": fleet_page, "simulated": simulated}

    def routes(self) -> list[Route]:
        return [Route("/", self._show), Route("/link", self._change, methods=["POST"])]

    def _show(self, _: Request) -> Response:
        links, progress, times = self._links.states(), None, []
        with (
            open_to_read(self._folder / "aggregator.db", "aggregator") as database,
            database.read() as connection,
        ):
            if entry := runs.entry_of(connection):
                progress = runs.progress(connection, entry.run)
                numbers = courses.latest_numbers(progress.round)
                for look, link in enumerate(links):
                    parts = courses.parts_of(connection, entry.run, link.station, numbers)
                    took = {part.round: part.working_s for part in parts if not part.problem}
                    times.append(line(link.station, numbers, list(map(took.get, numbers)), look))
        plots = [
            lines_plot("Seconds from order to reply", times, "No round has ended yet.", "round"),
            lines_plot(
                "kB/s, both ways", [_traffic(one, n) for n, one in enumerate(links)], "None yet."
            ),
        ]
        values = {"links": links, "progress": progress, "plots": plots, **self._labels}
        return render("airfed_lab.emulator", "links.html", 200, **values)

    async def _change(self, request: Request) -> Response:
        form = dict(parse_qsl((await request.body()).decode(errors="replace")))
        if (action := form.get("do", "")) not in _ACTIONS:
            raise InputError(f"choose from {', '.join(_ACTIONS)}")
        changes = _ACTIONS[action] | (_shape_in(form) if action == "slow" else {})
        change_link(self._folder, form.get("station", ""), changes, reset=action == "reset")
        await run_in_threadpool(self._links.adjust)
        return RedirectResponse("/", 303)


def _shape_in(form: dict[str, str]) -> dict[str, object]:
    try:
        return {key: float(form[name]) * by for name, (key, by) in _FIELDS.items() if name in form}
    except ValueError:
        raise InputError("the rate and the delay must be numbers") from None


def _traffic(link: Link, look: int) -> Plot:
    spans = list(pairwise(link.carried))
    rates = [(b - a) / 1000 / max(until_s - from_s, 1e-3) for (from_s, a), (until_s, b) in spans]
    return line(link.station, [until_s for _, (until_s, _) in spans], rates, look)
