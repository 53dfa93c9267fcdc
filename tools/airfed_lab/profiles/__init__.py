"""A profile describes a fleet's devices and links. The built-in ones lie beside this file."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, ValidationError, model_validator

from airfed.errors import InputError
from airfed.federation.record import Record
from airfed.federation.reports import Effort
from airfed.learning.pace import Device, Seconds, dice_for, luck
from airfed.toml_file import read_toml
from airfed.validation import explain, suggest
from airfed.wire.transfers import CHUNK_BYTES, WINDOW_BYTES
from airfed_lab.shaper import Shape

_BUILT_IN = Path(__file__).parent
_Factor = Annotated[float, Field(ge=1e-3, le=1e3)]
_Span = Annotated[float, Field(ge=0.1, le=1e9)]


class Links(Record):
    """Each station has one such link. The last three are means of exponential distributions."""

    bytes_per_s: float | None = Field(default=None, ge=1000)
    delay_s: Seconds = 0
    jitter_s: Seconds = 0
    spread: float = Field(default=0, ge=0, le=10)
    up_s: _Span | None = None
    outage_s: _Span | None = None
    lifetime_s: _Span | None = None

    @model_validator(mode="after")
    def _check_outages(self) -> Self:
        if (self.up_s is None) != (self.outage_s is None):
            raise ValueError("give both up_s and outage_s, or neither")
        return self


class Slowness(Record):
    """How many times as long as the profile's one station takes to compute, and to move a byte."""

    compute: _Factor = 1
    link: _Factor = 1


class Correction(Record):
    """Factors on a model's times and on both spreads, for what the general laws miss."""

    compute: _Factor = 1
    link: _Factor = 1
    spread: _Factor = 1


class Profile(Record):
    """With no `device`, work takes as long as it does here. Stations take `stations` in turn."""

    name: str = "none"
    description: str = ""
    device: Device | None = None
    link: Links = Links()
    stations: list[Slowness] = []
    models: dict[str, Correction] = {}

    @model_validator(mode="after")
    def _check_effects(self) -> Self:
        if self.device and not self.device.mean_s(Effort(1, 1, 1)):
            raise ValueError("[device] needs base_s or one of the per_… times, or work takes none")
        if self.device is None and any(one.compute != 1 for one in self.stations):
            raise ValueError("a station's compute needs a [device] to be a multiple of")
        if self.link.bytes_per_s is None and any(one.link != 1 for one in self.stations):
            raise ValueError("a station's link needs bytes_per_s in [link]")
        return self

    def for_model(self, model: str) -> Profile:
        """With that model's correction applied, if there is one."""
        own, device = self.models.get(model, Correction()), self.device
        if device:
            wider = {"spread_s": device.spread_s * own.spread}
            device = device.slowed(own.compute).model_copy(update=wider)
        rate, delay_s, spread = self.link.bytes_per_s, self.link.delay_s, self.link.spread
        changes = {"bytes_per_s": rate and rate / own.link, "delay_s": delay_s * own.link}
        link = self.link.model_copy(update=changes | {"spread": spread * own.spread})
        return self.model_copy(update={"device": device, "link": link, "models": {}})

    def device_of(self, place: int) -> Device | None:
        """`place` counts stations in order of name."""
        return self.device.slowed(self._slowness(place).compute) if self.device else None

    def shape_of(self, place: int, seed: int, round_number: int) -> Shape:
        """A link's rate changes from round to round."""
        link, slowness = self.link, self._slowness(place).link
        if link.spread:
            slowness *= luck(link.spread, dice_for("link", seed, place, round_number))
        return Shape((link.bytes_per_s or math.inf) / slowness, link.delay_s, link.jitter_s)

    def outages_of(self, place: int, seed: int) -> Iterator[tuple[float, float]]:
        """When each begins and ends, from the start of the run. A dropout never ends."""
        link, dice, end_s = self.link, dice_for("outages", seed, place), 0.0
        lost_s = dice.exponential(link.lifetime_s) if link.lifetime_s else math.inf
        while link.up_s and link.outage_s:
            if (start_s := end_s + dice.exponential(link.up_s)) >= lost_s:
                break
            end_s = start_s + dice.exponential(link.outage_s)
            yield start_s, end_s
        yield max(lost_s, end_s), math.inf

    def _slowness(self, place: int) -> Slowness:
        return self.stations[place % len(self.stations)] if self.stations else Slowness()


def legs(size: float) -> int:
    """How often a message crosses the link: a long one is offered and asked for first."""
    return 3 if size > CHUNK_BYTES else 1


def sending_s(shape: Shape, size: int) -> float:
    """On a long link, the receiver's window holds the rate down."""
    round_trip_s = 2 * (shape.delay_s + shape.jitter_s)
    return max(size / shape.bytes_per_s, round_trip_s * (size // WINDOW_BYTES))


def load_profile(name: str | None) -> Profile:
    """A built-in profile, or a TOML file."""
    if name is None:
        return Profile()
    built_in = {path.stem: path for path in _BUILT_IN.glob("*.toml")}
    path = built_in.get(name, Path(name))
    if not (path.suffix.lower() == ".toml" or path.is_file()):
        raise InputError(
            f"there is no profile or .toml file named {name!r}; {suggest(name, built_in)}"
        )
    try:
        return Profile.model_validate({"name": path.stem} | read_toml(path, "profile"))
    except ValidationError as error:
        text = explain(error, depth=None)
        text = text.replace("Extra inputs are not permitted", "there is no such key")
        raise InputError(f"profile {name}: {text}") from None
