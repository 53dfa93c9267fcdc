"""Memory, threads and descriptors of the real services over 2,000 rounds, with reconnections."""

import tempfile
from pathlib import Path

import psutil

from tests.support.fleet import Fleet
from tests.support.running import count, wait_until

ROUNDS, DROP_EVERY, SHOWN = 2000, 50, (200, 500, 1000, 2000)


def holdings(process):
    return f"{process.memory_info().rss / 1e6:.1f} / {process.num_threads()} / {process.num_fds()}"


def main():
    print("MB resident / threads / descriptors\n")
    print("| Round | Aggregator | Client | Worker |\n|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, Fleet(Path(folder)) as fleet:
        link = fleet.shaper_for("east")
        for name in ("east", "west"):
            fleet.add_station(name, 200)
        fleet.train("default", f"rounds={2 * ROUNDS}", "patience=0", detach=True)
        aggregator = psutil.Process(fleet.process("aggregator", "aggregator").pid)
        client = psutil.Process(fleet.process("client", "east").pid)
        for number in range(DROP_EVERY, ROUNDS + 1, DROP_EVERY):
            wait_until(lambda number=number: count(fleet.database, "rounds") >= number)
            if number in SHOWN:
                cells = map(holdings, [aggregator, client, *client.children()])
                print(f"| {number:,} | {' | '.join(cells)} |", flush=True)
            link.cut()
            link.mend()


if __name__ == "__main__":
    main()
