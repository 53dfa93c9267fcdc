"""Checks the pinned packages for a Raspberry Pi 4, on a machine that is not one.

First it resolves and weighs each image's packages for 64-bit Arm. Then it trains for one step with
the client's, on an emulated Cortex-A72. That shows that they run there, but not how fast.
"""

# ruff: noqa: T201 - what this prints is its result

import argparse
import ast
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "build" / "arm"
IMAGES = WORK / "images"
CONSTRAINTS = ROOT / "constraints.txt"

# Unpacked wheels, without the base image or the bytecode that pip adds.
BUDGETS_MB = {
    "acquisition": 60,
    "aggregator": 200,
    "client": 650,
    "monitor": 160,
    "preprocessing": 60,
}

# These describe the base image of services/Dockerfile.
_PYTHON, _PLATFORM = "3.14", "aarch64-manylinux_2_36"
# The first Debian to package that Python.
_SUITE = "forky"
_DEBS = (f"python{_PYTHON}", "libstdc++6")

_EMULATOR = "qemu-aarch64-static"
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_GPU = re.compile("nvidia|cuda|triton")
_SELF_TEST = "from airfed.learning.self_test import train_one_step; print(train_one_step())"
_TRAINING_TIMEOUT_S = 900


class CheckError(Exception):
    """The check failed, or could not be made."""


class Image(NamedTuple):
    """A service's packages on Arm. Those that should not be there are refused unweighed."""

    pins: list[str]
    size_mb: float | None
    faults: list[str]


def requirements_by_service() -> dict[str, Path]:
    """Every service's requirements file."""
    files = sorted(ROOT.glob("services/airfed_*/requirements.txt"))
    return {file.parent.name.removeprefix("airfed_"): file for file in files}


def check_image(service: str, requirements: Path, constraints: Path, folder: Path) -> Image:
    """Resolve a service's packages for the Pi, unpack them into `folder`, and judge them."""
    pins = _uv("compile", "--no-header", "--no-annotate", "-c", constraints, requirements).split()
    if faults := list(_unwanted(service, [pin.partition("==")[0] for pin in pins])):
        # CUDA is gigabytes, so it is refused before it is downloaded.
        return Image(pins, None, faults)
    _uv("sync", "--target", folder, "-", stdin="\n".join(pins))
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    size_mb = sum(file.stat().st_size for file in files) / 1e6
    if service not in BUDGETS_MB:
        faults.append(f"{service} has no size budget in {Path(__file__).name}")
    elif size_mb > BUDGETS_MB[service]:
        faults.append(f"{service} takes {size_mb:.0f} MB, over its {BUDGETS_MB[service]} MB budget")
    return Image(pins, size_mb, faults)


def _unwanted(service: str, names: list[str]) -> Iterator[str]:
    if for_gpus := [name for name in names if _GPU.search(name)]:
        yield f"{service} would hold packages for a GPU: {', '.join(for_gpus)}"
    if "torch" in names and service != "client":
        yield f"{service} would hold torch, which only the client may"


def _uv(*arguments: str | Path, stdin: str = "") -> str:
    # pip's --platform would not do: it evaluates environment markers for the machine it runs on.
    return _run(
        sys.executable, "-m", "uv", "pip", *arguments,
        "--no-config", "--cache-dir", WORK / "wheels", "--python", sys.executable,
        "--python-version", _PYTHON, "--python-platform", _PLATFORM, "--only-binary", ":all:",
        stdin=stdin, env=os.environ | _index_of_pip(),
    )  # fmt: skip


@cache
def _index_of_pip() -> dict[str, str]:
    """The index and certificates that pip is set to use, as the variables that uv reads."""
    lines = _run(sys.executable, "-m", "pip", "config", "list").splitlines()
    settings = dict(line.split("=", 1) for line in lines)
    return {
        variable: ast.literal_eval(settings[f"{section}.{key}"])
        for section in ("global", "install", ":env:")  # The last one wins, as in pip.
        for key, variable in {"index-url": "UV_DEFAULT_INDEX", "cert": "SSL_CERT_FILE"}.items()
        if f"{section}.{key}" in settings
    }


def train_emulated(packages: Path, mirror: str | None) -> str:
    """Run the client's self-test on a Cortex-A72, with only the project and these packages."""
    _require_debian_packages()
    system = _arm_system(mirror)
    # Without -S, Python would also find this machine's own packages.
    python: list[str | Path] = [system / f"usr/bin/python{_PYTHON}", "-S", "-X", "faulthandler"]
    try:
        return _run(
            shutil.which(_EMULATOR) or _EMULATOR, "-cpu", "cortex-a72", "-L", system,
            *python, "-c", _SELF_TEST,
            env={"PYTHONPATH": f"{_unpacked_project()}:{packages}"},
            timeout_s=_TRAINING_TIMEOUT_S,
        ).strip()  # fmt: skip
    except CheckError as error:
        raise CheckError(f"training failed on an emulated Cortex-A72: {error}") from None


def _require_debian_packages() -> None:
    found = {
        "apt": shutil.which("apt-get"),
        "debian-archive-keyring": _KEYRING.exists(),
        "dpkg": shutil.which("dpkg-deb"),
        "qemu-user-static": shutil.which(_EMULATOR),
    }
    if missing := " ".join(package for package, present in found.items() if not present):
        raise CheckError(
            "emulating a Pi needs Debian packages that are missing; install them with:\n"
            f"  sudo apt-get install --no-install-recommends {missing}"
        )


def _arm_system(mirror: str | None) -> Path:
    """Debian's Python for arm64, unpacked into a folder. This needs no root."""
    system = WORK / "-".join((_SUITE, *_DEBS))
    if not system.exists():
        apt = WORK / "apt"
        shutil.rmtree(apt, ignore_errors=True)
        for deb in _download_debs(apt, mirror or _mirror_of_apt()):
            _run("dpkg-deb", "--extract", deb, apt / "unpacked")
        (apt / "unpacked" / "lib").symlink_to("usr/lib")
        # Renamed last, so that an interrupted run leaves nothing that looks complete.
        (apt / "unpacked").rename(system)
        shutil.rmtree(apt)
    return system


def _download_debs(folder: Path, mirror: str) -> list[Path]:
    """Run apt with this machine's network settings, but with its state in `folder` and no hooks."""
    for part in ("lists/partial", "archives/partial", "empty"):
        (folder / part).mkdir(parents=True)
    (folder / "status").touch()
    (folder / "sources.list").write_text(f"deb [signed-by={_KEYRING}] {mirror} {_SUITE} main\n")
    (folder / "apt.conf").write_text(f"""
        #clear APT::Architectures;
        #clear APT::Update;
        #clear DPkg;
        APT {{ Architecture "arm64"; Architectures {{ "arm64"; }}; Default-Release ""; }};
        Dir::Cache "{folder}";
        Dir::State "{folder}";
        Dir::State::status "{folder}/status";
        Dir::Etc::SourceList "{folder}/sources.list";
        Dir::Etc::SourceParts "{folder}/empty";
        Debug::NoLocking "true";
    """)
    apt: list[str | Path] = ["apt-get", "--config-file", folder / "apt.conf", "--yes"]
    _run(*apt, "update", "--error-on=any")
    _run(*apt, "install", "--download-only", "--no-install-recommends", *_DEBS)
    return sorted(folder.glob("archives/*.deb"))


def _mirror_of_apt() -> str:
    mirrors = _run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    if not mirrors:
        raise CheckError(
            "apt knows no Debian mirror; run `sudo apt-get update`, "
            "or name one with: make arm-check MIRROR=URL"
        )
    return mirrors[0]


def _unpacked_project() -> Path:
    """The project's wheel, as an image holds it. Tasks are found through its entry points."""
    folder = WORK / "project"
    shutil.rmtree(folder, ignore_errors=True)
    _run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder)
    shutil.unpack_archive(next(folder.glob("*.whl")), folder, "zip")
    return folder


def _run(
    *command: str | Path,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    timeout_s: float | None = None,
) -> str:
    name = command[2] if command[1] == "-m" else Path(command[0]).name
    try:
        done = subprocess.run(
            command, input=stdin, env=env, timeout=timeout_s, cwd=ROOT,
            capture_output=True, text=True,
        )  # fmt: skip
    except subprocess.TimeoutExpired:
        raise CheckError(f"{name} did not finish in {timeout_s} s") from None
    if code := done.returncode:
        ending = f"was killed ({signal.strsignal(-code)})" if code < 0 else f"exited with {code}"
        raise CheckError(f"{name} {ending}\n{done.stderr.rstrip()}")
    return done.stdout


def _faults(constraints: Path, mirror: str | None) -> Iterator[str]:
    print(f"Wheels for {_PLATFORM} and Python {_PYTHON}, unpacked, without bytecode:")
    print(f"{'image':<15}{'packages':>9}{'MB':>7}{'budget':>8}", flush=True)
    images = {}
    for service, requirements in requirements_by_service().items():
        image = images[service] = check_image(service, requirements, constraints, IMAGES / service)
        size = "-" if image.size_mb is None else f"{image.size_mb:.0f}"
        budget = BUDGETS_MB.get(service, "-")
        print(f"{service:<15}{len(image.pins):>9}{size:>7}{budget:>8}", flush=True)
        yield from image.faults
    # A client that is merely too large is still tried, since a crash would matter more.
    if images["client"].size_mb is not None:
        print("Training for one step on an emulated Cortex-A72...", flush=True)
        print(f"Trained with {train_emulated(IMAGES / 'client', mirror)}.", flush=True)


def main() -> None:
    """Exit with 1, and say why, if the pins are unfit for a Pi 4."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--constraints", type=Path, default=CONSTRAINTS, help="other pins to try")
    parser.add_argument("--mirror", help="a Debian mirror, where apt is not set to use one")
    options = parser.parse_args()
    faults = []
    try:
        for fault in _faults(options.constraints.resolve(), options.mirror):
            faults.append(fault)  # noqa: PERF402 - an error must not lose the faults before it
    except CheckError as error:
        faults.append(str(error))
    if faults:
        sys.exit("\n".join(f"arm-check: {fault}" for fault in faults))


if __name__ == "__main__":
    main()
