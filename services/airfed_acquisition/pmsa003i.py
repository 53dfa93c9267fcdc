"""Driver for the PMSA003I particulate sensor."""

from contextlib import suppress

from smbus2 import i2c_msg

from airfed.errors import SensorError
from airfed_acquisition.bus import Bus
from airfed_acquisition.plantower import FRAME_BYTES, Particulates, decode

ADDRESS = 0x12
WARM_UP_S = 30
_RETRIES = 2


class Pmsa003i:
    """The sensor has no registers: any read gets its latest frame."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus

    def read(self) -> Particulates:
        # A healthy sensor garbles a frame now and then.
        for _ in range(_RETRIES):
            with suppress(SensorError):
                return self._read_once()
        return self._read_once()

    def _read_once(self) -> Particulates:
        message = i2c_msg.read(ADDRESS, FRAME_BYTES)
        try:
            self._bus.i2c_rdwr(message)
        except OSError as error:
            raise SensorError(
                f"no answer at I2C address {ADDRESS:#x} ({error.strerror}); check its wiring"
            ) from None
        return decode(bytes(message))
