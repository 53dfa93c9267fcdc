"""Each forbidden action, against Mosquitto as `airfed fleet init` sets it up."""

import ssl
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from airfed.errors import InputError
from airfed.federation.messages import End, Hello
from airfed.wire import topics
from airfed.wire.endpoint import Endpoint
from airfed.wire.link import Connected
from airfed_lab.authority import Authority
from tests.support.mosquitto import Mosquitto
from tests.support.running import airfed, wait_until

YEAR = timedelta(days=365)


@pytest.fixture(params=["endpoint", "wss"])
def way(request, broker):
    return getattr(broker, request.param)


@pytest.fixture
def authority(broker):
    return Authority.from_pem((broker.folder / "authority.pem").read_bytes())


@pytest.mark.parametrize(("name", "own"), [("a", topics.up("a")), ("operator", topics.JOBS)])
def test_a_node_can_speak_only_as_itself(connect, way, name, own):
    aggregator, node, other = connect("aggregator"), connect(name, endpoint=way), connect("b")
    operator = connect("operator")
    forbidden = {topics.up("b"), topics.JOBS, topics.EVERYONE, topics.down("b"), topics.PROGRESS}
    for topic in [*forbidden - {own}, topics.claim("b"), topics.claim("aggregator"), own]:
        node.link.send(topic, Hello())

    assert aggregator.next().topic == own
    for topic, listener in ((topics.EVERYONE, other), (topics.PROGRESS, operator)):
        aggregator.link.send(topic, End())
        assert listener.next().message == End()


@pytest.mark.parametrize(("name", "own"), [("a", topics.down("a")), ("operator", topics.PROGRESS)])
def test_a_node_cannot_hear_what_is_not_for_it(connect, way, name, own):
    aggregator, curious = connect("aggregator"), connect(name, "airfed/#", endpoint=way)
    connect("b").link.send(topics.up("b"), Hello())
    connect("operator").link.send(topics.JOBS, Hello())
    aggregator.next(), aggregator.next()
    for topic in [*{topics.down("b"), topics.PROGRESS} - {own}, own]:
        aggregator.link.send(topic, End())

    assert curious.next().topic == own


def test_a_broker_of_another_fleet_is_not_trusted(attempt, way, tmp_path):
    stranger = Mosquitto(tmp_path / "other").identity("a")

    assert (
        "its certificate was rejected" in attempt("a", endpoint=way, identity=stranger).next().cause
    )


def test_a_station_of_another_fleet_is_not_let_in(attempt, broker, way, tmp_path):
    trusting = {"authority": broker.identity("a").authority}
    stranger = Mosquitto(tmp_path / "other").identity("a").model_copy(update=trusting)

    assert "AIRFED_IDENTITY" in attempt("a", endpoint=way, identity=stranger).next().cause


def test_a_client_with_no_certificate_is_not_let_in(connect, broker, way):
    aggregator = connect("aggregator")
    trusting = ssl.create_default_context(cadata=broker.identity("a").authority)
    transport = "websockets" if way.scheme == "wss" else "tcp"
    client = Client(CallbackAPIVersion.VERSION2, transport=transport)
    client.tls_set_context(trusting)
    client.username_pw_set("a")

    with suppress(OSError):  # The refusal may come during the handshake, or just after it.
        client.connect(way.host, way.port)
        client.publish(topics.up("a"), b"hello")
        wait_until(lambda: client.loop(), timeout_s=10)

    assert not client.is_connected()
    assert aggregator.is_quiet()


@pytest.mark.parametrize("url", ["mqtt://air.example.org", "mqtt://10.0.0.1", "ws://127.0.0.1"])
def test_an_unencrypted_way_to_a_broker_is_refused(url):
    with pytest.raises(InputError, match="mqtts://"):
        Endpoint.parse(url)
    assert Endpoint.parse("mqtt://[::1]") == ("mqtt", "::1", 1883)


def test_a_revoked_station_is_barred_and_its_replacement_is_not(attempt, broker, way, monkeypatch):
    monkeypatch.setattr("airfed.wire.link._ECHO_S", 3)
    stolen = broker.identity("a")
    broker.keys.revoke("a")
    broker.restart()
    aggregator, replacement = attempt("aggregator"), attempt("a", endpoint=way)
    aggregator.await_connection(), replacement.await_connection()

    cause = attempt("a", endpoint=way, identity=stolen).next().cause
    replacement.link.send(topics.up(replacement.access.login("a")), Hello())

    assert "revoked" in cause or "AIRFED_IDENTITY is current" in cause
    assert topics.sender_of(aggregator.next().topic) == "a"


def test_a_revoked_operator_is_barred_and_the_renewed_one_works(attempt, broker, monkeypatch):
    monkeypatch.setattr("airfed.wire.link._ECHO_S", 3)
    leaked = broker.identity("operator")
    for command in ("revoke", "renew"):
        assert airfed("fleet", command, "operator", "--dir", broker.folder).returncode == 0
    broker.restart()
    aggregator, operator = attempt("aggregator"), attempt("operator")
    aggregator.await_connection(), operator.await_connection()

    assert attempt("operator", endpoint=broker.wss, identity=leaked).next() != Connected()
    operator.link.send(topics.JOBS, Hello())
    assert aggregator.next().topic == topics.JOBS


def test_renewing_the_broker_and_a_station_locks_nobody_out(connect, broker):
    old, certificate = broker.identity("a"), (broker.folder / "broker/broker.crt").read_text()
    for name in ("broker", "a"):
        assert airfed("fleet", "renew", name, "--dir", broker.folder).returncode == 0
    broker.restart()

    assert (broker.folder / "broker/broker.crt").read_text() != certificate
    assert connect("a", identity=old).link.expiry_warning() is None


@pytest.mark.parametrize(
    ("issued", "said"), [(YEAR, "is not valid yet"), (-11 * YEAR, "has expired")]
)
def test_a_clock_outside_the_brokers_certificate_is_named(attempt, broker, authority, issued, said):
    server = authority.issue("broker", (broker.endpoint.host,), datetime.now(UTC) + issued)
    (broker.folder / "broker/broker.crt").write_text(server.certificate)
    (broker.folder / "broker/broker.key").write_text(server.key)
    broker.restart()

    cause = attempt("a").next().cause

    assert f"{said} by this device's clock, which says {datetime.now(UTC).year}" in cause


def test_a_certificate_near_or_past_its_end_says_how_to_renew_it(attempt, connect, authority):
    near, past = (authority.issue("a", now=datetime.now(UTC) - n * YEAR) for n in (9.9, 10.1))

    warning, cause = connect("a", identity=near).link.expiry_warning(), attempt("a", identity=past)

    assert "the certificate of a ends on" in warning
    assert "airfed fleet renew a" in warning
    assert "the certificate of a ended on" in cause.next().cause
