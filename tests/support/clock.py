from airfed.clock import HOUR_S

# 2026-03-01T00:00:00Z
START_HOUR = 492_312


class FakeClock:
    """Stands still until something sleeps."""

    def __init__(self):
        self.elapsed_s = 0.0

    def time(self):
        return START_HOUR * HOUR_S + self.elapsed_s

    def monotonic(self):
        return 1000 + self.elapsed_s

    def sleep(self, seconds):
        self.elapsed_s += seconds
