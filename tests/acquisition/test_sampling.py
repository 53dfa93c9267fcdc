import pytest

from airfed.air.quantities import Flag, Reading
from airfed.air.simulated import SimulatedAir
from airfed.clock import HOUR_S, WEEK_S
from airfed.errors import InputError
from airfed.forecasting.preprocess import preprocess
from airfed.store.lock import write_lock
from airfed.store.station.readings import Series
from airfed_acquisition.bus import open_i2c
from airfed_acquisition.fake.replay import ReplayedAir
from airfed_acquisition.fake.sensors import backfill, fake_bus
from airfed_acquisition.recorder import Recorder
from airfed_acquisition.sampler import Sampler
from tests.support.clock import START_HOUR
from tests.support.running import query
from tests.support.stations import add_hours

AIR = SimulatedAir("site")


def test_simulated_air_arrives_through_the_real_drivers(clock):
    reading = Sampler(lambda: fake_bus(AIR, clock), clock).sample()

    air = AIR.at(clock.time())
    assert reading.pm2_5 == round(AIR.at(reading.clock_s).pm2_5)
    assert reading.temperature_c == pytest.approx(air.temperature_c, abs=0.02)
    assert reading.pressure_hpa == pytest.approx(air.pressure_hpa, abs=0.1)


@pytest.mark.parametrize(
    ("address", "message", "lost", "kept"),
    [
        (0x12, "PMSA003I: no answer at I2C address 0x12", "pm2_5", "temperature_c"),
        (0x76, "BME680: no answer at I2C address 0x76 or 0x77", "temperature_c", "pm2_5"),
    ],
    ids=["PMSA003I", "BME680"],
)
def test_an_absent_sensor_is_named_once_and_picked_up_later(
    clock, caplog, address, message, lost, kept
):
    bus = fake_bus(AIR, clock)
    chip = bus.chips.pop(address)
    sampler = Sampler(lambda: bus, clock)

    for _ in range(3):
        reading = sampler.sample()
        assert getattr(reading, lost) is None
        assert getattr(reading, kept) is not None
    assert caplog.text.count(message) == 1

    bus.chips[address] = chip
    assert getattr(sampler.sample(), lost) is not None


def test_without_a_bus_nothing_is_made_up(clock, caplog):
    assert Sampler(lambda: open_i2c(9999), clock).sample() is None
    assert "there is no I2C bus at /dev/i2c-9999" in caplog.text


def test_particulates_are_flagged_for_their_first_30_seconds(clock):
    sampler = Sampler(lambda: fake_bus(AIR, clock), clock)
    flags = []
    for _ in range(4):
        flags.append(sampler.sample().flags)
        clock.sleep(10)

    assert flags == [Flag.PM_WARM_UP] * 3 + [0]


def test_readings_outlast_a_locked_database(station):
    recorder = Recorder(station, Series("i2c", "boot"))
    recorder.add(Reading(100, pm2_5=1))
    with write_lock(station.path, 1):
        recorder.commit(timeout_s=0.01)
    recorder.add(Reading(100, pm2_5=2))
    recorder.commit(timeout_s=0.01)
    recorder.commit(timeout_s=0.01)

    assert query(station.path, "SELECT sequence, pm2_5 FROM reading") == [(1, 1), (2, 2)]


def test_a_replay_repeats_whole_weeks_and_holds_through_gaps(station):
    add_hours(station, {hour: hour for hour in range(200) if hour != 100})
    air = ReplayedAir(station.path)

    def pm2_5(hour, weeks_later):
        return air.at((START_HOUR + hour) * HOUR_S + weeks_later * WEEK_S).pm2_5

    assert [pm2_5(50, 0), pm2_5(50, 30), pm2_5(199, 1), pm2_5(100, 2)] == [50, 50, 199, 99]


def test_a_replay_of_something_else_says_how_to_make_one(tmp_path):
    (tmp_path / "air.csv").write_text("time,pm2_5\n" * 20)

    with pytest.raises(InputError, match="airfed import"):
        ReplayedAir(tmp_path / "air.csv")


def test_backfill_leaves_measured_hours_alone_and_labels_its_own(station):
    add_hours(station, {1: 5})
    for _ in range(2):
        backfill(station, AIR, "simulated", range(START_HOUR, START_HOUR + 3))
    preprocess(station, START_HOUR + 3)

    assert query(station.path, "SELECT readings, simulated FROM hourly") == [(1, 1), (1, 0), (1, 1)]
