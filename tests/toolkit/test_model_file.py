"""Saving and loading the toolkit's network."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlgrade_tools import model_file
from rlgrade_tools.model_file import ModelFileError, load, save
from rlgrade_tools.network import Adam, Network


def trained():
    network = Network([2, 3, 1], np.random.default_rng(0), "elu")
    optimizer = Adam(network, 0.05, beta1=0.8)
    optimizer.step(np.arange(13.0))
    return network, optimizer


def packed():
    file = io.BytesIO()
    save(file, *trained(), extras={"curve": [1.5, 2.5], "name": "pôle"})
    return file.getvalue()


def test_training_resumes_exactly():
    network, optimizer = trained()
    model = load(io.BytesIO(packed()))
    for each in (optimizer, model.optimizer):
        each.step(np.ones(13))
    np.testing.assert_array_equal(model.network([1, -2]), network([1, -2]))
    assert model.extras["curve"].tolist() == [1.5, 2.5]
    assert str(model.extras["name"]) == "pôle"


def test_a_refused_model_leaves_the_old_file(tmp_path):
    network, _ = trained()
    save(tmp_path / "model", network)
    with pytest.raises(ModelFileError, match="'odd' is not an array"):
        save(tmp_path / "model", network, extras={"odd": {"a": 1}})
    model = load(str(tmp_path / "model"))
    assert (model.optimizer, model.extras) == (None, {})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rlgrade_model": 2}, "format 2"),
        ({"parameters": None}, "'parameters' is missing"),
        ({"parameters": np.full(13, np.inf)}, "infinity"),
        ({"parameters": np.array([{}])}, "damaged"),
        ({"sizes": [10**9, 10**9]}, "need a vector"),
        ({"sizes": [2.0, 3.0, 1.0]}, "wrong type"),
        ({"activation": "swish"}, "swish"),
        ({"adam_moments": np.zeros((2, 5))}, "does not fit"),
        ({"adam_steps": -1}, "negative"),
        ({"extra_big": np.zeros(2**18)}, "limit of 1 MiB"),
    ],
)
def test_a_bad_file_is_named(change, message, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_BYTES", 2**20)
    arrays = dict(np.load(io.BytesIO(packed()))) | change
    file = io.BytesIO()
    np.savez_compressed(file, **{name: a for name, a in arrays.items() if a is not None})
    with pytest.raises(ModelFileError, match=message):
        load(io.BytesIO(file.getvalue()))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.integers(0, len(packed()) - 1), st.integers(1, 255))
def test_damage_is_refused_or_leaves_the_network_whole(position, flip):
    data = bytearray(packed())
    with pytest.raises(ModelFileError):
        load(io.BytesIO(data[:position]))
    data[position] ^= flip
    try:
        model = load(io.BytesIO(data))
    except ModelFileError:
        return
    np.testing.assert_array_equal(model.network.parameters, trained()[0].parameters)
