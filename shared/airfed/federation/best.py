"""The model that has validated best so far."""

from statistics import median

from airfed.federation.record import Record
from airfed.federation.score import Score, pool
from airfed.federation.screening import FEWEST_TO_OUTVOTE
from airfed.federation.tensors import Tensors


class Best(Record):
    """`round` made it, `scores` are what stations said of it, and `since` later ones lost to it."""

    model: Tensors
    round: int
    scores: dict[str, Score]
    since: int = 0

    def is_beaten_by(self, scores: dict[str, Score], *, by_majority: bool) -> bool | None:
        """Stations that scored both models decide, since their air differs more than models do.

        None means that too few stations have spoken to tell.
        """
        both = sorted(scores.keys() & self.scores.keys())
        if not by_majority:
            new, old = (_error(said, both or sorted(said)) for said in (scores, self.scores))
            return new < old
        if len(both) >= min(len(self.scores), 2):
            votes = [_error(scores, [one]) < _error(self.scores, [one]) for one in both]
            return 2 * sum(votes) > len(votes)
        if len(scores) < FEWEST_TO_OUTVOTE:
            return None
        new, old = (median(_error(said, [one]) for one in said) for said in (scores, self.scores))
        return new < old


def _error(scores: dict[str, Score], stations: list[str]) -> float:
    return pool(scores[station] for station in stations).relative_error or 0
