import numpy as np
import pytest
import torch

from airfed.errors import InputError
from airfed.federation.reports import Effort
from airfed.jobs import load_job
from airfed.learning.cost import Cost
from airfed.learning.network import Network
from airfed_lab.fleet_job import job_for
from airfed_lab.modes import simulate
from airfed_lab.profiles import Profile, load_profile, timings
from airfed_lab.profiles.fitting import fit
from airfed_lab.profiles.prediction import Working, predicted
from airfed_lab.profiles.writing import write_profile
from airfed_lab.simulator.engine import Setting
from tests.support.needs import outside_data
from tests.support.stations import simulated_past

HEADER = "model,round,work_min_s,work_mid_s,work_max_s,compute_min_s,compute_mid_s,compute_max_s\n"


def trace(name):
    return list(timings.of_trace(outside_data(f"data/pi-traces/{name}.csv"), days=30))


def test_a_networks_cost_is_counted_from_its_layers():
    convolution = torch.nn.Sequential(torch.nn.Conv2d(1, 2, 3, bias=False), torch.nn.ReLU())

    # 24 steps of 2 layers of 64 units, whose 51,712 weights each step uses; then a head of 260.
    assert Network(load_job("baseline-2")).cost == (49, 24 * 2 * 64 + 4, 24 * 51_712 + 260)
    # Its layers lend their weights to a function, and are never called.
    assert (dense := Network(load_job("default"))).cost == (
        3,
        48 + 48 + 4,
        sum(array.size for array in dense.weights().values()),
    )
    assert Cost.of(convolution, torch.zeros(1, 5, 5).numpy()) == (1, 18, 18 * 9)


def test_fitted_on_five_models_a_profile_predicts_the_fields_sixth():
    *five, sixth = trace("field")

    mean_s, rsd = predicted(fit("five", five), sixth)

    assert (mean_s, rsd) == (pytest.approx(11.8, rel=0.15), pytest.approx(0.168, abs=0.06))


@pytest.mark.parametrize("name", ["field", "testbed"])
def test_a_built_in_profile_reproduces_its_trace(name):
    for one in trace(name):
        ours, theirs = predicted(load_profile(f"pi4-{name}"), one), Working.of(one.working_s)

        assert ours.mean_s == pytest.approx(theirs.mean_s, rel=0.05)
        assert ours.rsd == pytest.approx(theirs.rsd, abs=0.03)


def test_a_profile_fitted_to_one_run_finds_its_slow_station_and_carries_over(tmp_path):
    field = load_profile("pi4-field")
    truth = Profile(
        device=field.device.slowed(2).model_copy(update={"start_s": 7}),
        link={"bytes_per_s": 50_000},
        stations=[{"compute": 0.5}, {"compute": 1.5}],
    )

    def under(profile, hours, *changes):
        fleet = [simulated_past(name, hours) for name in "ab"]
        job = job_for(load_job("baseline-1", ["rounds=20", *changes]), fleet)
        return simulate(job, fleet, setting=Setting(profile)).record

    write_profile(tmp_path / "own.toml", fit("own", [timings.of_record(under(truth, 150))]))
    fitted = load_profile(str(tmp_path / "own.toml"))

    assert [one.compute for one in fitted.stations] == pytest.approx([0.5, 1.5], rel=0.1)
    assert fitted.device.start_s == 7
    assert fitted.link.bytes_per_s == pytest.approx(50_000, rel=0.01)
    real, guessed = (under(p, 300, "model=direct-2x32").summary for p in (truth, fitted))
    assert guessed.working_seconds.mean == pytest.approx(real.working_seconds.mean, rel=0.1)


def test_runs_of_different_stations_give_none_a_slowness():
    def timed(stations):
        times_s = np.tile([1.0, 2, 6][: len(stations)], (5, 1))
        efforts = [Effort(1, 1, 1)] * len(stations)
        return timings.Timings("job", "model", list(stations), efforts, 9, 9, times_s + 1, times_s)

    assert len(fit("own", [timed("abc")]).stations) == 3
    assert fit("own", [timed("abc"), timed("bc")]).stations == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[link]\nrate = 5", "link.rate: there is no such key"),
        ("[link]\nup_s = 5", "give both up_s and outage_s"),
        ("[device]\nbase_s = -1", "device.base_s: Input should be greater than or equal to 0"),
        ("[link]\ndelay_s = nan", "link.delay_s: Input should be a finite number"),
        ("[device]\nstart_s = 5", "own.toml: .device. needs base_s"),
        ("[[stations]]\ncompute = 5", "needs a .device."),
        ("[link", "is not valid TOML"),
    ],
)
def test_a_bad_profile_is_refused_with_the_key(tmp_path, text, message):
    (tmp_path / "own.toml").write_text(text)

    with pytest.raises(InputError, match=message):
        load_profile(str(tmp_path / "own.toml"))


def test_a_trace_from_a_european_spreadsheet_reads_as_the_clean_one(tmp_path):
    clean = HEADER + "1,1,1.5,2,3,1,1.25,2\n1,2,1.5,2,4,1,1.5,2\n1,3,0.001,2,4,0.001,1.5,2\n"
    saved = "\ufeff" + clean.upper().replace(",", ";").replace(".", ",") + ";;;;;;;\n"
    read = []
    for text in (clean, saved):
        (tmp_path / "trace.csv").write_text(text, newline="\r\n")
        read += (one.working_s.tolist() for one in timings.of_trace(tmp_path / "trace.csv", 30))

    assert read == [[[1.5, 2, 3], [1.5, 2, 4]]] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,pm2_5\n1,2", "lacks model, work_min_s"),
        (HEADER + "1,1,1,fast,1,1,1,1", "row 1: work_mid_s is not a number"),
        (HEADER + "7,1,1,1,1,1,1,1", "there is no job baseline-7"),
        (HEADER + "1,1,1,1,1,2,2,2\n" * 2, "computes for longer than it works"),
        (HEADER, "has no rows"),
    ],
)
def test_a_bad_trace_is_refused_with_the_place(tmp_path, text, message):
    (tmp_path / "trace.csv").write_text(text)

    with pytest.raises(InputError, match=message):
        list(timings.of_trace(tmp_path / "trace.csv", 30))
