"""Makes one station's messages wrong on their way to the coordinator."""

from contextlib import contextmanager
from typing import NamedTuple
from unittest.mock import patch

from airfed.federation import codec, tensors
from airfed.federation.coordinator import Coordinator
from airfed.federation.messages import Acceptance, Reply
from airfed.federation.provenance import Holding
from airfed.federation.score import Score


class Fault(NamedTuple):
    """`boasts` reports an ever smaller error, over a huge count."""

    factor: float = 1
    samples: int | None = None
    boasts: bool = False


UNSCREENED = {"clip": 0, "weight_cap": 0, "drop_opposed": False, "best_by_majority": False}
FAULTS = {
    "huge": Fault(factor=1e4),
    "flipped": Fault(factor=-1),
    "huge count": Fault(samples=10**9),
    "all three, and false scores": Fault(-1e4, 10**9, boasts=True),
}


@contextmanager
def faulty(station, fault):
    receive = Coordinator.receive

    def meddle(coordinator, sender, message, now_s):
        state, wrong = coordinator.state, {}
        if sender == station and isinstance(message, Acceptance) and fault.samples:
            wrong["holding"] = Holding(samples=fault.samples)
        if sender == station and isinstance(message, Reply) and message.change:
            change = codec.decode(message.change, state.model, state.job.compression)
            scaled = tensors.scale(change, fault.factor)
            wrong["change"] = codec.encode(scaled, {}, state.job.compression).data
            if fault.boasts:
                wrong["score"] = Score(
                    count=10**9, error_sum=1e12 / state.round, reference_sum=1e12
                )
        return receive(coordinator, sender, message.model_copy(update=wrong), now_s)

    with patch.object(Coordinator, "receive", meddle):
        yield
