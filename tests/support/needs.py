"""What some tests need beyond Python. If it is missing they skip, or fail when strict."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def missing(reason):
    if os.environ.get("AIRFED_TEST_STRICT"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:/usr/local/sbin")
    return found or missing(f"{name} is not installed")


def outside_data(relative):
    path = Path(os.environ.get("AIRFED_TEST_DATA", "/nonexistent"), relative)
    return path if path.exists() else missing(f"AIRFED_TEST_DATA has no {relative}")
