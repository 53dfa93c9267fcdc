"""Lends this machine's torch to an image, which spares it minutes of installing 6 GB of CUDA."""

import sysconfig
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

# Always the same, since podman's cache hands back an image built with another --env.
LENT_AT = "/opt/lent"
_PACKAGES = Path(sysconfig.get_path("purelib"))


def lend_torch(folder):
    """Link torch and what it needs into a folder, and return the volumes that an image needs."""
    folder.chmod(0o755)
    for name in {file.parts[0] for file in _files_of("torch", set())} - {"..", "__pycache__"}:
        (folder / name).symlink_to(_PACKAGES / name)
    return [f"{folder}:{LENT_AT}:ro", f"{_PACKAGES}:{_PACKAGES}:ro"]


def _files_of(wanted, seen):
    seen.add(wanted)
    wanted = Requirement(wanted)
    package = distribution(wanted.name)
    yield from package.files
    for needed in map(Requirement, package.requires or ()):
        extras = wanted.extras or [""]
        is_needed = not needed.marker or any(needed.marker.evaluate({"extra": e}) for e in extras)
        if is_needed and str(needed) not in seen:
            yield from _files_of(str(needed), seen)
