"""The kinds of file that the reader knows, as data. The first that fits a header is taken.

Headings are given as patterns for the whole of what `plain` makes of them.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from airfed.air.quantities import QUANTITIES, Reading
from airfed_lab.importer.headings import plain
from airfed_lab.importer.units import DEW_POINT, KINDS, UNITS

Channel = Literal["A", "B"] | None

MISSING_WORDS = frozenset(
    {"", "-", "--", "na", "n/a", "nan", "null", "none", "#n/a", "no data", "nodata"}
    | {"missing", "unavailable", "unknown"}
)
MISSING_NUMBERS = (-99, -99.9, -200, -999, -999.9, -9999)

_PLACE = "(station|site|location|device|monitor)(id|name|num)?"
_STATION = f"{_PLACE}|sensor(id|index)?|macaddress"


class Column(NamedTuple):
    """A pattern's groups `unit` and `station` tell those. Of rivals, the lowest `rank` is read."""

    pattern: str
    quantity: str
    unit: str | None = None
    channel: Channel = None
    rank: int = 0


class Long(NamedTuple):
    """The columns of a file that has a row for each time and quantity."""

    parameter: str
    value: str


@dataclass(frozen=True)
class Source:
    """Its header has all of `signature`, and one of `times`, whose columns together give the time.

    `zone` is that of times with no offset, and `date_format` settles day and month where it fits.
    A row counts only if `valid`'s column, where there is one, holds its word. `labels` are kept as
    text. A source with a `refusal` is never read.
    """

    name: str
    signature: tuple[str, ...]
    times: tuple[tuple[str, ...], ...]
    columns: tuple[Column, ...]
    zone: str | None = None
    date_format: str = ""
    station: str = _STATION
    long: Long | None = None
    valid: tuple[str, str] | None = None
    labels: tuple[str, ...] = ()
    refusal: str | None = None


UNIT_COLUMN = "(conc)?units?(ofmeasure(ment)?)?"
CLOCK_PARTS = ("year", "month", "day", "hour")
_TIMES = (
    ("date(utc|gmt)?|utcdate", "time(utc|gmt)|utctime"),
    ("date(utc|gmt)|utcdate", "time"),
    ("(date|datetime|time|timestamp|datetimefrom)?(utc|gmt)|utc(date)?time(stamp)?",),
    ("date", "time", "ampm"),
    ("date(local)?", "time(local)?"),
    ("(local)?(timestamp|date(and)?time)(local)?|createdat",),
    ("(local)?time(local)?|(unix|epoch)(time(stamp)?)?|ts|lastchanged",),
    (*CLOCK_PARTS, "minute", "second"),
    (*CLOCK_PARTS, "minute"),
    CLOCK_PARTS,
    ("date", "hour", "minute"),
    ("date", "hour"),
    ("date(local)?",),
)

_NAMES = {
    "pm1_0": r"pm(?:1|1\.0|1p0|01)",
    "pm2_5": r"pm(?:2\.5|25|2p5|02)",
    "pm10": r"pm(?:10|10\.0|10p0)",
    "temperature_c": "temp|temperature|temperatur|t(?=[cf]$)",
    "humidity_pct": "(?:relative|rel)?(?:humidity|humid|hum)|rh",
    "pressure_hpa": "(?:barometric|atmospheric)?(?:pressure|press|pres)",
}
# Any other word, as in "PM2.5 AQI" or "CPU temperature", may make it another thing.
_HARMLESS = (
    "(?:air|ambient|outdoor|outside|atm|env|raw|mean|average|avg|hourly|mass|conc|concentration"
    "|value|principal|localconditions|(?:bm[ep]|dht|sht|sds|pms|sps)[0-9]{2,4})*"
)


def _in_words(quantity: str, before: str = _HARMLESS, after: str = _HARMLESS) -> list[Column]:
    """A name alone is preferred to one with further words."""
    name, unit = _NAMES[quantity], "|".join(unit.spelling for unit in UNITS[KINDS[quantity]])
    return [
        Column(f"(?:{name})(?P<unit>{unit})?", quantity, rank=10),
        Column(f"{before}(?:{name}){after}(?P<unit>{unit})?{after}", quantity, rank=20),
    ]


_IN_WORDS = tuple(column for quantity in QUANTITIES for column in _in_words(quantity))
_UCI_WEATHER = (
    Column("temp", "temperature_c", "C"),
    Column("humi", "humidity_pct"),
    Column("dewp", DEW_POINT, "C"),
    Column("pres", "pressure_hpa", "hPa"),
)
_SIZES = {"pm1_0": r"pm1\.0", "pm2_5": r"pm2\.5", "pm10": r"pm10\.0"}
_SIDES: dict[str, Channel] = {"a": "A", "b": "B", "": None}
_PURPLEAIR_WEATHER = tuple(
    Column(name + side, quantity, unit, rank=rank)
    for rank, side in enumerate(("", "a", "b"))
    for name, quantity, unit in (
        ("temperature|currenttempf" if not side else "temperature", "temperature_c", "F"),
        ("(current)?humidity", "humidity_pct", "%"),
        ("pressure", "pressure_hpa", "hPa"),
    )
)


def _purpleair(kind: str, sides: dict[str, Channel]) -> tuple[Column, ...]:
    """The channels themselves are preferred to their mean, which hides a fault in one."""
    return _PURPLEAIR_WEATHER + tuple(
        Column(size + kind + side, quantity, channel=channel, rank=channel is None)
        for quantity, size in _SIZES.items()
        for side, channel in sides.items()
    )


def _as_exported(*names: str) -> tuple[Column, ...]:
    return tuple(Column(plain(name), name) for name in names)


EXPORTED_READINGS = Source(
    "airfed's readings",
    ("pmquality", "weatherquality", "flags", "clock", "source"),
    (("time",),),
    _as_exported(*(name for name in Reading._fields[1:] if name not in ("dating", "shift_s"))),
    labels=("pm_quality", "weather_quality", "clock", "source"),
)
EXPORTED_HOURS = Source(
    "airfed's hours",
    (r"pm2\.5epa", "simulated", "clockconfirmed"),
    (("time",),),
    _as_exported(*QUANTITIES, "simulated", "clock_confirmed"),
)

SOURCES = (
    EXPORTED_READINGS,
    EXPORTED_HOURS,
    Source(
        "airfed's other views",
        ("horizon|cputemperaturec|validationerror|subject",),
        (("time",),),
        (),
        refusal="it holds forecasts or logs, and no measurements; import an export of readings "
        "or hourly, or move a whole station with `airfed backup` and `airfed restore`",
    ),
    Source(
        "UCI, Beijing",
        (r"pm2\.5", "temp", "pres", "dewp"),
        (CLOCK_PARTS,),
        (Column(r"pm2\.5", "pm2_5"), Column("pm10", "pm10"), *_UCI_WEATHER),
        zone="Asia/Shanghai",
    ),
    Source(
        "UCI, five Chinese cities",
        ("pmuspost", "temp", "pres", "dewp"),
        (CLOCK_PARTS,),
        (Column("pm(?P<station>.+)", "pm2_5"), *_UCI_WEATHER),
        zone="Asia/Shanghai",
    ),
    Source(
        "Sensor.Community",
        ("sensorid", "sensortype", "location"),
        (("timestamp",),),
        (
            Column("p0", "pm1_0"),
            Column("p1", "pm10"),
            Column("p2", "pm2_5"),
            Column("temperature", "temperature_c", "C"),
            Column("humidity", "humidity_pct", "%"),
            Column("pressure", "pressure_hpa"),
        ),
        zone="UTC",
        station="location",
    ),
    # These have PM1.0 and PM10 only as factory (CF=1) values, which are not mixed with the others.
    *(
        Source(
            f"PurpleAir, older download, channel {channel}",
            ("uptimeminutes", own_column),
            (("createdat",),),
            (
                Column(r"pm2\.5atm[uμ]?gm3?", "pm2_5", channel=channel),
                Column("temperaturef", "temperature_c", "F"),
                Column("humiditypct", "humidity_pct", "%"),
                Column("pressurehpa", "pressure_hpa", "hPa"),
            ),
            zone="UTC",
        )
        for channel, own_column in ((_SIDES["a"], "rssidbm"), (_SIDES["b"], "adc"))
    ),
    # Firmware that wrote no AQI had the labels "atm" and "cf_1" the wrong way round.
    Source(
        "PurpleAir, SD card",
        ("macaddress", r"pm2\.5aqiatm"),
        (("utcdatetime",),),
        _purpleair("atm", {"": "A", "b": "B"}),
    ),
    Source("PurpleAir, older SD card", ("macaddress", "currenttempf"), _TIMES, _PURPLEAIR_WEATHER),
    *(
        Source(
            name,
            ("timestamp", rf"pm2\.5{kind}[ab]?"),
            (("timestamp",),),
            _purpleair(kind, _SIDES),
            station=f"id|{_STATION}",
        )
        for name, kind in (("PurpleAir", "atm"), ("PurpleAir, factory (CF=1) values", "cf1"))
    ),
    Source(
        "PurpleAir, derived values",
        (r"pm2\.5(alt[ab]?|\.\d+(minute|hour)[ab]?)",),
        (("timestamp",),),
        _PURPLEAIR_WEATHER,
    ),
    Source(
        "AirGradient",
        ("pm02", "atmp"),
        _TIMES,
        (Column("atmp", "temperature_c", "C"), Column("rhum", "humidity_pct", "%"), *_IN_WORDS),
    ),
    Source("AirGradient", ("utcdatetime", "locationid", "placeopen"), _TIMES, _IN_WORDS),
    # Where there is a raw concentration, the other one is a NowCast.
    *(
        Source(
            "AirNow",
            (mark,),
            (CLOCK_PARTS, *_TIMES),
            _IN_WORDS,
            long=Long("parameter", value),
            valid=("qcname", "valid"),
        )
        for mark, value in (("rawconc(entration)?", "rawconc(entration)?"), ("qcname", "value"))
    ),
    Source(
        "OpenAQ",
        ("locationid|city", "lat|latitude"),
        _TIMES,
        _IN_WORDS,
        station="location(id|name)?",
        long=Long("parameter(name)?", "value"),
    ),
    Source(
        "luftkvalitet.info",
        ("dekning",),
        (("tid",),),
        tuple(_in_words(name, "(?P<station>.+)", "(?:hour)?")[1] for name in QUANTITIES[:3]),
        date_format="%d.%m.%Y",
    ),
    # Plantower's drivers write sizes in tenths of a µm, so that their pm10 is PM1.0.
    Source(
        "a Plantower logger",
        (f"pm100{_HARMLESS}",),
        _TIMES,
        (
            Column(f"pm10{_HARMLESS}", "pm1_0"),
            Column(f"pm100{_HARMLESS}", "pm10"),
            *(column for column in _IN_WORDS if column.quantity != "pm10"),
        ),
    ),
    Source("your own table", (), _TIMES, _IN_WORDS),
    Source(
        "your own list",
        (),
        _TIMES,
        _IN_WORDS,
        station=_PLACE,
        long=Long(
            "parameter(name)?|variable|quantity|pollutant|metric|entityid",
            "value|(sample)?measurement|concentration|state",
        ),
    ),
)
