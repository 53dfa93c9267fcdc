"""The quantities that a station measures, by the names used everywhere."""

from enum import IntFlag
from typing import NamedTuple


class Air(NamedTuple):
    """The six quantities that hours and models use. PM is in µg/m³; None is "not measured"."""

    pm1_0: float | None = None
    pm2_5: float | None = None
    pm10: float | None = None
    temperature_c: float | None = None
    humidity_pct: float | None = None
    pressure_hpa: float | None = None


QUANTITIES = Air._fields
PM_QUANTITIES = ("pm1_0", "pm2_5", "pm10")


class Flag(IntFlag):
    """Why part of a reading is kept out of the hourly means."""

    PM_WARM_UP = 1


class Reading(NamedTuple):
    """Everything measured at one moment, unaltered.

    `pm1_0` to `pm10` are the sensor's atmospheric channel, and `*_cf1` its factory channel.
    Counts are of particles above a size in µm, per 0.1 L.
    """

    clock_s: int
    pm1_0: float | None = None
    pm2_5: float | None = None
    pm10: float | None = None
    temperature_c: float | None = None
    humidity_pct: float | None = None
    pressure_hpa: float | None = None
    gas_ohm: int | None = None
    pm1_0_cf1: float | None = None
    pm2_5_cf1: float | None = None
    pm10_cf1: float | None = None
    count_0_3: int | None = None
    count_0_5: int | None = None
    count_1_0: int | None = None
    count_2_5: int | None = None
    count_5_0: int | None = None
    count_10: int | None = None
    monotonic_ms: int | None = None
    flags: int = 0
