"""Writes a profile as TOML."""

from pathlib import Path
from typing import Any

import tomli_w

from airfed_lab.profiles import Profile


def write_profile(path: Path, profile: Profile) -> None:
    """The file's stem is the profile's name."""
    keys = profile.model_dump(exclude_defaults=True, exclude={"name"})
    path.write_text(tomli_w.dumps(_rounded(keys)), encoding="utf-8")


def _rounded(value: Any) -> Any:  # noqa: ANN401 - any part of a TOML document
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_rounded, value))
    return float(f"{value:.4g}") if isinstance(value, float) else value
