import json
import os
import subprocess
import sys
import sysconfig
import venv

from tests.support.needs import ROOT


def test_the_demo_runs_from_a_wheel_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    venv.create(tmp_path / "venv")
    python = tmp_path / "venv" / "bin" / "python"
    install = ["install", "--quiet", "--no-index", "--no-deps", *tmp_path.glob("*.whl")]
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)
    # This lends the dependencies, but not the checkout, which only a .pth file there points to.
    environment = os.environ | {"PYTHONPATH": sysconfig.get_path("purelib")}

    def run(*command):
        return subprocess.check_output(command, env=environment, cwd=tmp_path, text=True)

    assert run(python, "-c", "import airfed; print(airfed.__file__)").startswith(str(tmp_path))
    demo = run(python.with_name("airfed"), "demo", "--set=rounds=2", "--dir=demo", "--json")
    assert json.loads(demo)["rounds"] == 2
    assert "Wrote compare.html" in run(
        python.with_name("airfed"), "compare", json.loads(demo)["record"]
    )
    run(python, "-c", "from airfed_lab.profiles import load_profile; load_profile('pi4-field')")
