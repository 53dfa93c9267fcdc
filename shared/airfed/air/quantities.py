"""The quantities that a station measures, by the names used everywhere."""

from enum import IntEnum, IntFlag
from typing import Literal, NamedTuple

Sensor = Literal["pm", "weather"]


class Air(NamedTuple):
    """The six quantities that hours and models use. PM is in µg/m³; None is "not measured"."""

    pm1_0: float | None = None
    pm2_5: float | None = None
    pm10: float | None = None
    temperature_c: float | None = None
    humidity_pct: float | None = None
    pressure_hpa: float | None = None

    def without(self, sensor: Sensor) -> Air:
        return Air(None, None, None, *self[3:]) if sensor == "pm" else Air(*self[:3])


QUANTITIES = Air._fields
PM_QUANTITIES, WEATHER_QUANTITIES = QUANTITIES[:3], QUANTITIES[3:]

# In a user's table, a value outside these is a sensor's or a logger's way of saying it has none.
POSSIBLE = {
    "pm1_0": (0, 5000),
    "pm2_5": (0, 5000),
    "pm10": (0, 10_000),
    "temperature_c": (-80, 70),
    "humidity_pct": (0, 100),
    "pressure_hpa": (300, 1100),
}


class Flag(IntFlag):
    """Why part of a reading is kept out of the hourly means."""

    PM_WARM_UP = 1
    PM_IMPOSSIBLE = 2
    PM_FROZEN = 4
    PM_BLOCKED = 8
    WEATHER_IMPOSSIBLE = 16
    WEATHER_FROZEN = 32
    WEATHER_JUMP = 64
    # By the sensor log of the station that it was exported from.
    PM_EXCLUDED = 128
    WEATHER_EXCLUDED = 256


PM_FLAGS = (
    Flag.PM_WARM_UP | Flag.PM_IMPOSSIBLE | Flag.PM_FROZEN | Flag.PM_BLOCKED | Flag.PM_EXCLUDED
)
WEATHER_FLAGS = ~PM_FLAGS


class Dating(IntEnum):
    """How far a reading's time can be trusted. One that is wrong is kept out of the hours."""

    CONFIRMED = 0
    UNCONFIRMED = 1
    WRONG = 2


class Reading(NamedTuple):
    """Everything measured at one moment, unaltered.

    `pm1_0` to `pm10` are the sensor's atmospheric channel, and `*_cf1` its factory channel.
    Counts are of particles above a size in µm, per 0.1 L. Gas resistance depends on `sample_s`, the
    time between readings. The last three fields are judgements, which may be revised:
    `clock_s + shift_s` is the best knowledge of when the reading was taken.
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
    sample_s: float | None = None
    flags: int = 0
    dating: int = Dating.CONFIRMED
    shift_s: int = 0
