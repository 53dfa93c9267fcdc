"""A PMSA003I that breathes whatever air it is given."""

from airfed_acquisition.fake.bus import AirNow
from airfed_acquisition.plantower import Particulates, encode

# Made-up but ordinary proportions, for what the air does not say.
_PM1_0_PER_PM2_5 = 0.7
_PM10_PER_PM2_5 = 1.3
_COUNTS_PER_PM2_5 = (150, 45, 8, 0.8, 0.2, 0.05)


class FakePmsa003i:
    """Absent from the bus while its air has no PM2.5."""

    def __init__(self, air: AirNow) -> None:
        self._air = air

    @property
    def present(self) -> bool:
        return self._air().pm2_5 is not None

    def read(self, register: int, length: int) -> bytes:
        air = self._air()
        pm2_5 = air.pm2_5 or 0
        atmospheric = (
            _PM1_0_PER_PM2_5 * pm2_5 if air.pm1_0 is None else air.pm1_0,
            pm2_5,
            _PM10_PER_PM2_5 * pm2_5 if air.pm10 is None else air.pm10,
        )
        # The two channels agree in clean air, and CF=1 reads half as much again in smoke.
        cf1_gain = 1 + min(max(pm2_5 - 30, 0) / 140, 0.5)
        values = (
            *(cf1_gain * value for value in atmospheric),
            *atmospheric,
            *(count * pm2_5 for count in _COUNTS_PER_PM2_5),
        )
        return encode(Particulates(*(min(round(value), 0xFFFF) for value in values)))[:length]

    def write(self, register: int, value: int) -> None:
        """The sensor has nothing to set."""
