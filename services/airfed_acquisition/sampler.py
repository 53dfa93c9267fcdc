"""Takes one reading from whichever sensors answer."""

import logging
from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

from airfed.air.quantities import Flag, Reading
from airfed.clock import Clock
from airfed.errors import SensorError
from airfed_acquisition.bme680_driver import Bme680
from airfed_acquisition.bus import Bus
from airfed_acquisition.pmsa003i import WARM_UP_S, Pmsa003i

T_co = TypeVar("T_co", covariant=True)

log = logging.getLogger(__name__)


class Driver(Protocol[T_co]):
    """A sensor that has been found. Reading it raises `SensorError` on any fault."""

    def read(self) -> T_co: ...


class Watched(Generic[T_co]):
    """A sensor that may be absent. It is set up again after a fault, and each fault logged once."""

    def __init__(self, name: str, connect: Callable[[], Driver[T_co]], clock: Clock) -> None:
        self._name = name
        self._connect = connect
        self._clock = clock
        self._driver: Driver[T_co] | None = None
        self._fault: str | None = None
        self.answering_since_s = 0.0

    def read(self) -> T_co | None:
        try:
            if self._driver is None:
                self._driver = self._connect()
                self.answering_since_s = self._clock.monotonic()
            values = self._driver.read()
        except SensorError as error:
            if str(error) != self._fault:
                log.error("%s: %s", self._name, error)
            self._driver, self._fault = None, str(error)
            return None
        if self._fault:
            log.info("%s: answering now", self._name)
            self._fault = None
        return values


class Sampler:
    """Each sensor fails alone. `bus` is called whenever a sensor needs setting up."""

    def __init__(self, bus: Callable[[], Bus], clock: Clock) -> None:
        self._clock = clock
        self._particulates = Watched("PMSA003I", lambda: Pmsa003i(bus()), clock)
        self._weather = Watched("BME680", lambda: Bme680(bus(), clock), clock)

    def sample(self) -> Reading | None:
        """A reading, or None if no sensor answered."""
        clock_s, monotonic_s = self._clock.time(), self._clock.monotonic()
        values: dict[str, Any] = {}
        if particulates := self._particulates.read():
            values |= particulates._asdict()
            if monotonic_s - self._particulates.answering_since_s < WARM_UP_S:
                values["flags"] = Flag.PM_WARM_UP.value
        if weather := self._weather.read():
            values |= weather._asdict()
        if not values:
            return None
        return Reading(int(clock_s), monotonic_ms=round(monotonic_s * 1000), **values)
