"""Results go to stdout, and everything else to stderr."""

import json
from collections.abc import Mapping

from rich.console import Console

# Names come from users' files, so nothing is read as markup.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def say(line: str = "") -> None:
    """Print a line unwrapped, so that paths and commands can be copied."""
    out.print(line, soft_wrap=True)


def print_json(result: Mapping[str, object]) -> None:
    """Print a command's one JSON object."""
    print(json.dumps(result, default=str), flush=True)  # noqa: T201
