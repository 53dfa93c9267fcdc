import pytest

from airfed.errors import InputError
from airfed.wire.identity import Identity
from airfed_lab.fleet_folder import enroll, init_fleet
from tests.support.running import airfed


def test_enroll_prints_variables_ready_to_paste(tmp_path):
    assert airfed("fleet", "init", "--host", "air.example.org", "--dir", tmp_path).returncode == 0

    lines = airfed("fleet", "enroll", "roof", "--dir", tmp_path).stdout.splitlines()

    url, identity = (line.split("=", 1)[1] for line in lines)
    assert url == "mqtts://air.example.org:8883"
    assert Identity.from_text(identity).name == "roof"
    assert "PRIVATE" not in repr(Identity.from_text(identity))


def test_keys_are_private_and_never_replaced(tmp_path):
    init_fleet(tmp_path / "fleet", "localhost", 8883)

    assert not any(path.stat().st_mode & 0o077 for path in tmp_path.rglob("*"))
    with pytest.raises(InputError, match="would lock out every station"):
        init_fleet(tmp_path / "fleet", "localhost", 8883)


@pytest.mark.parametrize("name", ["aggregator", "operator", "a/b", "+", "..", "", "x" * 65])
def test_a_name_that_could_pass_for_another_is_refused(tmp_path, name):
    init_fleet(tmp_path, "localhost", 8883)

    with pytest.raises(InputError, match="cannot name a station"):
        enroll(tmp_path, name)


@pytest.mark.parametrize(
    "host", ["mqtts://air.example.org", "air.example.org:8883", "", "10.0.0.300", "a,b"]
)
def test_a_host_must_be_just_a_host(tmp_path, host):
    with pytest.raises(InputError, match="just a name or an address"):
        init_fleet(tmp_path, host, 8883)
