"""Runs a real service on a clock that acquisition drives as fast as it can. For the soak."""

import mmap
import os
import sys
from importlib import import_module
from pathlib import Path

from airfed.service import run_service

POLL_S = 0.01
# The shared numbers: true seconds since the soak began, how wrong wall time is, and the boot.
ELAPSED, ERROR, BOOTED, UNTIL = range(4)
START_S = 1_772_323_200


def shared_numbers(folder):
    with Path(folder, "clock").open("r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 0)).cast("d")


class SharedClock:
    """Only the driver's waits make time pass, and never beyond UNTIL."""

    def __init__(self, folder, drives):
        self._numbers, self._drives = shared_numbers(folder), drives

    def time(self):
        return START_S + self._numbers[ELAPSED] + self._numbers[ERROR]

    def monotonic(self):
        return self._numbers[ELAPSED] - self._numbers[BOOTED]

    def sleep(self, seconds):
        self._numbers[ELAPSED] += seconds

    def wait(self, event, seconds):
        due_s = self._numbers[ELAPSED] + seconds + 1e-6
        while not event.is_set() and self._numbers[ELAPSED] < due_s:
            if self._drives and due_s <= self._numbers[UNTIL]:
                self._numbers[ELAPSED] = due_s
            else:
                event.wait(POLL_S)
        return event.is_set()

    def is_synchronised(self):
        return not self._numbers[ERROR]

    def boot(self):
        return f"boot at {self._numbers[BOOTED]:.0f}"


def keep_a_ledger(folder, boot):
    """Once a commit has returned, note its readings outside the database."""
    from airfed_acquisition.recorder import Recorder

    ledger = os.open(Path(folder, "ledger"), os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    commit = Recorder.commit

    def commit_and_note(recorder, database):
        lines = [
            f"{boot} {r.monotonic_ms} {r.clock_s} {r.pm2_5} {r.gas_ohm}\n" for r in recorder.held
        ]
        commit(recorder, database)
        os.write(ledger, "".join(lines).encode())

    Recorder.commit = commit_and_note


def main(name, folder):
    service = import_module(f"airfed_{name}.service")
    settings = getattr(service, f"{name.title()}Settings")
    clock = SharedClock(folder, drives=name == "acquisition")
    if name == "acquisition":
        keep_a_ledger(folder, clock.boot())
    run_service(name, settings, lambda settings, stop: service.serve(settings, stop, clock))


if __name__ == "__main__":
    main(*sys.argv[1:])
