import socket
import sqlite3
import threading
from contextlib import ExitStack, closing

import pytest

from airfed.clock import DAY_S, HOUR_S
from airfed.errors import InputError
from airfed.operating.alerts import Alert
from airfed.outputs.settings import WebhookSettings
from airfed.outputs.webhook import Webhook
from airfed.store.aggregator import stations
from airfed.store.aggregator.stations import Attendance
from airfed.store.opening import open_database
from airfed_aggregator import service as aggregator
from airfed_aggregator.settings import AggregatorSettings
from airfed_lab.broker import embedded_broker
from airfed_monitor.outputs import Outputs
from airfed_monitor.service import serve
from airfed_monitor.settings import MonitorSettings
from tests.support.clock import START_S, FakeClock
from tests.support.running import count, wait_until
from tests.support.stations import add_hours
from tests.support.web import Receiver

HOT = Alert("roof", "hot", "warn", "83 °C")


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def hook(receiver, clock):
    url = WebhookSettings(webhook_url=receiver.url.replace("//", "//me:p%40ss@")).webhook_url
    with Webhook(url, 180, clock) as hook:
        yield hook


def hold(hook, clock, alerts, minutes):
    for _ in range(minutes):
        hook.update(alerts)
        clock.sleep(60)


def test_an_alert_that_lasts_is_posted_once_and_so_is_its_end(hook, receiver, clock):
    hold(hook, clock, [HOT._replace(name="a blip")], 2)
    hold(hook, clock, [HOT], 4)
    wait_until(lambda: receiver.taken)
    hold(hook, clock, [], 2)
    hold(hook, clock, [HOT._replace(detail="85 °C")], 10)
    hold(hook, clock, [], 4)
    wait_until(lambda: receiver.names("ended"))

    began, ended = receiver.taken
    assert (began["begun"], began["text"]) == ([HOT._asdict()], "roof: hot: 83 °C")
    assert (ended["begun"], ended["text"]) == ([], "roof: no longer: hot")
    path, headers = receiver.asked[0]
    assert (path, headers["authorization"]) == ("/hook?key=secret", "Basic bWU6cEBzcw==")


@pytest.mark.parametrize("status", [302, 500])
def test_a_post_that_fails_is_tried_again_and_its_address_is_not_logged(
    hook, receiver, clock, caplog, status
):
    receiver.status = status
    hold(hook, clock, [HOT], 4)
    assert wait_until(lambda: hook.trouble) == f"it answered with status {status}"

    receiver.status = 200
    wait_until(lambda: hold(hook, clock, [HOT], 1) or not hook.trouble)

    assert receiver.names("begun") == ["hot"]
    assert "secret" not in caplog.text != ""


def test_a_stations_words_cannot_ping_a_chat(hook, receiver, clock):
    hold(hook, clock, [HOT._replace(detail="<!channel> @all")], 4)

    (post,) = wait_until(lambda: receiver.taken)
    assert "<" not in post["text"]
    assert "@all" not in post["text"]
    assert post["begun"][0]["detail"] == "<!channel> @all"


def test_bad_air_is_an_alert_which_does_not_end_just_because_the_hours_do(station, receiver, clock):
    settings = MonitorSettings(webhook_url=receiver.url, alert_after_seconds=0)
    with ExitStack() as stack:
        outputs = Outputs(settings, clock, stack)
        add_hours(station, {-2: 100, -1: 100})
        outputs.tell(station)
        wait_until(lambda: "bad air" in receiver.names("begun"))

        clock.sleep(30 * HOUR_S)
        outputs.tell(station)
        outputs.tell_of_no_database()
        wait_until(lambda: "database" in receiver.names("begun"))
        assert receiver.names("ended") == []

        add_hours(station, {28: 3, 29: 3})
        outputs.tell(station)
        wait_until(lambda: "bad air" in receiver.names("ended"))


def test_outputs_that_never_answer_do_not_hold_up_the_monitor(station, receiver):
    receiver.answering.clear()
    mute = socket.create_server(("127.0.0.1", 0))
    settings = MonitorSettings(
        data_dir=station.path.parent,
        commit_seconds=0.02,
        http_port=0,
        webhook_url=receiver.url,
        homeassistant_url=f"mqtt://127.0.0.1:{mute.getsockname()[1]}",
        alert_after_seconds=0,
    )
    monitor = threading.Thread(target=serve, args=(settings, stop := threading.Event()))
    monitor.start()
    try:
        wait_until(lambda: receiver.asked)
        before = count(station.path, "system")
        wait_until(lambda: count(station.path, "system") >= before + 10)
    finally:
        stop.set()
        monitor.join()
        mute.close()

    assert (len(receiver.asked), receiver.taken) == (1, [])


def test_both_outputs_are_off_unless_set(clock):
    assert Outputs(MonitorSettings.from_environment(), clock, ExitStack()).checks() == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("WEBHOOK", "file:///secret"),
        ("WEBHOOK", "https://example.org/secret and more"),
        ("HOMEASSISTANT", "mqtt://me:secret/x@example.org"),
        ("HOMEASSISTANT", "http://me:secret@example.org"),
    ],
)
def test_a_bad_address_is_refused_without_being_quoted(monkeypatch, name, text):
    monkeypatch.setenv(f"AIRFED_{name}_URL", text)

    with pytest.raises(InputError, match=f"AIRFED_{name}_URL: write it as") as refusal:
        MonitorSettings.from_environment()
    assert "secret" not in str(refusal.value)


def test_the_aggregator_posts_a_silent_station_and_a_database_that_takes_no_write(
    tmp_path, receiver
):
    class Hurried(FakeClock):
        def wait(self, event, seconds):
            self.sleep(max(seconds, 0))
            return event.wait(0.002)

    with (
        open_database(tmp_path / "aggregator.db", "aggregator") as store,
        store.write() as connection,
    ):
        stations.save(connection, [Attendance("roof", START_S, START_S)], [])
    with embedded_broker() as broker:
        settings = AggregatorSettings(
            data_dir=tmp_path, broker_url=str(broker), http_port=0, webhook_url=receiver.url
        )
        stop, clock = threading.Event(), Hurried()
        service = threading.Thread(target=aggregator.serve, args=(settings, stop, clock))
        service.start()
        try:
            wait_until(lambda: "silent" in receiver.names("begun"))
            with closing(sqlite3.connect(tmp_path / "aggregator.db")) as connection:
                connection.execute(
                    "CREATE TRIGGER full BEFORE DELETE ON stations BEGIN SELECT abs(1 << 63); END"
                )
            clock.sleep(30 * DAY_S)  # It will want to forget the station.
            wait_until(lambda: "database" in receiver.names("begun"))
        finally:
            stop.set()
            service.join()
