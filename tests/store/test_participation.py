import pytest

from airfed.federation.job import Job
from airfed.federation.participant import Enrolment, Position
from airfed.store.station import participation
from tests.support.toy_federation import vector

HALVED = "substr({0}, 1, length({0}) / 2)"
FLIPPED = "CAST(replace({0}, x'e040', x'e140') AS BLOB)"  # The weight 7 becomes 7.03.


@pytest.mark.parametrize("damage", [HALVED, FLIPPED], ids=["halved", "one bit"])
def test_a_station_keeps_its_run_but_drops_a_damaged_model(station, damage):
    with station.write() as connection:
        participation.save(connection, Enrolment(run="run", job=Job()))
        participation.save(connection, Position(round=3, model=vector(7)))
        change = f"record = {damage.format('record')} WHERE part = 'position'"
        connection.exec_driver_sql(f"UPDATE participation SET {change}")
        enrolment, position = participation.load(connection)

    assert (enrolment.run, position) == ("run", None)


def test_a_place_stored_by_another_release_is_dropped(station):
    class Later(Enrolment):
        novelty: int = 1

    with station.write() as connection:
        participation.save(connection, Later(run="run", job=Job()))

        assert participation.load(connection) == (None, None)
