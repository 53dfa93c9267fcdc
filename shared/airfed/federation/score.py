"""Errors as sums, so that stations' scores can be pooled without sharing any example."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import Annotated

from pydantic import AfterValidator, Field

from airfed.federation.record import Record

# Holding sums to this keeps them finite and storable, whatever a faulty station claims.
_MAX_SUM = 1e100
_MAX_COUNT = 2**40
Sum = Annotated[float, Field(ge=0), AfterValidator(lambda value: min(value, _MAX_SUM))]
Count = Annotated[int, Field(ge=0), AfterValidator(lambda value: min(value, _MAX_COUNT))]


class Score(Record):
    """Sums over `count` examples. The reference is the task's naive predictor, if it has one."""

    count: Count = 0
    error_sum: Sum = 0
    reference_sum: Sum = 0
    detail_sums: dict[str, tuple[Sum, ...]] = {}

    @property
    def error(self) -> float | None:
        return self.error_sum / self.count if self.count else None

    @property
    def reference_error(self) -> float | None:
        return self.reference_sum / self.count if self.count else None

    @property
    def relative_error(self) -> float | None:
        """Error over the reference's, which stays comparable when stations come and go."""
        return self.error_sum / self.reference_sum if self.reference_sum else self.error


def pool(scores: Iterable[Score]) -> Score:
    """The score of all the examples together."""
    count, error_sum, reference_sum = 0, 0.0, 0.0
    details: dict[str, tuple[float, ...]] = {}
    for score in scores:
        count += score.count
        error_sum += score.error_sum
        reference_sum += score.reference_sum
        for name, sums in score.detail_sums.items():
            pairs = zip_longest(details.get(name, ()), sums, fillvalue=0.0)
            details[name] = tuple(a + b for a, b in pairs)
    return Score(count=count, error_sum=error_sum, reference_sum=reference_sum, detail_sums=details)
