"""Who is in a run, and which of them a round asks."""

import math
from collections.abc import Collection

import numpy as np
from pydantic import ConfigDict

from airfed.federation.job import Job
from airfed.federation.provenance import Holding
from airfed.federation.record import Record

_LONGEST_REST_ROUNDS = 64


class Member(Record):
    """A station that has accepted the run. `holds` is the hash of its model, as last heard."""

    model_config = ConfigDict(frozen=False)

    holding: Holding
    holds: str = ""
    counted: int = 0
    present: bool = True
    misses: int = 0
    back_in_round: int = 0
    bytes_up: int = 0
    bytes_down: int = 0

    def miss(self, round_number: int) -> None:
        """A dead station thus costs one wait, and one that is always too slow ever fewer."""
        self.present = False
        self.back_in_round = round_number + min(2**self.misses, _LONGEST_REST_ROUNDS)
        self.misses += 1


class Roster(Record):
    """A member that has since declined stays a member, for the sake of its figures."""

    members: dict[str, Member] = {}
    declined: dict[str, str] = {}
    postponed: dict[str, str] = {}

    def holdings(self) -> dict[str, Holding]:
        return {station: member.holding for station, member in sorted(self.members.items())}

    def willing(self) -> list[str]:
        return sorted(self.members.keys() - self.declined.keys())

    def absentees(self, invited: Collection[str]) -> dict[str, str]:
        """Why each of those who take no part does not."""
        silent = sorted(set(invited) - self.members.keys())
        return dict.fromkeys(silent, "no answer") | self.postponed | self.declined

    def present(self) -> list[str]:
        """Those that have been heard from since they last missed a round."""
        return [station for station in self.willing() if self.members[station].present]

    def sample(self, job: Job, round_number: int, working: Collection[str]) -> list[str]:
        """The stations to train in a round, besides those still working from an earlier one."""
        ready = [
            name for name in self.present() if self.members[name].back_in_round <= round_number
        ]
        if len(ready) < job.min_stations:
            ready = self.willing()
        wanted = math.ceil(round(job.sample_fraction * len(ready), 6)) - len(working)
        idle = [station for station in ready if station not in working]
        count = min(max(wanted, job.min_stations, job.close_after), len(idle))
        drawn = np.random.default_rng([job.seed, round_number]).permutation(len(idle))[:count]
        return [idle[at] for at in sorted(drawn)]
