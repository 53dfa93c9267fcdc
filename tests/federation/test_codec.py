from contextlib import suppress

import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from airfed.errors import MessageError
from airfed.federation import codec, tensors
from airfed.federation.messages import Order, unpack_message


def random_change(seed):
    random = np.random.default_rng(seed)
    return {
        "matrix": random.normal(0, 0.01, (128, 64)).astype(np.float32),
        "scalar": np.array(random.normal(), np.float32),
        "frozen": np.zeros(5, np.float32),
    }


def test_a_change_shrinks_more_than_eightfold():
    change = random_change(0)

    assert len(codec.encode(change, {}, "delta").data) < len(tensors.dump(change)) / 8


def test_what_rounding_loses_is_sent_later():
    wanted, arrived, carry = {}, {}, {}
    for seed in range(50):
        change = random_change(seed)
        data, carry = codec.encode(change, carry, "delta")
        wanted = tensors.add(change, wanted)
        arrived = tensors.add(codec.decode(data, change, "delta"), arrived)

    for name, total in tensors.add(arrived, carry).items():
        np.testing.assert_allclose(total, wanted[name], atol=1e-5)
    assert np.abs(carry["matrix"]).max() < 0.003


def test_without_compression_a_change_arrives_exactly():
    change = random_change(1)
    change["matrix"] = change["matrix"].T

    decoded = codec.decode(codec.encode(change, {}, "none").data, change, "none")

    assert tensors.sha256(decoded) == tensors.sha256(change)


def test_a_change_that_would_inflate_past_the_model_is_refused():
    with pytest.raises(MessageError, match="does not hold the model's"):
        codec.decode(bytes(12) + zstandard.compress(bytes(10**7)), random_change(0), "delta")


@given(st.data())
def test_a_damaged_change_is_refused_or_still_fits_the_model(data):
    change = random_change(0)
    damaged = bytearray(codec.encode(change, {}, "delta").data)
    at = data.draw(st.integers(0, 40))
    damaged[at : data.draw(st.sampled_from([at + 1, None]))] = data.draw(st.binary(max_size=4))

    with suppress(MessageError):
        decoded = codec.decode(bytes(damaged), change, "delta")
        assert tensors.same_layout(decoded, change)
        assert tensors.all_finite(decoded)


@given(st.integers(0, 200), st.binary(min_size=1, max_size=3))
def test_a_damaged_message_is_refused_or_still_well_typed(at, noise):
    damaged = bytearray(Order(goal="train", counted=0, model=random_change(0)).pack())
    damaged[at : at + len(noise)] = noise

    with suppress(MessageError):
        assert isinstance(unpack_message(bytes(damaged)), Order)
