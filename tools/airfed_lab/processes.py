"""Runs services as child processes, none of which outlives this one."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from airfed.errors import AirfedError

_STOP_TIMEOUT_S = 10


class Services:
    """Each child stops when its standard input closes, so even `kill -9` here leaves none."""

    def __init__(self) -> None:
        self.children: dict[Path, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for child in self.children.values():
            assert child.stdin is not None
            child.stdin.close()
        for child in self.children.values():
            try:
                child.wait(_STOP_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()

    def start(self, service: str, data_dir: Path, settings: Mapping[str, object]) -> Path:
        """Start a service with only these settings. Returns its log, which keys `children`."""
        environment = {k: v for k, v in os.environ.items() if not k.upper().startswith("AIRFED_")}
        chosen = {"http_port": 0, **settings, "data_dir": data_dir, "stop_with_stdin": True}
        environment |= {f"AIRFED_{key.upper()}": str(value) for key, value in chosen.items()}
        data_dir.mkdir(parents=True, exist_ok=True)
        log = data_dir / f"{service}.log"
        with log.open("ab") as output:
            self.children[log] = subprocess.Popen(
                [sys.executable, "-Pm", f"airfed_{service}"],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                process_group=0,  # Ctrl-C comes here alone, and they are stopped in order.
            )
        return log

    def check(self) -> None:
        """Raise if any service has ended."""
        for log, child in self.children.items():
            if child.poll() is not None:
                last_line = "".join(log.read_text(errors="replace").splitlines()[-1:])
                raise AirfedError(
                    f"{log.stem} ended with status {child.returncode}: {last_line} (see {log})"
                )
