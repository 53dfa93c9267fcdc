from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from airfed.clock import DAY_S, utc_text
from airfed.federation.job import Job
from airfed.federation.messages import Condition, Trouble
from airfed.wire import topics
from airfed.wire.link import Disconnected, Received, Rejected
from airfed_aggregator.pages import Pages
from tests.support.browser import browser_page, fits_a_phone
from tests.support.clock import START_S
from tests.support.web import MARKUP, fetch, served


@pytest.fixture
def address(fleet, clock):
    with served(Pages(lambda: fleet.aggregator, clock).routes) as address:
        yield address


def tell(fleet, station, *troubles, version="1.0"):
    listed = [Trouble(name=name, state="fail", detail=detail) for name, detail in troubles]
    condition = Condition(version=version, troubles=listed)
    fleet.aggregator.handle(Received(topics.up(station), condition))


def train(fleet, rounds):
    names = list(fleet.stations)
    fleet.submit("r", Job(name=MARKUP, rounds=rounds, stations=names, compression="none"))
    fleet.run()


def states(address):
    return {one["station"]: one["state"] for one in fetch(f"{address}api/fleet").json["stations"]}


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_in_a_browser_it_shows_the_run_and_who_is_in_trouble(fleet, address):
    fleet.add("roof", MARKUP, "yard")
    train(fleet, 5)
    del fleet.stations["yard"]
    tell(fleet, MARKUP, (MARKUP, MARKUP), version=MARKUP)
    for number in range(1000):
        tell(fleet, f"n{number:03}")
    fleet.clock.sleep(60)
    for number in range(1000):
        tell(fleet, f"n{number:03}", *[("hot", "the CPU is at 83 °C")] * (number == 700))
    fleet.wait(60)

    with browser_page() as page:
        page.goto(address)
        expect(page.locator(".headline")).to_have_text("1,002 of 1,003 stations online")
        expect(page.locator("#run")).to_contain_text(f"Job {MARKUP}: finished")
        expect(page.locator("#run .legend").first).to_contain_text("persistence")
        rows = page.locator("#stations tbody tr")
        expect(rows).to_have_count(50)
        assert rows.locator("th").all_inner_texts()[:4] == [MARKUP, "n700", "yard", "n000"]
        expect(rows.nth(2)).to_contain_text("silent")
        expect(rows.nth(2)).to_contain_text("5 of 5")
        expect(rows.nth(2)).to_contain_text("33.3 %")
        assert fits_a_phone(page)

        page.get_by_role("link", name="Next").click()
        expect(page.locator("#stations")).to_contain_text("Page 2 of 21")
        page.get_by_text("hot: 1").click()
        expect(rows).to_have_count(1)
        page.fill("[name=find]", "ONERROR")
        page.keyboard.press("Enter")
        page.get_by_role("link", name=MARKUP, exact=True).click()
        expect(page.locator("h1")).to_have_text(MARKUP)
        expect(page.locator(".js-plotly-plot")).to_have_count(3)
        expect(page.get_by_text("counted")).to_have_count(5)


def test_a_fleet_with_nothing_yet_says_so(address):
    assert b"No station has been heard from yet" in fetch(address).body
    assert b"No run yet" in fetch(address).body
    assert fetch(f"{address}?run=nope").status == 400
    assert b"&lt;img" in fetch(f"{address}station?{urlencode({'name': MARKUP})}").body


def test_the_api_and_the_metrics_have_the_run_and_each_stations_part(fleet, address):
    fleet.add("roof", 'a "b"')
    tell(fleet, "roof", ("disk nearly full", "90 MB free"))
    train(fleet, 25)

    shown, metrics = fetch(f"{address}api/fleet").json, fetch(f"{address}metrics").metrics

    roof = shown["stations"][0]
    assert (roof["version"], roof["online_since"]) == ("1.0", utc_text(START_S))
    (sent,) = fleet.rows(
        "SELECT avg(bytes_up) FROM contributions WHERE station = 'roof' AND round > 5"
    )
    part = roof["recent_rounds"]
    assert (part["counted"], part["weight"], part["bytes_up"]) == (20, 0.5, float(sent[0]))
    assert [one["validation_error"] for one in shown["run"]["by_round"][:2]] == [1, 0.5]
    assert metrics['airfed_station_up a "b"'] == 1
    assert metrics["airfed_station_alert disk nearly full roof"] == 1
    assert (metrics["airfed_run_rounds"], metrics["airfed_round_persistence_error"]) == (25, 10)


def test_a_station_falls_silent_stays_so_through_a_restart_and_is_at_last_forgotten(fleet, address):
    fleet.add("roof", "yard")
    fleet.run()
    del fleet.stations["yard"]
    fleet.wait(99)
    assert states(address) == {"roof": "online", "yard": "online"}

    fleet.wait(2)
    fleet.restart()
    fleet.wait(1)
    assert states(address) == {"roof": "online", "yard": "silent"}
    assert fleet.rows("SELECT online_since FROM stations ORDER BY station") == [
        (utc_text(START_S),),
        (None,),
    ]

    fleet.wait(30 * DAY_S)
    assert (states(address), fleet.rows("SELECT station FROM stations")) == (
        {"roof": "online"},
        [("roof",)],
    )


def test_no_station_is_blamed_while_the_aggregator_cannot_hear(fleet, address):
    fleet.add("roof")
    fleet.stations.clear()

    fleet.aggregator.handle(Disconnected("connection refused"))
    fleet.wait(1000)

    assert states(address) == {"roof": "unknown"}
    assert [alert.name for alert in fleet.aggregator.presence.alerts()] == ["broker"]
    assert b"connection refused" in fetch(address).body
    assert "airfed_station_up roof" not in fetch(f"{address}metrics").metrics


def test_a_station_on_another_protocol_shows_until_it_is_understood(fleet):
    fleet.aggregator.handle(Rejected(topics.up("roof"), "it speaks version 1"))
    (alert,) = fleet.aggregator.presence.alerts()
    tell(fleet, "roof")

    assert (alert.name, alert.detail) == ("not understood", "it speaks version 1")
    assert fleet.aggregator.presence.alerts() == []
