"""A real PostgreSQL on loopback."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg

from airfed_lab.broker import LOOPBACK, free_port
from tests.support.needs import missing
from tests.support.running import wait_until


class PostgresServer:
    def __init__(self):
        debians = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
        initdb = shutil.which("initdb", path=":".join([os.environ["PATH"], *debians]))
        self._bin = Path(initdb or missing("PostgreSQL is not installed")).resolve().parent
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        self._port = free_port()
        self.password = secrets.token_hex(8)

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="airfed-postgres-"))
        (self._folder / "password").write_text(self.password)
        if self._user:
            shutil.chown(self._folder, self._user)
        options = ["-Uairfed", "--auth=scram-sha-256", "--pwfile=password", "-EUTF8", "--no-sync"]
        assert self._run("initdb", "-Ddata", "--no-locale", *options).wait() == 0
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        self._process = self._run(
            "postgres", "-Ddata", f"-h{LOOPBACK}", f"-p{self._port}", "-k", ""
        )
        wait_until(lambda: self._run("pg_isready", f"-h{LOOPBACK}", f"-p{self._port}").wait() == 0)

    def crash(self):
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def new_database(self):
        """Returns its URL."""
        name = f"fleet_{secrets.token_hex(4)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://airfed:{self.password}@{LOOPBACK}:{self._port}/{name}"

    def _run(self, program, *arguments):
        command = [self._bin / program, *arguments]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(command, cwd=self._folder, user=self._user, **quiet)
