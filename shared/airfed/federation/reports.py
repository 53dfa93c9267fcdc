"""What a run leaves behind: a report of each round, and a summary of the whole."""

from collections.abc import Callable, Sequence
from statistics import fmean, median, stdev
from typing import NamedTuple

from pydantic import Field

from airfed.federation.job import Job
from airfed.federation.record import Record
from airfed.federation.score import Score, Sum, pool
from airfed.federation.tensors import Tensors, sha256

Metrics = dict[str, int | float | list[float]]


class Effort(NamedTuple):
    """The size of a piece of work, in terms that hold on any processor."""

    calls: Sum = 0
    activations: Sum = 0
    multiplies: Sum = 0


class Usage(Record):
    """What a round took of a station. `start_s` is its worker's, and None is "not measured"."""

    effort: Effort = Effort()
    start_s: Sum | None = None
    cpu_s: Sum | None = None
    memory_mb: Sum | None = None
    temperature_c: float | None = Field(default=None, ge=-1000, le=1000)


class Contribution(Record):
    """One station's part in one round. `problem` says why it did not count, if it did not."""

    station: str
    problem: str | None = None
    samples: int
    staleness: int = 0
    loss: float | None = None
    validation: Score = Score()
    compute_s: float | None = None
    working_s: float | None = None
    bytes_up: int
    bytes_down: int
    usage: Usage = Usage()


class Part(Record):
    """A contribution as a row of a table."""

    round: int
    station: str
    problem: str | None
    samples: int
    staleness: int
    loss: float | None
    validation_error: float | None
    reference_error: float | None
    compute_s: float | None
    working_s: float | None
    bytes_up: int
    bytes_down: int
    start_s: float | None
    cpu_s: float | None
    memory_mb: float | None
    temperature_c: float | None
    calls: float
    activations: float
    multiplies: float

    @property
    def effort(self) -> Effort:
        return Effort(self.calls, self.activations, self.multiplies)

    @classmethod
    def of(cls, number: int, part: Contribution) -> Part:
        return cls(
            round=number,
            validation_error=part.validation.error,
            reference_error=part.validation.reference_error,
            **part.model_dump(exclude={"validation", "usage"}),
            **part.usage.model_dump(exclude={"effort"}),
            **part.usage.effort._asdict(),
        )


class Refused(NamedTuple):
    """Something that a station sent, and that was not used."""

    station: str
    run: str
    round: int
    reason: str


class RoundReport(Record):
    """One round. Validation is of the model it began with; the hash is of the one it made."""

    round: int
    seconds: float
    stations: int
    loss: float
    validation_error: float | None
    reference_error: float | None
    working_mean_s: float
    working_rsd: float | None
    model_sha256: str

    @classmethod
    def of(
        cls, number: int, seconds: float, model_sha256: str, parts: Sequence[Contribution]
    ) -> RoundReport:
        counted = [part for part in parts if part.problem is None]
        working = [part.working_s or 0 for part in counted]
        validation = pool(part.validation for part in counted if not part.staleness)
        has_spread = len(working) > 1 and any(working)
        return cls(
            round=number,
            seconds=seconds,
            stations=len(counted),
            loss=fmean([part.loss or 0 for part in counted], [part.samples for part in counted]),
            validation_error=validation.error,
            reference_error=validation.reference_error,
            working_mean_s=fmean(working),
            working_rsd=stdev(working) / fmean(working) if has_spread else None,
            model_sha256=model_sha256,
        )


class Traffic(Record):
    """Bytes of whole messages, without MQTT's, TLS's or TCP's framing."""

    up: int
    down: int


class Result(Record):
    """How a successful run ended."""

    model: Tensors
    model_round: int
    tests: dict[str, Score]
    untested: list[str]
    traffic: dict[str, Traffic]
    declined: dict[str, str]


class Spread(Record):
    """The mean over stations and rounds, and the mean over rounds of sample sd / mean."""

    mean: float
    rsd: float | None

    @classmethod
    def of(cls, rounds: Sequence[RoundReport]) -> Spread:
        spreads = [report.working_rsd for report in rounds if report.working_rsd is not None]
        mean = fmean([r.working_mean_s for r in rounds], [r.stations for r in rounds])
        return cls(mean=mean, rsd=fmean(spreads) if spreads else None)


class Summary(Record):
    """A run in figures. This is what `--json` prints."""

    run: str
    job: str
    model: str
    rounds: int
    stations: int
    model_sha256: str
    model_round: int
    training_seconds: float
    round_seconds_median: float
    bytes_per_station: Traffic
    working_seconds: Spread
    loss_by_round: list[float]
    validation_by_round: list[float | None]
    test: Metrics | None
    test_by_station: dict[str, Metrics]
    untested: list[str]
    declined: dict[str, str]


def summarise(
    run: str,
    job: Job,
    result: Result,
    rounds: Sequence[RoundReport],
    metrics: Callable[[Score], Metrics],
) -> Summary:
    """Sum up a run. `metrics` is the task's way of turning a score into named figures."""
    tests = {station: score for station, score in sorted(result.tests.items()) if score.count}
    return Summary(
        run=run,
        job=job.name,
        model=job.model,
        rounds=len(rounds),
        stations=len(result.traffic),
        model_sha256=sha256(result.model),
        model_round=result.model_round,
        training_seconds=sum(report.seconds for report in rounds),
        round_seconds_median=median(report.seconds for report in rounds),
        bytes_per_station=Traffic(
            up=round(fmean(traffic.up for traffic in result.traffic.values())),
            down=round(fmean(traffic.down for traffic in result.traffic.values())),
        ),
        working_seconds=Spread.of(rounds),
        loss_by_round=[report.loss for report in rounds],
        validation_by_round=[report.validation_error for report in rounds],
        test=metrics(pool(tests.values())) if tests else None,
        test_by_station={station: metrics(score) for station, score in tests.items()},
        untested=result.untested,
        declined=result.declined,
    )
