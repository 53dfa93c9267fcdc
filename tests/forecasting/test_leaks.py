import pandas as pd
import pytest

from airfed.clock import HOUR_S, utc_text
from airfed.jobs import load_job
from airfed_lab.freezing import freeze
from airfed_lab.modes import simulate
from airfed_lab.predictions import write_predictions
from tests.support.clock import START_HOUR
from tests.support.stations import simulated_past

HOURS, TEST_HOURS = 500, 100


def fleet(spoil_from=HOURS):
    """Every quantity is changed from some hour on, and some hours go missing."""
    pasts = [simulated_past(name, HOURS) for name in "ab"]
    for past in pasts:
        past.readings.iloc[spoil_from:] *= [3, 3, 3, 0.5, 0.5, 0.9]
        past.readings.iloc[spoil_from + 5 :: 9, 1] = None
    return pasts


def job_named(name):
    test_from = utc_text((START_HOUR - TEST_HOURS) * HOUR_S)
    return load_job(name, ["rounds=3", "stations=a,b", f"test_from={test_from}"])


@pytest.mark.parametrize(
    ("name", "mode"),
    [("baseline-1", "federated"), *(("default", m) for m in ("federated", "central", "alone"))],
)
def test_changing_the_test_period_changes_no_weight(name, mode):
    plain, changed = (
        simulate(job_named(name), pasts, mode).summary
        for pasts in (fleet(), fleet(HOURS - TEST_HOURS))
    )

    assert plain.model_round > 0
    assert plain.model_sha256 == changed.model_sha256
    assert plain.validation_by_round == changed.validation_by_round
    assert plain.test != changed.test


@pytest.mark.parametrize("name", ["default", "baseline-1"])
def test_changing_later_hours_changes_no_earlier_forecast(tmp_path, name):
    job, tables = job_named(name), []
    for pasts in (fleet(), fleet(HOURS - 50)):
        write_predictions(
            tmp_path / "test.csv", job, freeze(job, pasts), simulate(job, pasts).models
        )
        tables.append(pd.read_csv(tmp_path / "test.csv", index_col=["time", "station", "horizon"]))
    plain, changed = tables[0].align(tables[1], join="inner")

    is_same = (plain == changed)["pm2_5"].groupby("time").all()

    first_changed = utc_text((START_HOUR - 50) * HOUR_S)
    assert list(is_same) == [time < first_changed for time in is_same.index]
    assert is_same.sum() == 51
