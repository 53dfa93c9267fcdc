"""Made-up rows under the headers of real sources, and the options that settle doubts."""

import pandas as pd
import pytest

from airfed.errors import InputError
from airfed_lab.importer.options import ReadOptions
from airfed_lab.importer.past import read_station

TEN = 1768298400  # 2026-01-13T10:00:00Z
OPENAQ = "location_id,sensors_id,location,datetime,lat,lon,parameter,units,value\n"
AIRNOW = "Site,Parameter,Date (LT),Year,Month,Day,Hour,NowCast Conc.,Raw Conc.,Conc. Unit,QC Name\n"
FIVE_CITIES = """\
No,year,month,day,hour,PM_Jingan,PM_US Post,DEWP,HUMI,PRES,TEMP
1,2026,1,13,18,3,8,1,50,1000,20
"""
TWO_SITES = "site,time,pm25\nNorth,2026-01-13T10:00Z,8\nSouth,2026-01-13T10:00Z,3"


@pytest.fixture
def read(tmp_path):
    def read(*texts, **options):
        for number, text in enumerate(texts):
            (tmp_path / f"{number}.csv").write_text(text)
        return read_station("s", [tmp_path], ReadOptions.parse(**options))

    return read


def one_row(headings, cells):
    return f"time,{headings}\n2026-01-13T10:00Z,{cells}"


# The text, the options, and the values at ten besides a PM2.5 of 8.
READ = {
    "OpenAQ's archive, with two units": (
        OPENAQ
        + "".join(
            f"1,{n},A,2026-01-13T11:00:00+01:00,0,0,{rest}\n"
            for n, rest in enumerate(
                ["pm25,µg/m³,8", "temperature,f,68.4", "temperature,c,20", "wd,deg,NW"]
            )
        ),
        {},
        {"temperature_c": 20},
    ),
    "AirNow, with an invalid row": (
        AIRNOW
        + "A,PM2.5 - Principal,x,2026,01,13,10,5,8,UG/M3,Valid\n"
        + "A,PM10 - Principal,x,2026,01,13,10,5,985,UG/M3,Invalid\n",
        {"timezone": "UTC"},
        {},
    ),
    "AirNow's older files": (
        "A fact sheet\n\n"
        "Site,Parameter,Date (LST),Year,Month,Day,Hour,Value,Unit,Duration,QC Name\n"
        "A,PM2.5,1/13/2026 18:00,2026,1,13,18,8,µg/mg³,1 Hr,Valid",
        {"timezone": "Asia/Shanghai"},
        {},
    ),
    "the EPA's hourly files": (
        "Site Num,Parameter Code,Parameter Name,Date Local,Time Local,Date GMT,Time GMT,"
        "Sample Measurement,Units of Measure\n"
        "1,88101,PM2.5 - Local Conditions,2026-01-13,05:00,2026-01-13,10:00,8,"
        "Micrograms/cubic meter (LC)",
        {},
        {},
    ),
    "a PurpleAir's card": (
        "UTCDateTime,mac_address,current_temp_f,current_humidity,pressure,pm2_5_cf_1,pm2_5_atm,"
        "pm2.5_aqi_atm,pm2_5_atm_b\n2026/01/13T10:00:00z,0,68,50,1000,20,7,30,9",
        {},
        {"temperature_c": 20, "humidity_pct": 50, "pressure_hpa": 1000},
    ),
    "AirGradient's dashboard": (
        "Location ID,Place Open,Local Date/Time,UTC Date/Time,PM2.5 (μg/m³) raw,"
        "PM2.5 (μg/m³) corrected,Temperature (°F) raw,Heat Index (°F),Humidity (%) raw\n"
        "1,true,2026-01-13 11:00:00,2026-01-13 10:00:00,8,5,68,70,50",
        {"timezone": "Europe/Oslo"},
        {"temperature_c": 20, "humidity_pct": 50},
    ),
    "UCI's five cities": (
        FIVE_CITIES,
        {"station": "US Post"},
        {"temperature_c": 20, "humidity_pct": 50, "pressure_hpa": 1000},
    ),
    "Sensor.Community, whatever the zone": (
        "sensor_id;sensor_type;location;timestamp;P2\n1;SDS011;1;2026-01-13T10:00:00;8",
        {"timezone": "Europe/Berlin"},
        {},
    ),
    "Home Assistant's history": (
        "entity_id,state,last_changed\nsensor.dust,8,2026-01-13T10:00:00.000Z\n"
        "light.hall,on,2026-01-13T10:00:00.000Z",
        {"columns": ["pm2_5=sensor.dust"]},
        {},
    ),
    "a Plantower's names": (
        one_row("pm10_env,pm25_env,pm100_env", "1,8,9"),
        {},
        {"pm1_0": 1, "pm10": 9},
    ),
    "JSON Lines": (
        '{"time": "2026-01-13T10:00Z", "pm25": 8, "pm10": null, "tags": [1]}\n\n',
        {},
        {},
    ),
    "two sites": (TWO_SITES, {"station": "north"}, {}),
    "units in headings": (
        one_row("PM2.5 (mg/m³),Temp_K,Pressure (inHg)", "0.008,293.15,29.53"),
        {},
        {"temperature_c": 20, "pressure_hpa": 1000},
    ),
    "units that only values show": (
        one_row("pm25,temperature,pressure", "8,77,100000"),
        {},
        {"temperature_c": 25, "pressure_hpa": 1000},
    ),
    "units in options": (
        one_row("pm25,temperature,humidity", "8,50,0.5"),
        {"units": ["temperature=°F", "humidity_pct=fraction"]},
        {"temperature_c": 10, "humidity_pct": 50},
    ),
    "a chosen column's unit": (
        one_row("pm25,Shed (°F),CPU temp C", "8,68,55"),
        {"columns": ["temperature_c=Shed (°F)"]},
        {"temperature_c": 20},
    ),
    "a column left out": (one_row("pm25,temperature", "8,?"), {"columns": ["temperature_c="]}, {}),
    "a mark that is possible in °F": (one_row("pm25,temp_f", "8,-99"), {}, {}),
    "a short year": ("time,pm25\n1/13/26 10:00 AM,8", {"timezone": "UTC"}, {}),
    "parts of a second": ("time,pm25\n1768298400.25,7\n1768298400.75,9", {}, {}),
    "nanoseconds": (f"time,pm25\n{TEN}000000000,8", {}, {}),
    "a short year and a month's name": ("time,pm25\n13-Jan-26 10:00,8", {"timezone": "UTC"}, {}),
    "a date in UTC": ("Date (UTC),Time,pm25\n2026-01-13,10:00,8", {"timezone": "Asia/Tokyo"}, {}),
    "PM in a column": (
        "date,time,AM/PM,pm25\n2026-01-13,7:00,PM,8",
        {"timezone": "Asia/Tokyo"},
        {},
    ),
    "minutes in a column": (
        "date,hour,minute,pm25\n2026-01-13,15,30,8",
        {"timezone": "Asia/Kolkata"},
        {},
    ),
    "the end of a day": ("date,hour,pm25\n13-01-2026,24,8", {"timezone": "Etc/GMT-14"}, {}),
    "a line cut short": (one_row("pm25,pm10", "8,\n2026-01-13T11:00Z,1"), {}, {}),
    "empty rows at times that never were": (
        "time,pm25\n2025-03-30 02:00,\n2026-01-13 11:00,8\n2126-01-13 11:00,\n",
        {"timezone": "Europe/Oslo"},
        {},
    ),
    "a unit at a heading's end": (
        one_row("pm25,outTempF", "8,50"),
        {"columns": ["temperature_c=outTempF"]},
        {"temperature_c": 10},
    ),
    "one channel trusted": (
        f"time_stamp,pm2.5_atm_a,pm2.5_atm_b,pm10.0_atm_a,pm10.0_atm_b\n{TEN},900,8,1500,9",
        {"columns": ["pm2_5=pm2.5_atm_b"]},
        {"pm10": 9},
    ),
    "a date and a clock": (
        "Dato,Kl,pm25\n13.01.2026,10:00,8",
        {"timezone": "UTC", "columns": ["date=Dato", "time=Kl"]},
        {},
    ),
}


@pytest.mark.parametrize(("text", "options", "others"), READ.values(), ids=READ)
def test_a_file_gives_its_values(read, text, options, others):
    readings = read(text, **options).readings

    assert list(readings.index) == [TEN]
    assert readings.iloc[0].dropna().to_dict() == pytest.approx({"pm2_5": 8} | others, abs=0.01)


AMBIGUOUS = {
    "degrees": (
        one_row("pm25,temperature", "8,21"),
        "--unit temperature=C or --unit temperature=F",
    ),
    "pressure": (one_row("pm25,pressure", "8,760"), "--unit pressure=hPa or --unit pressure=mmHg"),
    "humidity": (one_row("pm25,humidity", "8,0.4"), "--unit humidity=fraction"),
    "an unknown unit": (OPENAQ + "1,1,A,2026-01-13T10:00Z,0,0,pm25,ppm,8", "--unit pm="),
    "sites in rows": (TWO_SITES, r"\(North, South\).*--station"),
    "sites in columns": (FIVE_CITIES, "several stations.*--station"),
    "PurpleAirs": (f"id,time_stamp,pm2.5_atm\n1,{TEN},50\n2,{TEN + 9},5", "--station"),
    "spans": ("time,pm25\n13/01/2026 08:00-09:00,1\n13/01/2026 09:00-10:00,1", "spans"),
    "rivals": (one_row("pm25,PM2.5", "8,9"), "--column pm2_5="),
    "an index": (one_row("PM2.5 AQI,humidity", "44,50"), r"PM2\.5 AQI.*--column pm2_5="),
    "a short year": ("time,pm25\n13.01.26 10:00,8", "month and year could be swapped"),
    "swapped labels": (
        "UTCDateTime,mac_address,current_temp_f,pm2_5_atm,pm2_5_cf_1\n2019/01/13T10:00:00z,0,68,1,1",
        "--column pm2_5=",
    ),
}


@pytest.mark.parametrize(("text", "message"), AMBIGUOUS.values(), ids=AMBIGUOUS)
def test_what_is_ambiguous_names_the_option_that_settles_it(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_in_a_list_each_quantity_goes_through_a_clock_change_by_itself(read):
    rows = [
        f"2025-10-26 0{hour}:00,{name},{value}"
        for value, hour in enumerate([1, 2, 2, 3])
        for name in ("pm25", "pm10")
    ]

    readings = read("\n".join(["time,parameter,value", *rows]), timezone="Europe/Oslo").readings

    assert list(readings["pm2_5"]) == list(readings["pm10"]) == [0, 1, 2, 3]


def test_two_hours_that_were_sorted_into_one_are_refused(read):
    times = pd.date_range("2025-10-25 22:00", periods=150, freq="145s", tz="UTC")
    rows = [f"{time:%Y-%m-%d %H:%M:%S},8" for time in times.tz_convert("Europe/Oslo")]

    assert len(read("\n".join(["time,pm25", *rows]), timezone="Europe/Oslo").readings) == 150
    with pytest.raises(InputError, match=r"happened twice.*order in which they were logged"):
        read("\n".join(["time,pm25", *sorted(rows)]), timezone="Europe/Oslo")


@pytest.mark.parametrize(
    "times",
    [("31 May 2025 23:00", "01 Jun 2025 00:00"), ("1/13/2026", "1/13/2026 1:00 AM")],
    ids=["May", "a bare midnight"],
)
def test_the_first_row_need_not_show_how_all_are_written(read, times):
    first, second = read("time,pm25\n{},1\n{},2".format(*times), timezone="UTC").readings.index

    assert second - first == 3600


def test_channels_that_send_in_turn_are_compared_too(read):
    def file(own, second, values):
        rows = (f"{TEN + 120 * n + second},1,1,{value}\n" for n, value in enumerate(values))
        return f"created_at,UptimeMinutes,{own},PM2.5_ATM_ug/m3\n{''.join(rows)}"

    past = read(file("RSSI_dbm", 10, [5, 5]), file("ADC", 13, [3000, 6]))

    assert list(past.readings["pm2_5"]) == [5, 6]


def test_an_empty_row_still_shows_which_of_two_hours_the_other_is(read):
    cells = zip([1, 2, 2, 3], [1, "", 3, 4], strict=True)
    text = "time,pm25\n" + "".join(f"2025-10-26 0{hour}:00,{value}\n" for hour, value in cells)

    times_s = read(text + "4 rows", timezone="Europe/Oslo").readings.index

    assert list((times_s - times_s[0]) // 3600) == [0, 2, 3]


def test_a_decimal_mark_that_shows_only_late_in_a_large_file_holds_for_all_of_it(read):
    rows = [f"{TEN + n};1,125" for n in range(200_001)]

    readings = read("\n".join(["time;pm25", *rows, f"{TEN - 1};2,5"])).readings

    assert set(readings["pm2_5"]) == {1.125, 2.5}


def test_among_other_files_an_empty_one_is_left_out_and_named(read):
    past = read(one_row("pm25", "8"), one_row("pm25", "-999"), "")

    assert len(past.readings) == 1
    assert ["1.csv: every value" in past.notes[0], "2.csv" in past.notes[1]] == [True, True]


def test_files_of_two_stations_are_not_taken_for_one(read):
    def file(site, second):
        return "site,time,pm25\n" + "".join(f"{site},{TEN + 3600 * h + second},8\n" for h in (0, 1))

    with pytest.raises(InputError, match=r"several stations \(a, b\)"):
        read(file("a", 0), file("b", 5))
    assert list(read(station="b").readings.index) == [TEN + 5, TEN + 3605]
