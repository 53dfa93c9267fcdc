"""Hourly means, and the list of hours whose means are out of date."""

from collections.abc import Mapping

from sqlalchemy import Connection, delete, select, text

from airfed.air.quantities import PM_QUANTITIES, QUANTITIES, Flag
from airfed.clock import END_OF_TIME
from airfed.store.station.schema import hour, stale_hour, time_text

_GOOD_PM = f"FILTER (WHERE flags & {Flag.PM_WARM_UP.value} = 0)"
_MEANS = ", ".join(f"avg({name}) {_GOOD_PM * (name in PM_QUANTITIES)}" for name in QUANTITIES)
# CROSS JOIN fixes the order of the loops, so that readings are always found through their index.
_SUMMARISE = text(f"""
    INSERT OR REPLACE INTO hour (hour, {", ".join(QUANTITIES)}, readings, simulated)
    SELECT stale_hour.hour, {_MEANS}, count(*), max(source IN ('simulated', 'replay'))
    FROM stale_hour CROSS JOIN reading CROSS JOIN series
    WHERE stale_hour.hour BETWEEN :first AND :last
        AND time >= {time_text("stale_hour.hour * 3600")}
        AND time < {time_text("stale_hour.hour * 3600 + 3600")}
        AND series.id = series_id
    GROUP BY stale_hour.hour
""")  # noqa: S608 - made of constants only


def mark_stale(connection: Connection, changes: Mapping[int, int]) -> None:
    """Note how many readings have changed in each of some hours."""
    connection.exec_driver_sql(
        "INSERT INTO stale_hour (hour, changes) VALUES (?, ?) "
        "ON CONFLICT (hour) DO UPDATE SET changes = changes + excluded.changes",
        list(changes.items()),
    )


def stale(connection: Connection, before_hour: int, most_changes: int) -> list[int]:
    """The oldest stale hours, in order: as many as it takes to reach `most_changes`."""
    query = select(stale_hour).where(stale_hour.c.hour < before_hour).order_by(stale_hour.c.hour)
    found, total = [], 0
    with connection.execute(query) as rows:
        for number, changes in rows:
            found.append(number)
            total += changes
            if total >= most_changes:
                break
    return found


def summarise(connection: Connection, first: int, last: int) -> None:
    """Recompute the stale hours from `first` to `last`."""
    connection.execute(_SUMMARISE, {"first": first, "last": last})
    connection.execute(delete(stale_hour).where(stale_hour.c.hour.between(first, last)))


def measured(connection: Connection, first: int, until: int) -> set[int]:
    """The hours in a range that have PM2.5."""
    in_range = hour.c.hour.between(first, until - 1)
    return set(connection.scalars(select(hour.c.hour).where(in_range, hour.c.pm2_5.is_not(None))))


def latest_measured(connection: Connection, before_hour: int) -> int | None:
    """The last hour with PM2.5 that comes before `before_hour`."""
    query = select(hour.c.hour).where(hour.c.hour < before_hour, hour.c.pm2_5.is_not(None))
    latest: int | None = connection.scalar(query.order_by(hour.c.hour.desc()).limit(1))
    return latest


def load(
    connection: Connection, first: int = 0, until: int = END_OF_TIME
) -> list[tuple[float, ...]]:
    """Each hour in a range, in order: its number, then its quantities, which may be None."""
    query = select(hour.c.hour, *hour.c[QUANTITIES]).where(hour.c.hour.between(first, until - 1))
    return [tuple(row) for row in connection.execute(query.order_by(hour.c.hour))]


def simulated(connection: Connection) -> set[int]:
    """The hours that rest on readings which no real sensor made at that time."""
    return set(connection.scalars(select(hour.c.hour).where(hour.c.simulated)))
