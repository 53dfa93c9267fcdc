"""The outside package of docs/extending.md, made from that page."""

import re
import subprocess
import sys

from tests.support.needs import ROOT


def write_package(folder):
    """Each block follows its file's name. Returns the files' texts."""
    page = (ROOT / "docs" / "extending.md").read_text()
    files = dict(re.findall(r"`([\w./]+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL))
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return files


def install_package(folder, target):
    """Returns the folder for PYTHONPATH."""
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([sys.executable, "-m", "pip", *install, "--target", target, folder], check=True)
    return str(target)
