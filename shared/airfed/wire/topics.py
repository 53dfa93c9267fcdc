"""Who may say what where. The broker's access list is what ties a topic to a sender."""

import re

from airfed.errors import InputError

AGGREGATOR = "aggregator"
OPERATOR = "operator"

EVERYONE = "airfed/all"
JOBS = "airfed/jobs"
PROGRESS = "airfed/progress"
_UP = "airfed/up/"

_MAX_NAME_BYTES = 64  # The most that a certificate's common name holds.
_NOT_IN_NAMES = re.compile(r"[/\\+#\x00-\x1f\x7f-\x9f]|^[.\s]|\s$")


def up(station: str) -> str:
    """From a station to the aggregator."""
    return _UP + station


def down(station: str) -> str:
    """From the aggregator to a station."""
    return f"airfed/down/{station}"


def sender_of(topic: str) -> str | None:
    """The station that a topic belongs to, if it is an `up` topic."""
    return topic.removeprefix(_UP) if topic.startswith(_UP) else None


def access_list() -> str:
    """The rules for Mosquitto, where `%u` is the name on the client's certificate."""
    return f"""\
pattern write {up("%u")}
pattern read {down("%u")}
pattern read {EVERYONE}

user {AGGREGATOR}
topic read {up("+")}
topic write {down("+")}
topic write {EVERYONE}
topic read {JOBS}
topic write {PROGRESS}

user {OPERATOR}
topic write {JOBS}
topic read {PROGRESS}
"""


def check_station_name(name: str) -> str:
    """A name must be safe as one topic level, as a folder, and on a certificate."""
    if name in (AGGREGATOR, OPERATOR):
        raise InputError(f"{name!r} is reserved and cannot name a station")
    if not 0 < len(name.encode(errors="replace")) <= _MAX_NAME_BYTES or _NOT_IN_NAMES.search(name):
        raise InputError(
            f"{name!r} cannot name a station: use 1 to {_MAX_NAME_BYTES} bytes, "
            "without / \\ + # or a leading dot"
        )
    return name


def station_name_from(text: str) -> str:
    """The nearest thing to a file's name that can name a station."""
    return _NOT_IN_NAMES.sub("_", text).encode()[:_MAX_NAME_BYTES].decode(errors="ignore").strip()
