"""Sets runs side by side, in the seven patterns by which Prigent et al. compare platforms."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from statistics import fmean, stdev
from typing import NamedTuple

from airfed.federation.reports import Spread
from airfed_lab.profiles import Profile
from airfed_lab.records import Basis, RunRecord

PATTERNS = {
    "loss": "Final loss",
    "compute_s": "Compute, s",
    "link_s": "Link, s",
    "cpu_s": "CPU, s",
    "temperature_c": "Temperature, °C",
    "memory_mb": "Memory, MB",
    "bytes": "Traffic, MB",
}
# They say where and when a job runs, and not what it is.
_CIRCUMSTANCES = {
    "name", "seed", "publish", "stations", "wait_s", "enough_stations", "data_from", "data_until",
    "test_from",
}  # fmt: skip


class Pattern(NamedTuple):
    """`values` has one for each station and round, or for traffic each station."""

    mean: float | None
    basis: Basis
    values: list[float]


class Entry(NamedTuple):
    """One run. `curve` has the rounds done, the seconds that they took, and the loss then."""

    record: RunRecord
    label: str
    platform: str
    data: str
    patterns: dict[str, Pattern]
    working: Spread
    curve: list[tuple[int, float, float]]
    target: float = 0

    @property
    def reached(self) -> tuple[int, float] | None:
        """The rounds and seconds to the target."""
        return next(((n, seconds) for n, seconds, loss in self.curve if loss <= self.target), None)


class Group(NamedTuple):
    """Runs of one job. `rsd` is between its platforms and data sets, each a mean over its runs."""

    title: str
    entries: list[Entry]
    rsd: dict[str, float | None]


def compare(records: Sequence[RunRecord], target: float | None) -> list[Group]:
    """By default, the target is the least loss that all runs of one model and data set reach."""
    data_names: dict[tuple[str, ...], str] = {}
    entries, least = [], defaultdict[tuple[str, str], float](float)
    seeds, profiles = {record.job.seed for record in records}, list[Profile]()
    for number, record in enumerate(records, start=1):
        prints = tuple(sorted(one.fingerprint for one in record.provenance.stations.values()))
        data = data_names.setdefault(prints, f"data {len(data_names) + 1}")
        seed = f"; seed {record.job.seed}" if len(seeds) > 1 else ""
        entry = _entry(record, _platform(record, profiles), data)
        entries.append(entry._replace(label=f"{number}. {entry.label}{seed}"))
        kind = record.job.model, entry.data
        least[kind] = max(least[kind], min(loss for *_, loss in entry.curve))
    by_job = defaultdict[str, list[Entry]](list)
    for entry in entries:
        job = entry.record.job
        own = least[job.model, entry.data] if target is None else target
        by_job[job.model_dump_json(exclude=_CIRCUMSTANCES)].append(entry._replace(target=own))
    groups = list(by_job.values())
    return [
        Group(title, group, {name: _rsd(group, name) for name in PATTERNS})
        for title, group in zip(_titles(groups), groups, strict=True)
    ]


def _platform(record: RunRecord, seen: list[Profile]) -> str:
    """Profiles that share only their name are numbered."""
    name: str = record.platform
    if profile := record.profile:
        seen += [profile] * (profile not in seen)
        rank = [one for one in seen if one.name == profile.name].index(profile)
        name += f" of {profile.name}" + (f" ({rank + 1})" if rank else "")
    return name if record.mode == "federated" else f"{name}, {record.mode}"


def _entry(record: RunRecord, platform: str, data: str) -> Entry:
    data += ", simulated air" if record.simulated else ""
    curve = _curve(record)
    kept = record.summary.model_round if record.summary else None
    values: dict[str, Iterable[float | None]] = {
        "loss": [next((loss for done, _, loss in curve if done == kept), curve[-1][2])],
        "link_s": record.links_s(),
        "bytes": _traffic_mb(record),
    }
    patterns, basis = {}, record.basis
    for name in PATTERNS:
        given = values[name] if name in values else (getattr(part, name) for part in record.parts)
        known = [value for value in given if value is not None]
        patterns[name] = Pattern(fmean(known) if known else None, basis[name], known)
    return Entry(
        record=record,
        label=f"{platform}; {data}",
        platform=platform,
        data=data,
        patterns=patterns,
        working=Spread.of(record.rounds),
        curve=curve,
    )


def _curve(record: RunRecord) -> list[tuple[int, float, float]]:
    """Validation is of the model that a round began with. Without any, training loss stands in."""
    before_s = list(accumulate((report.seconds for report in record.rounds), initial=0.0))
    validated = [
        (done, before_s[done], report.validation_error)
        for done, report in enumerate(record.rounds)
        if report.validation_error is not None
    ]
    return validated or [(n, before_s[n], one.loss) for n, one in enumerate(record.rounds, start=1)]


def _traffic_mb(record: RunRecord) -> Iterable[float]:
    totals = defaultdict[str, float](float)
    for part in record.parts:
        totals[part.station] += (part.bytes_up + part.bytes_down) / 1e6
    return totals.values()


def _rsd(entries: Sequence[Entry], pattern: str) -> float | None:
    by_platform = defaultdict[tuple[str, str], list[float]](list)
    for entry in entries:
        if (mean := entry.patterns[pattern].mean) is not None:
            by_platform[entry.platform, entry.data].append(mean)
    means = list(map(fmean, by_platform.values()))
    return stdev(means) / fmean(means) if len(means) > 1 and fmean(means) else None


def _titles(groups: Sequence[Sequence[Entry]]) -> list[str]:
    """A job's name and model, and the keys in which it differs from the others."""
    jobs = [group[0].record.job for group in groups]
    keys = [
        job.model_dump(exclude=_CIRCUMSTANCES | {"model", "options"}) | job.options for job in jobs
    ]
    every = dict.fromkeys(key for own in keys for key in own)
    differing = [key for key in every if any(own.get(key) != keys[0].get(key) for own in keys)]
    return [
        ", ".join(
            [f"{job.name} ({job.model})", *(f"{key}={own[key]}" for key in differing if key in own)]
        )
        for job, own in zip(jobs, keys, strict=True)
    ]
