"""The fleet's page, a page for each station, their API and the metrics."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from airfed.clock import Clock, utc_text
from airfed.errors import InputError, StoreError
from airfed.federation.reports import Part, RoundReport
from airfed.store.aggregator import courses
from airfed.web.app import whole_number
from airfed.web.plots import Plot, line, lines_plot
from airfed.web.rendering import render
from airfed_aggregator.aggregator import Aggregator
from airfed_aggregator.gauges import gauges_of
from airfed_aggregator.overview import Member, Overview, read_overview

_ROWS = 50
_NO_ROUNDS = "No round has ended yet."


class Pages:
    """`current` gives the aggregator, which is made anew whenever its database has failed."""

    def __init__(self, current: Callable[[], Aggregator | None], clock: Clock) -> None:
        self._current, self._clock = current, clock

    def routes(self) -> list[Route]:
        return [
            Route("/", self._fleet),
            Route("/station", self._station),
            Route("/api/fleet", self._api),
            Route("/metrics", lambda request: gauges_of(self._overview(request)).response()),
        ]

    def _fleet(self, request: Request) -> Response:
        overview, wanted = self._overview(request), request.query_params.get("find", "").strip()
        found = [one for one in overview.members if wanted.casefold() in _words_of(one)]
        pages = math.ceil(len(found) / _ROWS) or 1
        page = min(whole_number(request, "page", 1, 1_000_000), pages)
        return render(
            "airfed_aggregator",
            "fleet.html",
            overview=overview,
            now_s=self._clock.time(),
            states=Counter(one.state for one in overview.members),
            versions=Counter(one.attendance.version or "unknown" for one in overview.members),
            alerts=Counter(alert.name for one in overview.members for alert in one.alerts),
            plots=_run_plots(overview.course.rounds if overview.course else []),
            rows=found[(page - 1) * _ROWS : page * _ROWS],
            query={"find": wanted, "run": request.query_params.get("run", "")},
            page=page,
            pages=pages,
            recent=courses.RECENT_ROUNDS,
        )

    def _station(self, request: Request) -> Response:
        overview, name = self._overview(request), request.query_params.get("name", "")
        member = next((one for one in overview.members if one.attendance.station == name), None)
        if member is None:
            raise InputError(f"no station named {name!r} has been heard from")
        parts = []
        if course := overview.course:
            numbers = courses.latest_numbers(course.progress.round)
            with self._aggregator().store.read() as connection:
                parts = courses.parts_of(connection, course.entry.run, name, numbers)
        values = {"member": member, "course": course, "parts": parts, "plots": _own_plots(parts)}
        return render("airfed_aggregator", "member.html", 200, **values)

    def _api(self, request: Request) -> Response:
        overview, run = self._overview(request), None
        if course := overview.course:
            summary = course.progress.summary
            run = course.entry.model_dump() | {
                "most_rounds": course.progress.most_rounds,
                "test": summary and summary.test,
                "by_round": [report.model_dump() for report in course.rounds],
            }
        stations = list(map(_as_json, overview.members))
        now = utc_text(self._clock.time())
        return JSONResponse(
            {"time": now, "trouble": overview.trouble, "run": run, "stations": stations}
        )

    def _overview(self, request: Request) -> Overview:
        aggregator = self._aggregator()
        return read_overview(aggregator.store, aggregator.presence, request.query_params.get("run"))

    def _aggregator(self) -> Aggregator:
        if (aggregator := self._current()) is None:
            raise StoreError("the aggregator is starting, or cannot use its database; see its log")
        return aggregator


def _words_of(member: Member) -> str:
    names = (alert.name for alert in member.alerts)
    version = member.attendance.version or ""
    return "\n".join([member.attendance.station, member.state, version, *names]).casefold()


def _as_json(member: Member) -> dict[str, object]:
    known = member.attendance
    return {
        "station": known.station,
        "state": member.state,
        "online_since": known.since_s and utc_text(known.since_s),
        "last_heard": utc_text(known.heard_s),
        "version": known.version,
        "simulated": known.simulated,
        "alerts": [alert._asdict() for alert in member.alerts],
        "recent_rounds": member.share and member.share._asdict() | {"weight": member.weight},
    }


def _errors(rounds: Sequence[RoundReport] | Sequence[Part]) -> Plot:
    numbers = [one.round for one in rounds]
    traces = [
        line("the round's model", numbers, [one.validation_error for one in rounds]),
        line("persistence", numbers, [one.reference_error or None for one in rounds], 1),
    ]
    empty = "Nothing was validated." if rounds else _NO_ROUNDS
    return lines_plot("Validation error", traces, empty, "round")


def _run_plots(rounds: Sequence[RoundReport]) -> list[Plot]:
    numbers = [one.round for one in rounds]
    times = [
        line("the round", numbers, [one.seconds for one in rounds]),
        line("a station's mean", numbers, [one.working_mean_s for one in rounds], 1),
    ]
    return [_errors(rounds), lines_plot("Seconds", times, _NO_ROUNDS, "round")]


def _own_plots(parts: Sequence[Part]) -> list[Plot]:
    numbers = [one.round for one in parts]
    times = [
        line("from order to reply", numbers, [one.working_s for one in parts]),
        line("computing", numbers, [one.compute_s for one in parts], 1),
    ]
    sizes = [
        line("up", numbers, [one.bytes_up / 1000 for one in parts]),
        line("down", numbers, [one.bytes_down / 1000 for one in parts], 1),
    ]
    return [
        _errors(parts),
        lines_plot("Seconds", times, _NO_ROUNDS, "round"),
        lines_plot("kB", sizes, _NO_ROUNDS, "round"),
    ]
