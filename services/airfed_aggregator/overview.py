"""The fleet and one of its runs, as the page, the API and the metrics show them."""

from typing import NamedTuple

from airfed.errors import InputError
from airfed.federation.messages import Progress, RunEntry
from airfed.federation.reports import RoundReport
from airfed.operating.alerts import Alert
from airfed.store.aggregator import Store, courses, runs
from airfed.store.aggregator.courses import Share
from airfed.store.aggregator.stations import Attendance
from airfed_aggregator.presence import Presence, State

_RUNS_LISTED = 10


class Member(NamedTuple):
    """`weight` is its part, from 0 to 1, of all the samples that counted in the recent rounds."""

    attendance: Attendance
    state: State
    alerts: list[Alert]
    share: Share | None
    weight: float | None


class Course(NamedTuple):
    """`rounds` are thinned if there are many."""

    entry: RunEntry
    progress: Progress
    rounds: list[RoundReport]


class Overview(NamedTuple):
    """Members in trouble come first. `trouble` is the aggregator's own."""

    trouble: str | None
    members: list[Member]
    course: Course | None
    runs: list[RunEntry]


def read_overview(store: Store, presence: Presence, run: str | None = None) -> Overview:
    """With no `run`, of the one under way or else the last."""
    course, shares = None, {}
    with store.read() as connection:
        listed = runs.latest(connection, _RUNS_LISTED)
        entry = runs.entry_of(connection, run)
        if run and not entry:
            raise InputError(f"there is no run {run!r}")
        if entry:
            progress = runs.progress(connection, entry.run)
            course = Course(entry, progress, courses.thinned(connection, entry.run, progress.round))
            shares = courses.shares(connection, entry.run, progress.round)
    samples = {name: one.counted * (one.samples or 0) for name, one in shares.items()}
    total = sum(samples.values()) or 1
    members = [
        Member(
            one,
            presence.state_of(one),
            presence.alerts_of(one),
            shares.get(one.station),
            samples[one.station] / total if one.station in shares else None,
        )
        for one in presence.attendances()
    ]
    members.sort(key=lambda one: (all(a.state != "fail" for a in one.alerts), not one.alerts))
    return Overview(presence.trouble, members, course, listed)
