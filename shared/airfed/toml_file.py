"""Reads the small TOML files that people write: jobs and profiles."""

import tomllib
from pathlib import Path

from airfed.errors import InputError

_MAX_BYTES = 1_000_000


def read_toml(path: Path, noun: str) -> dict[str, object]:
    """`noun` says in messages what kind of file it is."""
    file = f"the {noun} file {path}"
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{file} is over {_MAX_BYTES:,} bytes")
        keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file} is not valid TOML: {error}") from None
    if not keys:
        raise InputError(f"{file} sets nothing")
    return keys
