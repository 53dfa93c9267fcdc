"""Made-up air, for demos and tests. It is plausible, and describes no real place."""

import math
import random
from functools import lru_cache

from airfed.air.humidity import relative_humidity_pct
from airfed.air.quantities import Air
from airfed.clock import DAY_S, HOUR_S

_EPISODE_SLOT_H = 120
_EPISODE_CHANCE = 0.4


class SimulatedAir:
    """The air at one site, as a pure function of the site's name and the time.

    All sites share their fronts and episodes, as in one town, and differ in level and noise.
    """

    def __init__(self, site: str) -> None:
        self._site = site
        self._typical_pm2_5 = 10 + 8 * _draw(site, 0)

    def at(self, time_s: float) -> Air:
        hour = time_s / HOUR_S
        day_angle = 2 * math.pi * (time_s % DAY_S) / DAY_S
        # High pressure brings still, dirty air; a front clears it.
        anticyclone = _wander("fronts", hour / 60) + 0.4 * _wander("showers", hour / 14)
        rush_hours = 0.25 * math.cos(2 * day_angle - 4.2) + 0.2 * math.cos(day_angle)
        local = 0.2 * _wander(self._site, hour / 3)
        noise = random.Random(f"{self._site} {time_s:.0f}")

        pm2_5 = self._typical_pm2_5 * math.exp(0.7 * anticyclone + rush_hours + local)
        pm2_5 = (pm2_5 + _episode(hour)) * noise.lognormvariate(0, 0.04)
        mean_c = 11 + 5 * _wander("warmth", hour / 90)
        temperature_c = mean_c - 4.5 * math.cos(day_angle - 0.8) + noise.gauss(0, 0.1)
        return Air(
            pm1_0=round(0.68 * pm2_5, 1),
            pm2_5=round(pm2_5, 1),
            pm10=round(pm2_5 * (1.4 + 0.2 * _wander("dust", hour / 20)), 1),
            temperature_c=round(temperature_c, 2),
            humidity_pct=round(relative_humidity_pct(temperature_c, mean_c - 7 - anticyclone), 2),
            pressure_hpa=round(1012 + 11 * anticyclone + noise.gauss(0, 0.05), 2),
        )


@lru_cache(maxsize=256)
def _draw(stream: str, index: int) -> float:
    return random.Random(f"{stream}/{index}").random()


def _wander(stream: str, position: float) -> float:
    """Glides between random values in [-1, 1], one at each whole position."""
    index = math.floor(position)
    weight = (1 - math.cos(math.pi * (position - index))) / 2
    return 2 * ((1 - weight) * _draw(stream, index) + weight * _draw(stream, index + 1)) - 1


def _episode(hour: float) -> float:
    """Extra PM2.5 from smoke that now and then drifts in for half a day."""
    slot, within = divmod(hour, _EPISODE_SLOT_H)
    if _draw("episodes", int(slot)) > _EPISODE_CHANCE:
        return 0.0
    peak_hour = 20 + 80 * _draw("episode times", int(slot))
    height = 25 + 70 * _draw("episode heights", int(slot))
    return height * math.exp(-(((within - peak_hour) / 6) ** 2))
