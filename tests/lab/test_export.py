import csv
import io
import json
import subprocess

import pytest

from airfed.air.quantities import QUANTITIES, Air, Dating, Reading
from airfed.clock import HOUR_S
from airfed.errors import InputError
from airfed.store.exporting import VIEWS
from airfed.store.opening import open_database
from airfed.store.station import events, readings
from airfed.store.station.series import Series
from airfed_client.forecaster import Forecaster
from tests.support.clock import START_S
from tests.support.running import AIRFED, in_process, query
from tests.support.stations import add_hours

KEPT = "time, gas_ohm, pm2_5_cf1, count_0_3, pm_quality, weather_quality, clock, sample_s"


@pytest.fixture
def measured(rig, station):
    """Three hours with a warm-up, an exclusion, a wrong clock and two readings in one second."""
    rig.restart(sample_s=20)
    for hour in range(3):
        rig.air = Air(None, 8 + 30 * hour, None, -3.3 + hour, 50.125, 998.366)
        rig.run(HOUR_S)
    with station.write() as connection:
        odd = [Reading(5, pm2_5=1, dating=Dating.WRONG), Reading(START_S + 400, pm2_5=1 / 3)]
        readings.add(connection, Series("i2c", "another boot"), odd)
    times = ["--from=2026-03-01T01:10", "--to=2026-03-01T01:40"]
    in_process("sensor", "exclude", "pm", *times, "--db", station.path)
    rig.column("time")
    return station.path


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.jsonl.gz"])
def test_importing_exported_readings_gives_the_same_readings_and_hours(measured, tmp_path, name):
    in_process("export", "readings", "--db", measured, "--out", tmp_path / name)
    copy = tmp_path / "copy" / "station.db"

    first, again = (in_process("import", tmp_path / name, "--db", copy, "--json") for _ in "12")

    sql = f"SELECT {KEPT}, {', '.join(QUANTITIES)} FROM readings ORDER BY time, pm2_5"
    assert query(copy, sql) == query(measured, sql)
    assert {row[4] for row in query(copy, sql)} == {"warm-up", "good", "excluded"}
    sql = f"SELECT {', '.join(QUANTITIES)} FROM hourly"
    assert query(copy, sql) == [pytest.approx(row) for row in query(measured, sql)]
    assert [json.loads(text)["added"] for text in (first, again)] == [542, 0]


def test_importing_exported_hours_gives_the_same_hours_and_simulated_ones_stay_so(
    rig, station, tmp_path
):
    add_hours(station, {-5: 12.345, -4: 0})
    rig.restart(source="simulated")
    rig.run(600)
    rig.column("time")
    (tmp_path / "out.csv").write_text(in_process("export", "--db", station.path))

    in_process("import", tmp_path / "out.csv", "--db", tmp_path / "copy.db")

    sql = f"SELECT simulated, time, clock_confirmed, {', '.join(QUANTITIES)} FROM hourly"
    assert query(tmp_path / "copy.db", sql) == query(station.path, sql)
    assert [row[0] for row in query(station.path, sql)] == [0, 0, 1]


@pytest.mark.parametrize("together", [True, False])
def test_an_export_and_another_file_complete_each_other(station, tmp_path, together):
    add_hours(station, {0: 5, 1: 6})
    files = [tmp_path / "own.csv", tmp_path / "out.csv"]
    files[0].write_text("time,pm1\n2026-03-01T01:00Z,3")
    in_process("export", "--db", station.path, "--out", files[1])

    for some in [files] * 2 if together else [files[:1], files[1:]] * 2:
        in_process("import", *some, "--db", tmp_path / "copy.db")

    sql = "SELECT pm1_0, pm2_5, readings FROM hourly"
    assert query(tmp_path / "copy.db", sql) == [(None, 5, 1), (3, 6, 2)]


def test_an_export_of_forecasts_is_not_taken_for_measurements(station, clock, tmp_path):
    add_hours(station, {-1: 5})
    Forecaster(station, None, clock).refresh()
    in_process("export", "forecasts", "--db", station.path, "--out", tmp_path / "out.csv")

    with pytest.raises(InputError, match="forecasts or logs"):
        in_process("import", tmp_path / "out.csv", "--db", tmp_path / "copy.db")


def test_a_range_has_its_first_time_and_all_of_its_last_day(station):
    add_hours(station, {hour: hour for hour in range(60)})
    between = ["--from=2026-03-01T05:00", "--to=2026-03-01", "--timezone=Europe/Oslo"]

    lines = in_process("export", "--db", station.path, "--format=jsonl", *between).splitlines()
    whole = json.loads(in_process("export", "--db", station.path, "--json", *between))

    assert [row["pm2_5"] for row in whole["rows"]] == list(range(4, 23))
    assert list(map(json.loads, lines)) == whole["rows"]


@pytest.mark.parametrize("schema", VIEWS)
def test_every_view_can_be_exported(tmp_path, schema):
    open_database(path := tmp_path / "any.db", schema).close()

    for view in VIEWS[schema]:
        assert "time" in in_process("export", view, "--db", path).strip().split(",")
    assert {
        name for (name,) in query(path, "SELECT name FROM sqlite_master WHERE type = 'view'")
    } <= set(VIEWS[schema])


def test_text_stays_text_in_a_spreadsheet(station):
    with station.write() as connection:
        events.add(connection, START_S, "sensor", '=HYPERLINK("x"),\n-1')

    (row,) = csv.DictReader(io.StringIO(in_process("export", "events", "--db", station.path)))

    assert row["message"] == '\'=HYPERLINK("x"),\n-1'


def test_nothing_is_overwritten_and_a_mistyped_view_is_named(station):
    with pytest.raises(InputError, match="exists already"):
        in_process("export", "--db", station.path, "--out", station.path)
    with pytest.raises(InputError, match="did you mean 'readings'"):
        in_process("export", "reading", "--db", station.path)


def test_a_reader_that_leaves_early_causes_no_error(station):
    add_hours(station, dict.fromkeys(range(5000), 1))
    command = [*AIRFED, "export", "--db", station.path]

    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as export:
        assert export.stdout.readline().startswith(b"time,")
        export.stdout.close()

        assert (export.stderr.read(), export.wait()) == (b"", 0)
