"""Which examples each local step takes. torch's random state decides."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice

import torch

from airfed.federation.job import Job


def batches_of(job: Job, sizes: Sequence[int], steps: int = 0) -> Iterator[torch.Tensor]:
    """For the job's local work, or else for `steps`.

    Several `sizes` are stations that keep in step: each batch is then one from every station.
    """
    if not (steps := steps or job.steps):
        return (batch for _ in range(job.epochs) for batch in _one_pass(job, sizes))
    size = min(job.batch_size * len(sizes), sum(sizes))
    passes = (_one_pass(job, sizes) for _ in range(steps))
    # A step on the few examples left at the end of a pass would be a poor one.
    return islice((b for one in passes for b in one if 2 * len(b) > size), steps)


def steps_in_a_pass(job: Job, sizes: Sequence[int]) -> int:
    """Stations in step take batches in proportion to their data, so that all end together."""
    return math.ceil(sum(sizes) / (job.batch_size * len(sizes)))


def _one_pass(job: Job, sizes: Sequence[int]) -> Sequence[torch.Tensor]:
    if len(sizes) == 1:
        return list(torch.randperm(sizes[0]).split(job.batch_size))
    shares = (
        (torch.randperm(size) + start).tensor_split(steps_in_a_pass(job, sizes))
        for size, start in zip(sizes, accumulate(sizes, initial=0), strict=False)
    )
    return [batch for parts in zip(*shares, strict=True) if len(batch := torch.cat(parts))]
