import math
from itertools import islice
from statistics import fmean

import pytest

from airfed.jobs import load_job
from airfed_lab.fleet_job import dealt_out, job_for
from airfed_lab.freezing import freeze, shelved
from airfed_lab.modes import simulate_frozen
from airfed_lab.profiles import Profile
from airfed_lab.records import CutShortError
from airfed_lab.simulator.engine import Setting
from airfed_lab.simulator.wire import Wire
from tests.support.stations import simulated_past

FLEET = dealt_out([simulated_past("a", 200), simulated_past("b", 260)], 4)
JOB = job_for(load_job("default", ["rounds=6", "patience=0", "guarded_test=false"]), FLEET)
SLOW = {"base_s": 10, "spread_s": 0.3}


@pytest.fixture(scope="module")
def under():
    data = freeze(JOB, FLEET)

    def under(changes=(), **profile):
        setting = Setting(Profile.model_validate(profile))
        return simulate_frozen(JOB.changed(**dict(changes)), data, setting=setting).record

    return under


def test_a_round_takes_the_slowest_stations_download_work_and_upload(under):
    link = {"bytes_per_s": 1000, "delay_s": 2}
    record = under(device={"base_s": 10}, link=link, stations=[{}, {"compute": 3}])

    slow = [part for part in record.parts if part.round == 2][1]
    by_hand_s = 30 + (slow.bytes_down + slow.bytes_up) / 1000 + 2 * 2
    assert slow.working_s == pytest.approx(by_hand_s)
    assert record.rounds[1].seconds == pytest.approx(by_hand_s, abs=0.1)
    assert (record.basis["link_s"], record.basis["temperature_c"]) == ("modelled", "not measured")


def test_a_workers_start_delays_the_first_round_alone_and_is_no_link_time(under):
    record = under(device={"base_s": 10, "start_s": 5}, link={"delay_s": 1})

    assert [report.seconds for report in record.rounds[:3]] == [17, 12, 12]
    assert set(record.links_s()) == {2}


def test_work_that_took_longer_than_the_profile_says_is_counted(under):
    record = under(device=SLOW)
    parts = [p.model_copy(update={"compute_s": 99}) if p.round < 4 else p for p in record.parts]

    assert record.share_behind() == 0
    assert record.model_copy(update={"parts": parts}).share_behind() == 0.5


def test_with_no_profile_no_link_time_is_made_up(under):
    record = under()

    assert (record.basis["link_s"], set(record.links_s())) == ("not measured", {None})


def test_cores_change_neither_the_model_nor_the_times(under):
    conditions = {"device": SLOW, "link": {"bytes_per_s": 2000, "spread": 0.5}}
    here = under({"close_after": 2}, **conditions)

    with shelved(JOB, FLEET) as data:
        setting = Setting(Profile.model_validate(conditions), cores=2)
        shared = simulate_frozen(JOB.changed(close_after=2), data, setting=setting).record

    assert shared.rounds == here.rounds
    assert any(part.staleness for part in here.parts if not part.problem)


def test_short_outages_cost_time_and_change_no_bit(under):
    calm, rough = under(device=SLOW), under(device=SLOW, link={"up_s": 15, "outage_s": 5})

    assert rough.summary.model_sha256 == calm.summary.model_sha256
    assert rough.summary.training_seconds > 1.2 * calm.summary.training_seconds


def test_stations_that_drop_out_are_missed_once_and_the_rest_go_on(under):
    record = under({"rounds": 20}, device=SLOW, link={"lifetime_s": 300})

    missed = [part.station for part in record.parts if part.problem]
    assert 0 < len(missed) == len(set(missed)) == 4 - record.rounds[-1].stations


def test_a_run_that_loses_every_station_keeps_the_rounds_that_it_finished(under):
    with pytest.raises(CutShortError, match="no station sent an update") as failure:
        under({"rounds": 100}, device=SLOW, link={"lifetime_s": 20})

    assert failure.value.record.summary is None
    assert 0 < len(failure.value.record.rounds) < 100


def test_work_longer_than_the_silence_limit_is_waited_for(under):
    record = under(device={"base_s": 1}, stations=[{}, {"compute": 500}])

    assert {(report.stations, round(report.seconds)) for report in record.rounds} == {(4, 500)}


def test_outages_have_the_profiles_means_and_a_transfer_resumes_after_them():
    profile = Profile(link={"bytes_per_s": 1000, "up_s": 300, "outage_s": 100})
    outages = list(islice(profile.outages_of(0, seed=0), 2000))

    assert fmean(end - start for start, end in outages) == pytest.approx(100, rel=0.1)
    assert outages[-1][1] / 2000 == pytest.approx(400, rel=0.1)
    # Reconnecting takes a while longer than the outage.
    assert 4 / 3 < Wire(profile, 0, 0).arrival_s("up", 10**8, 1, 0) / 1e5 < 1.6
    assert list(Profile().outages_of(0, 0)) == [(math.inf, math.inf)]


def test_max_samples_gives_stations_equal_counts_and_another_fingerprint(under):
    job = JOB.changed(max_samples=50)

    capped = simulate_frozen(job, freeze(job, FLEET)).record.provenance.stations

    whole = under().provenance.stations
    assert {one.samples for one in capped.values()} == {50}
    assert whole["1-a"].fingerprint == whole["3-a"].fingerprint != whole["2-b"].fingerprint
    assert whole["1-a"].fingerprint != capped["1-a"].fingerprint
