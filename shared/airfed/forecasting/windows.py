"""What makes 28 hours a window that a model may learn from."""

from collections.abc import Container

INPUT_HOURS = 24
TARGET_HOURS = 4
WINDOW_HOURS = INPUT_HOURS + TARGET_HOURS
LONGEST_GAP_HOURS = 3


def validity(measured: Container[int], starts: range) -> list[bool]:
    """Whether each start hour begins a valid window, given the hours in which PM2.5 was measured.

    Every target must be measured, since targets are never filled in.
    """
    marks = _marks(measured, range(starts.start, starts.stop + WINDOW_HOURS))
    return [
        _usable(marks[at : at + INPUT_HOURS])
        and "-" not in marks[at + INPUT_HOURS : at + WINDOW_HOURS]
        for at in range(len(starts))
    ]


def inputs_are_usable(measured: Container[int], start: int) -> bool:
    """Whether a model can forecast from the 24 hours that begin at `start`."""
    return _usable(_marks(measured, range(start, start + INPUT_HOURS)))


def _marks(measured: Container[int], hours: range) -> str:
    return "".join("x" if hour in measured else "-" for hour in hours)


def _usable(inputs: str) -> bool:
    """Inputs begin and end on a measured hour, and any gap between is short."""
    return inputs[0] == inputs[-1] == "x" and "-" * (LONGEST_GAP_HOURS + 1) not in inputs
