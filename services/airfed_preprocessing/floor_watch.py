"""Notes a raised floor in the sensor log, and takes the note back if the air clears by itself."""

from sqlalchemy import Connection

from airfed.air.calibration import Entry
from airfed.air.raised_floor import LOOKS_BACK_HOURS, find_floor
from airfed.clock import HOUR_S, hour_of, utc_text
from airfed.store.database import Database
from airfed.store.station import events, hours, readings, sensor_log
from airfed.store.station.heartbeats import Check

_NAME = "pm baseline"


def watch_floor(database: Database, before_hour: int, time_s: float) -> None:
    """Look at the hours before `before_hour`, which have been summarised."""
    with database.write() as connection:
        recent = hours.load_raw(connection, before_hour - LOOKS_BACK_HOURS, before_hour)
        pm2_5 = {one.hour: one.air.pm2_5 for one in recent if one.air.pm2_5 is not None}
        if (noted := _open_floor(connection)) is None:
            _look_for_floor(connection, pm2_5, before_hour - 1, time_s)
        elif any(v < noted.offset for h, v in pm2_5.items() if h > hour_of(noted.from_s)):
            assert noted.id is not None
            sensor_log.undo(connection, noted.id)
            message = f"PM has fallen again, so the hours since {utc_text(noted.from_s)} count"
            events.add(connection, time_s, "sensor", message)


def check_floor(connection: Connection) -> Check:
    """Fails while a raised floor keeps PM out of the hours."""
    if (noted := _open_floor(connection)) is None:
        return Check(_NAME, "ok", "no raised floor")
    return Check(
        _NAME,
        "fail",
        # Not the note, since this goes to the aggregator and that has a level in it.
        f"PM is suspect since {utc_text(noted.from_s)}: it stepped up and stayed there",
        "clean or replace the sensor, then run `airfed sensor replace pm`; if the air really is "
        f"that dirty, run `airfed sensor undo {noted.id}`",
    )


def _open_floor(connection: Connection) -> Entry | None:
    return next((entry for entry in sensor_log.load(connection) if entry.is_open_floor), None)


def _look_for_floor(
    connection: Connection, pm2_5: dict[int, float], last_hour: int, time_s: float
) -> None:
    if (floor := find_floor(pm2_5, last_hour)) is None:
        return
    first = floor.first_hour
    entries = [*sensor_log.load(connection), *sensor_log.load(connection, undone=True)]
    # Whatever the log says of this step, or of the sensor since, settles the matter.
    is_settled = any(e.sensor == "pm" and hour_of(e.from_s) >= first - 2 for e in entries)
    if is_settled or not readings.hours_held(connection, ["i2c", "simulated"], first, first + 1):
        return
    note = f"it stepped up by {floor.lift:.0f} µg/m³ and stayed there, as with dirt in the sensor"
    entry = Entry("raised floor", "pm", first * HOUR_S, offset=floor.lifted_below, note=note)
    sensor_log.add(connection, entry)
    events.add(
        connection, time_s, "sensor", f"PM is left out from {utc_text(entry.from_s)}: {note}"
    )
