"""Imports and exports a million made-up rows, in the shapes that cost most."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from airfed.store.room import MB
from airfed_lab import pool
from tests.support.running import AIRFED

ROWS = 1_000_000
MEANS = {"pm2_5": 20, "pm10": 30, "temperature_c": 15, "humidity_pct": 60, "pressure_hpa": 1000}


def write_files(folder):
    random = np.random.default_rng(0)
    times = pd.date_range("2025-01-01", periods=ROWS, freq="20s", tz="UTC", name="time")
    table = pd.DataFrame({k: random.normal(v, 3, ROWS) for k, v in MEANS.items()}, times)
    table.round(2).to_csv(folder / "plain.csv")
    local = table.round(6).tz_convert("Europe/Oslo").tz_localize(None)
    local.to_csv(folder / "local.csv", sep=";", decimal=",", date_format="%d.%m.%Y %H:%M:%S")
    names = [f"pm2.5_{kind}_{side}" for kind in ("alt", "atm", "cf_1") for side in "ab"]
    purple = {name: random.normal(20, 1, ROWS) for name in names}
    purple |= {
        "temperature": 60.5,
        "humidity": table["humidity_pct"],
        "pressure": table["pressure_hpa"],
    }
    purple = (
        pd.DataFrame(purple).round(3).set_axis(times.as_unit("s").astype(int).rename("time_stamp"))
    )
    purple.sample(frac=1, random_state=0).to_csv(folder / "purpleair.csv")
    long = table.iloc[: ROWS // 2, :2].round(1).melt(var_name="parameter", ignore_index=False)
    long.assign(location_id=1, lat=0, units="µg/m³").to_csv(folder / "openaq.csv")


def timed(label, *arguments):
    started_s = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*AIRFED, *arguments], **quiet) as command:
        _, status, usage = os.wait4(command.pid, 0)
    assert status == 0
    seconds, cpu_s = time.perf_counter() - started_s, usage.ru_utime + usage.ru_stime
    print(
        f"| {label} | {seconds:.1f} | {cpu_s:.1f} | {usage.ru_maxrss * 1024 / MB:.0f} |", flush=True
    )


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Elsewhere, since a child starts with the peak memory of its parent.
        with pool.processes(1) as processes:
            processes.submit(write_files, folder).result()

        def load(label, file, *options):
            timed(
                f"`import`, {label}",
                "import",
                folder / file,
                "--db",
                folder / f"{file}.db",
                *options,
            )

        print("| Command | Seconds | CPU seconds | Peak MB |\n|---|--:|--:|--:|")
        load("five quantities, ISO times", "plain.csv")
        load("the same again", "plain.csv")
        load(
            "local day-first times, six decimals after commas",
            "local.csv",
            "--timezone=Europe/Oslo",
        )
        load("PurpleAir's two channels, shuffled", "purpleair.csv")
        load("OpenAQ's list", "openaq.csv")
        for form in ("csv", "jsonl"):
            where = ["--db", folder / "plain.csv.db", "--out", folder / f"out.{form}"]
            timed(f"`export readings`, as {form}", "export", "readings", *where)
            load("that export", f"out.{form}")


if __name__ == "__main__":
    main()
