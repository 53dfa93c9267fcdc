"""Builds and runs the project's compose files, with Docker or podman."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from importlib.metadata import distributions
from pathlib import Path

import yaml

from tests.support.needs import missing

LOCAL_BASE = "localhost/airfed-base"
# Then no CPU-only torch could be had on this machine, and the client's image will find none either.
HAS_ONLY_CUDA_TORCH = any(package.name.startswith("nvidia") for package in distributions())


def succeeds(*command):
    return shutil.which(command[0]) and not subprocess.run(command, capture_output=True).returncode


class Engine:
    """Docker if its daemon answers, else podman."""

    def __init__(self):
        self.name = next((name for name in ("docker", "podman") if succeeds(name, "info")), None)
        if self.name is None:
            missing("neither Docker nor podman is working")
        self._compose = ["docker", "compose"]
        if self.name == "podman":
            self._compose = [sys.executable, "-m", "podman_compose", "--in-pod=false"]

    def run(self, *arguments):
        return subprocess.check_output([self.name, *map(str, arguments)], text=True)

    def build(self, compose_file, for_client=()):
        """Build each service as the file says. Returns the file's content, naming the images."""
        compose = yaml.safe_load(compose_file.read_text())
        for name, service in compose["services"].items():
            build = service.pop("build")
            context = (compose_file.parent / build["context"]).resolve()
            arguments = [
                f"--build-arg={key}={value}" for key, value in build.get("args", {}).items()
            ]
            service["image"] = f"localhost/airfed-{name}"
            options = [
                *arguments,
                *self._build_options(),
                *(for_client if name == "client" else ()),
            ]
            options += ["-f", context / build["dockerfile"]]
            subprocess.run(
                [self.name, "build", "-t", service["image"], *options, context], check=True
            )
        return compose

    @contextmanager
    def up(self, project, compose, folder):
        """Yields a function that runs compose commands on the project."""
        file = folder / f"{project}.yml"
        file.write_text(yaml.safe_dump(compose))

        def run(*arguments):
            command = [*self._compose, "-p", project, "-f", file, *arguments]
            return subprocess.check_output(command, text=True, stdin=subprocess.DEVNULL)

        try:
            run("up", "--detach")
            yield run
        finally:
            print(run("logs"))
            run("down", "--volumes")

    def _build_options(self):
        base = os.environ.get("BASE")
        if not base and succeeds(self.name, "image", "inspect", LOCAL_BASE):
            base = LOCAL_BASE
        options = [f"--build-arg=BASE={base}"] if base else []
        if self.name == "podman":
            # The build reaches the registries just as this machine does.
            options += ["--network=host", "--volume=/etc/ssl/certs:/etc/ssl/certs:ro"]
            if (wheels := os.environ.get("PIP_FIND_LINKS")) and Path(wheels).is_dir():
                options += [
                    f"--volume={wheels}:{wheels}:ro",
                    f"--build-arg=PIP_FIND_LINKS={wheels}",
                ]
        return options
