"""The units that quantities come in, as data, and how one is settled where a file does not say."""

import re
from typing import NamedTuple

import numpy as np

from airfed.air.quantities import PM_QUANTITIES, POSSIBLE
from airfed.errors import InputError
from airfed.federation.tensors import Array
from airfed_lab.importer.headings import plain

DEW_POINT = "dew_point_c"


class Unit(NamedTuple):
    """`spelling` is a pattern for `plain` text. In our unit, a value is (it - zero) / divisor."""

    name: str
    spelling: str
    divisor: float = 1
    zero: float = 0

    def to_ours(self, values: Array) -> Array:
        return values if self in OURS else np.asarray((values - self.zero) / self.divisor)


_DEGREES = "(?:deg|degrees?|o)?"
# Ours comes first.
UNITS = {
    "pm": (
        Unit("ug/m3", "[uμ]?gm3?|[uμ]?gmg3?|micrograms?(?:per)?cubicmet(?:er|re)(?:lc|25c)?"),
        Unit("mg/m3", "mgm3?", 0.001),
    ),
    "temperature": (
        Unit("C", f"{_DEGREES}(?:c|celsius|centigrade)"),
        Unit("F", f"{_DEGREES}(?:f|fahrenheit)", 1.8, 32),
        Unit("K", "k|kelvin", 1, 273.15),
    ),
    "humidity": (
        Unit("%", "(?:pct|percent)(?:rh|relativehumidity)?|rh"),
        Unit("fraction", "fraction", 0.01),
    ),
    "pressure": (
        Unit("hPa", "hpa|mb|mbar|millibars?"),
        Unit("Pa", "pa", 100),
        Unit("kPa", "kpa", 0.1),
        Unit("inHg", "inhg", 1 / 33.8639),
        Unit("mmHg", "mmhg", 1 / 1.333224),
    ),
}
OURS = {units[0] for units in UNITS.values()}
KINDS = dict.fromkeys(PM_QUANTITIES, "pm") | {
    "temperature_c": "temperature",
    DEW_POINT: "temperature",
    "humidity_pct": "humidity",
    "pressure_hpa": "pressure",
}
LIMITS = POSSIBLE | {DEW_POINT: (-90, 50)}
# Narrower than what is possible, or no pressure would tell its unit.
_USUAL = LIMITS | {"pressure_hpa": (500, 1100)}


def unit_named(kind: str, text: str) -> Unit | None:
    """The unit that a heading's end, a cell or an option spells."""
    return next((unit for unit in UNITS[kind] if re.fullmatch(unit.spelling, plain(text))), None)


def unit_shown_by(values: Array, quantity: str, heading: str) -> Unit:
    """The only unit in which the values make sense. PM and humidity have a usual one."""
    kind, (lowest, highest) = KINDS[quantity], _USUAL[quantity]
    units, known = UNITS[kind], values[~np.isnan(values)]
    if kind == "pm" or not known.size:
        return units[0]
    if kind == "humidity" and not 0 < np.median(known) <= 1:
        return units[0]
    middle = np.median(known, keepdims=True)
    fitting = [unit for unit in units if lowest <= unit.to_ours(middle)[0] <= highest]
    if len(fitting) == 1:
        return fitting[0]
    choices = " or ".join(f"--unit {kind}={unit.name}" for unit in fitting or units)
    raise InputError(
        f"{heading} has values such as {middle[0]:g}, and no unit; give it with {choices}, "
        f"or leave the column out with --column {quantity}="
    )
