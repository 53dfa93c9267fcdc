import pytest

from airfed.air.quantities import Reading
from airfed.clock import HOUR_S
from airfed.store.station import readings
from airfed.store.station.series import Series
from tests.support.clock import START_HOUR
from tests.support.needs import outside_data
from tests.support.running import airfed, airfed_json, query

TWO_HOURS = "time,pm2_5\n2026-03-01T00:10Z,4\n2026-03-01T00:40Z,6\n2026-03-01T01:00Z,8\n"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "air.csv").write_text(TWO_HOURS)
    return tmp_path / "air.csv"


def hourly(path):
    return query(path, "SELECT pm2_5, readings FROM hourly")


def test_hours_are_current_on_return_and_a_second_import_changes_nothing(file, tmp_path):
    database = tmp_path / "new" / "station.db"

    first, second = (airfed_json("import", file, "--db", database) for _ in range(2))

    assert (first["added"], second["added"], second["already_there"]) == (3, 0, 3)
    assert hourly(database) == [(5, 2), (8, 1)]


def test_an_import_that_contradicts_an_earlier_one_adds_nothing(file, station):
    airfed_json("import", file, "--db", station.path)
    file.write_text(TWO_HOURS.replace(",8", ",9") + "2026-03-01T02:00Z,1\n")

    result = airfed("import", file, "--db", station.path)

    assert result.returncode == 2
    assert "pm2_5 at 2026-03-01T01:00:00Z is both 8 and 9" in result.stderr
    assert hourly(station.path) == [(5, 2), (8, 1)]


def test_hours_that_the_station_measured_stay_its_own(file, station):
    with station.write() as connection:
        readings.add(connection, Series("i2c", "boot"), [Reading(START_HOUR * HOUR_S, pm2_5=50)])

    assert airfed_json("import", file, "--db", station.path)["in_own_hours"] == 2
    assert hourly(station.path) == [(50, 1), (8, 1)]


def test_it_reports_what_it_read_converted_and_left_out(tmp_path):
    rows = "2026-03-01T00:00Z,4,68,a\n2026-03-01T01:00Z,-999,68,b\n2026-03-01T02:00Z,-3,68,c"
    (tmp_path / "air.csv").write_text(f"time,PM2.5,Temp °F,note\n{rows}")

    result = airfed("import", tmp_path / "air.csv", "--db", tmp_path / "s.db")

    assert [line.strip() for line in result.stdout.splitlines()[1:6]] == [
        "read: PM2.5 as pm2_5, Temp °F as temperature_c",
        "not read: note",
        "converted: Temp °F from F to C",
        "left out: 1 values marked -999 for missing",
        "left out: 1 impossible values",
    ]
    assert "Storing" in result.stderr


def test_four_years_of_beijing_arrive_whole(tmp_path):
    file = outside_data("data/beijing/PRSA_Data_Aotizhongxin_20130301-20170228.csv")

    airfed_json("import", file, "--db", tmp_path / "s.db")

    sql = "SELECT time, pm2_5, temperature_c, pressure_hpa FROM hourly LIMIT 1"
    assert query(tmp_path / "s.db", sql) == [("2013-02-28T16:00:00Z", 4, -0.7, 1023)]
    cells = [line.split(",")[5] for line in file.read_text().splitlines()[1:]]
    values = [float(cell) for cell in cells if cell != "NA"]
    (stored,) = query(tmp_path / "s.db", "SELECT count(pm2_5), sum(pm2_5) FROM hourly")
    assert stored == pytest.approx((len(values), sum(values)))
