"""Model 6 over a link of 20 kB/s that drops every 30 s, through a broker with a 64 kB limit."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from airfed_lab.shaper import Shape
from tests.support.fleet import Fleet

UP_S, DOWN_S = 28, 2


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Fleet(Path(folder), "max_packet_size 64000") as fleet,
        ThreadPoolExecutor() as background,
    ):
        link, drops = fleet.shaper_for("far", Shape(bytes_per_s=20_000, delay_s=0.05)), 0
        fleet.add_station("far", 720)
        started_s, training = (
            time.monotonic(),
            background.submit(fleet.train, "baseline-6", "rounds=3"),
        )
        while wait([training], UP_S).not_done:
            link.cut()
            time.sleep(DOWN_S)
            link.mend()
            drops += 1
        seconds, summary = time.monotonic() - started_s, training.result()
        calm = fleet.simulate("baseline-6", "rounds=3")
    assert summary["model_sha256"] == calm.model_sha256
    needed = calm.bytes_per_station.up + calm.bytes_per_station.down
    print(f"3 rounds took {seconds:.0f} s through {drops} drops, and gave the simulator's model.")
    print(f"The link carried {(link.bytes_up + link.bytes_down) / 1e6:.2f} MB.")
    print(f"Its messages alone come to {needed / 1e6:.2f} MB.")


if __name__ == "__main__":
    main()
