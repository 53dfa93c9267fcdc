"""A comparison as text in cells, for the terminal and the report alike."""

from airfed_lab.comparing import PATTERNS, Entry, Group

NOTE = (
    "* modelled by a profile; - not measured. Loss is validation error where there is any. "
    "Times are for a station and round, and traffic for a station. "
    "CPU and memory are those of the machine that did the work."
)


def rows_of(group: Group) -> list[list[str]]:
    """A column for each run, and one for the RSD between platforms."""
    entries = group.entries
    rows = [["", *(entry.label for entry in entries), "RSD"]]
    for name, title in PATTERNS.items():
        patterns = (entry.patterns[name] for entry in entries)
        cells = (_number(one.mean) + "*" * (one.basis == "modelled") for one in patterns)
        rows.append([title, *cells, _percent(group.rsd[name])])
    others = list(map(_others, entries))
    rows += ([title, *(own[title] for own in others), ""] for title in others[0])
    return rows


def _others(entry: Entry) -> dict[str, str]:
    star = "*" * ("modelled" in (entry.patterns[name].basis for name in ("compute_s", "link_s")))
    reached = entry.reached
    return {
        "Working, s": _number(entry.working.mean) + star,
        "Its RSD across stations": _percent(entry.working.rsd) + star,
        "Rounds": str(len(entry.record.rounds)),
        "Target loss": _number(entry.target),
        "Rounds to it": str(reached[0]) if reached else "never",
        "Seconds to it": _number(reached[1]) + star if reached else "never",
    }


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f} %"
