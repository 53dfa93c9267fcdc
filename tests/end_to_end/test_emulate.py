import subprocess

import psutil
from playwright.sync_api import expect

from tests.support.browser import browser_page, fits_a_phone
from tests.support.running import AIRFED, airfed, airfed_json, count, wait_until
from tests.support.stations import simulated_past


def test_a_link_is_cut_mended_and_slowed_while_the_emulation_runs(tmp_path):
    simulated_past("roof", 200).readings.to_csv(tmp_path / "roof.csv", index_label="time")
    (tmp_path / "pi.toml").write_text("[device]\nbase_s = 0.2")
    options = [f"--data={tmp_path / 'roof.csv'}", f"--profile={tmp_path / 'pi.toml'}"]
    options += ["--set=rounds=100000", "--set=patience=0", f"--dir={tmp_path}"]
    database, log = tmp_path / "aggregator.db", tmp_path / "stations/roof/client.log"

    def link(*words):
        airfed_json("link", "roof", "--dir", tmp_path, *words)

    command = [*AIRFED, "emulate", *options]
    with browser_page() as page, subprocess.Popen(command, stderr=subprocess.PIPE) as emulation:
        try:
            page.goto(
                next(line for line in emulation.stderr if b"http" in line).split()[-1].decode()
            )
            wait_until(lambda: count(database, "rounds"))
            page.get_by_role("button", name="Cut").click()
            expect(page.locator(".link")).to_contain_text("cut")
            wait_until(lambda: "the connection was lost" in log.read_text())
            done = count(database, "rounds")
            page.get_by_label("kB/s", exact=True).fill("500")
            page.get_by_label("Delay").fill("500")
            page.get_by_role("button", name="Slow").click()
            expect(page.locator(".link")).to_contain_text("500 kB/s, with 500 ms")
            link("--mend")
            wait_until(lambda: count(database, "rounds") >= done + 3)
            expect(page.locator(".link")).to_contain_text("connected")
            expect(page.locator(".js-plotly-plot")).to_have_count(2)
            assert fits_a_phone(page)
            page.close()
            mistyped = airfed("link", "rof", "--dir", tmp_path, "--cut")
            family = psutil.Process(emulation.pid).children(recursive=True)
        finally:
            emulation.kill()
        assert b"Traceback" not in emulation.stderr.read()

    # Half a second each way, around the work.
    assert count(database, f"rounds WHERE round > {done + 1} AND seconds < 1.2") == 0
    assert "did you mean 'roof'" in mistyped.stderr
    assert "no emulation is running" in airfed("link", "roof", "--dir", tmp_path).stderr
    assert not psutil.wait_procs(family, timeout=30)[1]
