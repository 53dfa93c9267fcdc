"""Runs the product as its users do."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

from typer.testing import CliRunner

from airfed_cli.app import app
from airfed_lab.broker import LOOPBACK

AIRFED = [sys.executable, "-Pm", "airfed_cli"]


def airfed(*arguments, timeout_s=900, **variables):
    command = [*AIRFED, *map(str, arguments)]
    environment = os.environ | variables
    return subprocess.run(
        command, capture_output=True, text=True, env=environment, timeout=timeout_s
    )


def airfed_json(*arguments, **variables):
    result = airfed(*arguments, "--json", **variables)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def in_process(*arguments):
    """Spares a command the seconds of starting. Returns what it printed, or raises its error."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def query(path, sql, *parameters):
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute(sql, parameters).fetchall()


def count(path, view):
    """Rows in a view, which is 0 until the database has been made."""
    try:
        return query(path, f"SELECT count(*) FROM {view}")[0][0]
    except sqlite3.OperationalError:
        return 0


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def wait_until(condition, timeout_s=90):
    give_up_s = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < give_up_s, "the condition never held"
        time.sleep(0.02)
    return result
