"""Fashion-MNIST's test accuracy beside published figures. Runs are kept, so that this resumes."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

from airfed_lab.records import read_record
from tests.support.needs import ROOT
from tests.support.running import airfed

LOCAL_SGD = "--set optimizer=sgd --set learning_rate=0.01"
TWO = "--job fashion-mlp --set rounds=5 --stations 2"
UNEVEN = "--job fashion-mlp --set rounds=5 --stations 4 --set split=sizes"
UNEVEN += " --set sizes=10000,5000,40000,5000"
BY_MODEL = {"mlp": 0.10, "resnet": 0.6742, "lstm": 0.7013, "cnn": 0.8033, "fcn": 0.8034}
# The options of `airfed simulate`, and the published accuracy if there is one.
RUNS = {
    "--job fashion-cnn": 0.9004,
    "--job fashion-cnn --set strategy=fedprox": 0.9168,
    "--job fashion-cnn --set strategy=scaffold": 0.9023,
    "--job fashion-lenet": 0.8809,
    "--job fashion-lenet --set strategy=fedprox": 0.8815,
    "--job fashion-lenet --set strategy=scaffold --set momentum=0 --set learning_rate=0.1": 0.8844,
    **{f"--job fashion-{name} --set strategy=fedsgd": known for name, known in BY_MODEL.items()},
    **{f"--job fashion-{name} {LOCAL_SGD}": known for name, known in BY_MODEL.items()},
    f"{TWO} --mode central": 0.87,
    f"{TWO} --mode gradients": 0.8623,
    TWO: 0.8515,
    UNEVEN: None,
    f"{UNEVEN} --set station_rates=1:0.001,2:0.002,3:0.0005,4:0.002": None,
}


def summary_of(options):
    path = ROOT / "build" / "published" / (re.sub(r"[^\w.=]+", "-", options).strip("-") + ".json")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        result = airfed("simulate", *options.split(), "--cores=1", "--record", path, timeout_s=None)
        print(result.stderr if result.returncode else "", end="")
    return read_record(path).summary if path.exists() else None


def main():
    print("| Options | Published | Ours | Seconds |\n|---|--:|--:|--:|")
    with ThreadPoolExecutor(os.process_cpu_count()) as threads:
        for options, ours in zip(RUNS, threads.map(summary_of, RUNS), strict=True):
            found = (
                f"{ours.test['accuracy']:.4f} | {ours.training_seconds:.1f}" if ours else "failed |"
            )
            print(f"| `{options}` | {RUNS[options] or '-'} | {found} |", flush=True)


if __name__ == "__main__":
    main()
