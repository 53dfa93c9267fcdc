"""Round times in simulation and in emulation, under one profile."""

import tempfile
from pathlib import Path
from statistics import fmean

from airfed_lab.records import read_record
from tests.support.running import airfed_json

CASES = [
    ("pi4-field", "default", ["rounds=40", "patience=0"]),
    ("pi4-field", "baseline-1", ["rounds=20"]),
    ("pi4-field", "baseline-6", ["rounds=6", "compression=none"]),
    ("pi4-testbed", "baseline-3", ["rounds=10"]),
    ("flaky-wifi", "baseline-1", ["rounds=60"]),
]


def mean_round_s(command, *options):
    with tempfile.TemporaryDirectory() as folder:
        own = ["--dir", folder] if command == "emulate" else []
        path = airfed_json(command, *options, *own, "--record", Path(folder, "run.json"))["record"]
        return fmean(report.seconds for report in read_record(Path(path)).rounds)


def main():
    print("| Profile | Job | Simulated, s | Emulated, s | Gap |\n|---|---|--:|--:|--:|")
    for profile, job, changes in CASES:
        options = ["--profile", profile, "--job", job, "--to=2026-02-03"]
        options += (f"--set={change}" for change in changes)
        simulated_s, emulated_s = (mean_round_s(one, *options) for one in ("simulate", "emulate"))
        print(
            f"| `{profile}` | `{job}`, {', '.join(changes)} | {simulated_s:.3f} | {emulated_s:.3f} "
            f"| {100 * (emulated_s / simulated_s - 1):+.1f} % |",
            flush=True,
        )


if __name__ == "__main__":
    main()
