import pytest

from airfed.errors import InputError
from airfed.wire.identity import Identity
from airfed_lab.fleet_folder import FleetFolder
from tests.support.running import airfed, airfed_json


def test_enroll_prints_variables_ready_to_paste(tmp_path):
    assert airfed("fleet", "init", "--host", "air.example.org", "--dir", tmp_path).returncode == 0

    lines = airfed("fleet", "enroll", "roof", "--dir", tmp_path).stdout.splitlines()

    url, identity = (line.split("=", 1)[1] for line in lines)
    assert url == "mqtts://air.example.org:8883"
    assert Identity.from_text(identity).name == "roof"
    assert "PRIVATE" not in repr(Identity.from_text(identity))


def test_keys_are_private_and_never_replaced(tmp_path):
    FleetFolder.create(tmp_path / "fleet", "localhost", 8883)

    assert not any(path.stat().st_mode & 0o077 for path in tmp_path.rglob("*"))
    with pytest.raises(InputError, match="would lock out every station"):
        FleetFolder.create(tmp_path / "fleet", "localhost", 8883)


@pytest.mark.parametrize("name", ["aggregator", "operator", "a/b", "+", "..", "", "x" * 65])
def test_a_name_that_could_pass_for_another_is_refused(tmp_path, name):
    fleet = FleetFolder.create(tmp_path, "localhost", 8883)

    with pytest.raises(InputError, match="cannot name a station"):
        fleet.enroll(name)


@pytest.mark.parametrize(
    "host", ["mqtts://air.example.org", "air.example.org:8883", "", "10.0.0.300", "a,b"]
)
def test_a_host_must_be_just_a_host(tmp_path, host):
    with pytest.raises(InputError, match="just a name or an address"):
        FleetFolder.create(tmp_path, host, 8883)


def test_a_replacement_pi_keeps_the_name_and_bars_the_earlier_one(tmp_path):
    earlier = FleetFolder.create(tmp_path, "air.example.org", 8883).enroll("roof")

    later = airfed_json("fleet", "enroll", "roof", "--replace", "--wss", "--dir", tmp_path)

    old, new = (Identity.from_text(one["AIRFED_IDENTITY"]) for one in (earlier, later))
    rules = (tmp_path / "broker/access.list").read_text()
    assert (new.name, later["AIRFED_BROKER_URL"]) == ("roof", "wss://air.example.org:443")
    assert f"user {old.login}\ntopic deny #" in rules
    assert f"user {new.login}\n" not in rules


@pytest.mark.parametrize("command", ["renew", "revoke"])
def test_a_mistyped_name_is_not_taken_for_a_new_station(tmp_path, command):
    FleetFolder.create(tmp_path, "localhost", 8883).enroll("roof")

    result = airfed("fleet", command, "rooff", "--dir", tmp_path)

    assert result.returncode == 2
    assert "'rooff' is not enrolled; did you mean 'roof'" in result.stderr


def test_renewing_leaves_a_stations_address_alone_and_a_revoked_name_can_be_replaced(tmp_path):
    FleetFolder.create(tmp_path, "localhost", 8883).enroll("roof", wss=True)

    assert list(airfed_json("fleet", "renew", "roof", "--dir", tmp_path)) == ["AIRFED_IDENTITY"]
    FleetFolder(tmp_path).revoke("roof")
    assert "AIRFED_IDENTITY" in airfed_json(
        "fleet", "enroll", "roof", "--replace", "--dir", tmp_path
    )
