"""Does the stations' work, here or in a process for each core."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from airfed.errors import TrainingError
from airfed.federation.job import Job
from airfed.federation.tensors import Tensors
from airfed.federation.work import Outcome, Work
from airfed_lab import pool

if TYPE_CHECKING:
    from airfed.learning.trainer import Trainer

# The stations whose examples a process keeps ready.
_TRAINERS_KEPT = 64

Data = Mapping[str, Tensors]
# For each station, the keys of the data that it trains on: its own, or everyone's.
Shares = Mapping[str, Sequence[str]]


class Crew(NamedTuple):
    """Work that fails gives the reason in place of an outcome."""

    submit: Callable[[Work], Future[Outcome | str]]
    random_weights: Callable[[], Tensors]


class _Hand:
    def __init__(self, job: Job, data: Data, shares: Shares, in_step: bool = False) -> None:
        from airfed.learning.network import Network
        from airfed.learning.trainer import Trainer

        network = Network(job)
        self.random_weights = network.weights()

        @lru_cache(_TRAINERS_KEPT)
        def trainer_for(station: str) -> Trainer:
            return Trainer(network, *(data[key] for key in shares[station]), in_step=in_step)

        self._trainer_for: Callable[[str], Trainer] = trainer_for

    def do(self, work: Work) -> Outcome | str:
        try:
            return self._trainer_for(work.station).do(work)
        except TrainingError as error:
            return str(error)

    def submit(self, work: Work) -> Future[Outcome | str]:
        done: Future[Outcome | str] = Future()
        done.set_result(self.do(work))
        return done


@contextmanager
def crew_for(job: Job, data: Data, shares: Shares, cores: int, in_step: bool) -> Iterator[Crew]:
    """With more than one core, this process never imports torch."""
    if cores == 1 or in_step:
        hand = _Hand(job, data, shares, in_step)
        yield Crew(hand.submit, lambda: hand.random_weights)
        return
    with pool.processes(min(cores, len(shares)), partial(_hire, job, data, shares)) as processes:
        yield Crew(
            lambda work: processes.submit(_do, work), lambda: processes.submit(_weights).result()
        )


_hand: _Hand


def _hire(job: Job, data: Data, shares: Shares) -> None:
    global _hand
    _hand = _Hand(job, data, shares)


def _do(work: Work) -> Outcome | str:
    return _hand.do(work)


def _weights() -> Tensors:
    return _hand.random_weights
