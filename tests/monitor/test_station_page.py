from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from airfed.air.quantities import Air
from airfed.clock import HOUR_S
from airfed.store.station import events
from airfed_client.forecaster import Forecaster
from airfed_monitor.pages import Pages
from airfed_monitor.settings import MonitorSettings
from tests.support.browser import browser_page, fits_a_phone
from tests.support.running import query
from tests.support.stations import add_hours
from tests.support.web import MARKUP, fetch, served


@pytest.fixture
def pages(station, clock):
    return Pages(MonitorSettings(data_dir=station.path.parent, station_id=MARKUP), clock)


@pytest.fixture
def address(pages):
    with served(pages.routes) as address:
        yield address


@pytest.fixture
def in_use(station, clock, rig):
    """Two days of smoke, with forecasts for the last six hours, and a reading just now."""
    add_hours(station, dict.fromkeys(range(42), 100))
    clock.sleep(42 * HOUR_S)
    for hour in range(42, 48):
        add_hours(station, {hour: 100})
        clock.sleep(HOUR_S)
        Forecaster(station, None, clock).refresh()
    rig.air = Air(None, 77, None, 20, 50, 1000)
    rig.run(60)
    with station.write() as connection:
        events.add(connection, clock.time(), "sensor", MARKUP)


@pytest.mark.usefixtures("in_use")
def test_in_a_browser_it_shows_the_air_and_says_when_that_is_old(pages, clock):
    with browser_page(expected="ERR_CONNECTION_REFUSED") as page, ExitStack() as server:
        page.clock.install()
        page.goto(server.enter_context(served(pages.routes)))

        expect(page.locator(".js-plotly-plot")).to_have_count(3)
        expect(page.locator("#now .headline")).to_have_text("182 Unhealthy")
        expect(page.locator("#now [aria-current]")).to_have_text("151+")
        expect(page.locator("#now")).to_contain_text("77 µg/m³")
        expect(page.locator("#forecast tbody tr")).to_have_count(4)
        expect(page.locator("#day .legend")).to_contain_text("80 % range")
        expect(page.locator("#record tbody tr").first).to_contain_text("1 h5")
        expect(page.locator("#health")).to_contain_text("monitor: it has never run here")
        assert page.inner_text("h1") == MARKUP
        page.click("#events summary")
        assert fits_a_phone(page)

        clock.sleep(5 * HOUR_S)
        page.clock.fast_forward(30_000)
        expect(page.locator("main .banner")).to_contain_text("the last reading is 5 h old")
        expect(page.locator("#now .headline")).to_have_text("No index")
        expect(page.locator("#forecast")).to_contain_text("There is no forecast")
        expect(page.locator("#events[open]")).to_contain_text(MARKUP)

        server.close()
        page.clock.fast_forward(30_000)
        expect(page.get_by_role("alert")).to_contain_text("No answer. This is how things stood")


def test_an_empty_station_says_so(address):
    text = fetch(address).body.decode()

    for words in ("no readings yet", "No index", "There is no forecast", "No hour has been"):
        assert words in text
    assert "data-plot" not in text
    assert fetch(f"{address}api/status").json["reading"] is None
    assert not any("pm2_5" in name for name in fetch(f"{address}metrics").metrics)


def test_a_missing_database_is_named(address, station):
    station.path.unlink()

    assert b"there is no database at" in fetch(address).body
    assert fetch(f"{address}api/status").status == 503


def test_simulated_air_is_labelled(address, rig):
    rig.restart(source="simulated")
    rig.run(60)

    assert b"Simulated:" in fetch(address).body
    assert fetch(f"{address}metrics").metrics["airfed_simulated"] == 1


@pytest.mark.usefixtures("in_use")
def test_the_api_has_what_the_views_have(address, station):
    status = fetch(f"{address}api/status").json
    hourly = fetch(f"{address}api/hourly?days=1").json["rows"]
    made = fetch(f"{address}api/forecasts").json["rows"]

    assert (status["station"], status["measuring"], status["aqi"]["value"]) == (MARKUP, True, 182)
    assert (status["reading"]["pm2_5"], len(status["forecast"]["indices"])) == (77, 4)
    sql = "SELECT time, pm2_5 FROM hourly WHERE time >= '2026-03-02'"
    assert [(row["time"], row["pm2_5"]) for row in hourly] == query(station.path, sql)
    names = ["target_time", "horizon", "pm2_5", "pm2_5_high", "measured"]
    sql = f"SELECT {', '.join(names)} FROM forecasts WHERE measured ORDER BY 1, 2"
    assert [tuple(map(row.get, names)) for row in made] == query(station.path, sql) != []
    for days in ("0", "367", "-1", "x", "9" * 5000):
        refused = fetch(f"{address}api/hourly?days={days}")
        assert (refused.status, "1 to 366" in refused.json["error"]) == (400, True)


@pytest.mark.usefixtures("in_use")
def test_metrics_drop_a_reading_that_is_no_longer_fresh(address, clock):
    fresh = fetch(f"{address}metrics").metrics
    clock.sleep(600)
    stale = fetch(f"{address}metrics").metrics

    assert fresh["airfed_pm2_5_micrograms_per_cubic_meter"] == 77
    assert fresh["airfed_aqi us"] == 182
    assert fresh["airfed_forecast_pm2_5_micrograms_per_cubic_meter 1"] == pytest.approx(100, abs=9)
    assert "airfed_pm2_5_micrograms_per_cubic_meter" not in stale
    assert stale["airfed_reading_age_seconds"] > 600
    assert [m["airfed_check_level service acquisition"] for m in (fresh, stale)] == [0, 2]


def test_a_reading_ahead_of_a_clock_that_is_behind_is_not_fresh(address, rig, clock):
    rig.run(60)
    clock.reboot(showing_s=clock.time() - 5 * HOUR_S)

    assert fetch(f"{address}api/status").json["measuring"] is False


def test_the_download_has_rows_that_are_only_in_the_wal_and_leaves_nothing(address, rig, tmp_path):
    rig.run(600)
    before = set(tmp_path.iterdir())

    copy = fetch(f"{address}station.db").body

    assert set(tmp_path.iterdir()) == before
    (tmp_path / "copy.db").write_bytes(copy)
    assert query(tmp_path / "copy.db", "SELECT count(*) FROM readings") == [(60,)]
