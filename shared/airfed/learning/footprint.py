"""How much memory this process takes."""

import re
from pathlib import Path


def peak_memory_mb() -> float:
    """The most that has been resident at once. `ru_maxrss` would count the parent's peak too."""
    (kib,) = re.findall(rb"VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes())
    return int(kib) * 1024 / 1e6
