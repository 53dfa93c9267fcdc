import pytest

from airfed.federation.reports import Contribution, RoundReport
from airfed.federation.score import Score


def part(samples, loss, working_s, **more):
    return Contribution(
        station="s",
        samples=samples,
        loss=loss,
        working_s=working_s,
        bytes_up=0,
        bytes_down=0,
        **more,
    )


def test_a_round_is_summed_up_from_the_updates_that_counted():
    parts = [
        part(10, 1.0, 2.0, validation=Score(count=1, error_sum=4, reference_sum=6)),
        part(30, 3.0, 4.0, validation=Score(count=3, error_sum=4, reference_sum=10)),
        part(99, None, 9.0, problem="refused"),
    ]

    report = RoundReport.of(1, 9.0, "hash", parts)

    assert (report.stations, report.loss, report.working_mean_s) == (2, 2.5, 3.0)
    assert (report.validation_error, report.reference_error) == (2.0, 4.0)
    assert report.working_rsd == pytest.approx(2**0.5 / 3)
