"""How long each page takes from its real service, on a year of made-up data and 1,000 stations."""

import statistics
import tempfile
import time
from pathlib import Path

import psutil
from sqlalchemy import insert

from airfed.clock import hour_of
from airfed.federation.job import Job
from airfed.federation.provenance import Provenance
from airfed.federation.reports import Contribution, Part, RoundReport
from airfed.federation.score import Score
from airfed.operating.alerts import Alert
from airfed.store.aggregator import schema, stations
from airfed.store.aggregator.stations import Attendance
from airfed.store.opening import open_database
from airfed.store.room import MB
from airfed_lab.broker import embedded_broker
from airfed_lab.local_fleet import page_of
from airfed_lab.processes import Services
from benchmarks.long_storage import fill
from tests.support.running import count, wait_until
from tests.support.web import fetch

STATIONS, ROUNDS, REPEATS = 1000, 200, 11


def fill_fleet(path):
    names, now_s = [f"station-{n:04}" for n in range(STATIONS)], time.time()
    score = Score(count=10, error_sum=80, reference_sum=100)
    figures = {"samples": 700, "loss": 1, "working_s": 2, "bytes_up": 3000, "bytes_down": 4000}
    parts = [Contribution(station=name, validation=score, **figures) for name in names]
    rows = [Part.of(0, part).model_dump() | {"run": "r"} for part in parts]
    report = RoundReport.of(0, 3, "", parts).model_dump() | {
        "run": "r",
        "time": "2026-03-01T00:00:00Z",
    }
    run = {"run": "r", "time": report["time"], "status": "cancelled", "scheduled": False}
    run |= {
        "job": Job(rounds=ROUNDS).model_dump_json(),
        "provenance": Provenance().model_dump_json(),
    }
    known = [
        Attendance(n, now_s, now_s, "1", True, (Alert(n, "hot", "warn", "83 °C"),)) for n in names
    ]
    with open_database(path, "aggregator") as database, database.write() as connection:
        stations.save(connection, known, [])
        connection.execute(insert(schema.runs), run)
        for number in range(1, ROUNDS + 1):
            connection.execute(insert(schema.rounds), report | {"round": number})
            connection.execute(insert(schema.contributions), [r | {"round": number} for r in rows])


def report(service, folder, services, paths):
    address = page_of(service, folder, services)
    process = psutil.Process(services.children[folder / f"{service}.log"].pid)
    before = process.memory_full_info().uss
    for path in paths:
        times_ms = []
        for _ in range(REPEATS + 1):
            started_s = time.perf_counter()
            answer = fetch(address + path[1:], accept_encoding="gzip")
            times_ms.append(1000 * (time.perf_counter() - started_s))
            assert answer.status == 200
        later_ms, size_kb = statistics.median(times_ms[1:]), len(answer.body) / 1000
        grown_mb = (process.memory_full_info().uss - before) / MB
        figures = (f"{one:.0f}" for one in (times_ms[0], later_ms, size_kb, grown_mb))
        print("|", " | ".join([service, f"`{path}`", *figures]), "|")


def main():
    with tempfile.TemporaryDirectory() as name, embedded_broker() as broker, Services() as services:
        folder = Path(name)
        station = fill(folder / "station.db", 365, hour_of(time.time()))
        fill_fleet(folder / "aggregator.db")
        services.start("aggregator", folder, {"broker_url": broker, "schedule_hours": 0})
        services.start("monitor", folder, {})
        wait_until(lambda: count(station, "heartbeat WHERE service = 'monitor'"))
        time.sleep(15)  # The monitor verifies the database at its start.
        print(
            "| Service | Path | ms, first | ms, later | kB | MB grown |\n|---|---|--:|--:|--:|--:|"
        )
        report(
            "monitor", folder, services, ["/", "/metrics", "/api/status", "/api/forecasts?days=366"]
        )
        report(
            "aggregator",
            folder,
            services,
            ["/", "/station?name=station-0500", "/metrics", "/api/fleet"],
        )


if __name__ == "__main__":
    main()
