"""Does what a station is ordered to. The worker and the simulator both call it."""

import hashlib
import time
from collections.abc import Sequence
from functools import partial

import numpy as np

from airfed.federation import buffers
from airfed.federation.reports import Usage
from airfed.federation.score import Score, pool
from airfed.federation.strategies.base import Fitted, Nudge, Slope, Trained
from airfed.federation.tensors import Tensors
from airfed.federation.work import Outcome, Work
from airfed.learning.batches import batches_of
from airfed.learning.cost import FORWARD_SHARE
from airfed.learning.network import Network
from airfed.learning.plugins import strategy_for
from airfed.learning.task import Examples, Split


class _LocalData:
    """It keeps the model's buffers, which a strategy never sees."""

    def __init__(
        self, network: Network, examples: Examples, sizes: Sequence[int], work: Work, scored: int
    ) -> None:
        self._network, self._examples, self._sizes = network, examples, sizes
        self._station, self._scored = work.station, scored
        self._seed = seed_of(network.job.seed, work.station, work.round)
        self.rate = network.job.rate_in(work.round, work.station)
        self.buffers = buffers.apart(work.model)[1]

    @property
    def work_done(self) -> float:
        examples = self._network.examples_seen + FORWARD_SHARE * self._scored
        return examples / min(self._network.job.batch_size, len(self._examples.inputs))

    def fit(self, model: Tensors, nudge: Nudge | None = None, steps: int = 0) -> Fitted:
        batches = batches_of(self._network.job, self._sizes, steps)
        fitted = self._network.fit(
            model | self.buffers,
            self._examples,
            self.rate,
            self._seed,
            batches=batches,
            nudge=nudge,
        )
        parameters, self.buffers = buffers.apart(fitted.model)
        return fitted._replace(model=parameters)

    def slope(self, model: Tensors, examples: int = 0) -> Slope:
        if not examples:
            slope = self._network.slope(model | self.buffers, self._examples, self._seed)
            self.buffers = buffers.apart(self._network.weights())[1]
            return slope
        seed = seed_of(self._network.job.seed, self._station, 0)
        chosen = np.random.default_rng(seed).permutation(len(self._examples.inputs))[:examples]
        return self._network.slope(model | self.buffers, self._examples.taken(chosen), seed)


class Trainer:
    """Does a station's work on its frozen data. Earlier calls never affect a result.

    Given several stations' data, it trains on it all as one, as central training would. If they
    are `in_step`, each step follows the mean gradient of a batch from every station.
    """

    def __init__(self, network: Network, *data: Tensors, in_step: bool = False) -> None:
        self._network = network
        self._strategy = strategy_for(network.job)
        self._data = data
        self._sizes = [network.task.samples(own) for own in data] if in_step else None
        self._examples: dict[Split, Examples] = {}

    def do(self, work: Work) -> Outcome:
        started_s, cpu_s, network = time.perf_counter(), time.process_time(), self._network
        network.examples_seen = network.batches_seen = 0
        score = self._test(work.model) if work.goal == "test" else self.validate(work.model)
        trained = self._train(work, score.count)._asdict() if work.goal == "train" else {}
        effort = network.cost.effort(network.examples_seen, network.batches_seen, score.count)
        return Outcome(
            score=score,
            compute_s=time.perf_counter() - started_s,
            usage=Usage(effort=effort, cpu_s=time.process_time() - cpu_s),
            **trained,
        )

    def validate(self, model: Tensors) -> Score:
        examples = self.examples("validation")
        if not len(examples.inputs):
            return Score()
        return self._network.task.score(self._network.predict(model, examples.inputs), examples)

    def examples(self, split: Split) -> Examples:
        if split not in self._examples:
            parts = [self._network.task.examples(data, split) for data in self._data]
            self._examples[split] = Examples.joined(parts)
        return self._examples[split]

    def _train(self, work: Work, scored: int) -> Trained:
        examples = self.examples("train")
        sizes = self._sizes or [len(examples.inputs)]
        data = _LocalData(self._network, examples, sizes, work, scored)
        parameters = buffers.apart(work.model)[0]
        trained = self._strategy.train(parameters, work.state, work.instructions, data)
        return trained._replace(model=trained.model | data.buffers)

    def _test(self, model: Tensors) -> Score:
        outputs = partial(self._network.predict, model)
        return pool(self._network.task.test(data, outputs) for data in self._data)


def seed_of(job_seed: int, station: str, round_number: int) -> int:
    """What decides a station's shuffles and dropout in a round."""
    digest = hashlib.sha256(f"{job_seed} {station} {round_number}".encode()).digest()
    return int.from_bytes(digest[:8])
