import contextlib

import msgspec
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from rlgrade.calls.wire import flatten, restore

seeded = settings(derandomize=True, deadline=None, database=None)
scalars = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
)
plain = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner, inner)
        | st.dictionaries(scalars | st.tuples(scalars), inner)
        | st.sets(scalars)
    ),
    max_leaves=10,
)


def round_trip(value):
    return restore(msgspec.msgpack.decode(msgspec.msgpack.encode(flatten(value, id))), str)


@seeded
@given(plain)
def test_plain_data_survives(value):
    assert round_trip(value) == value


@seeded
@given(
    arrays.arrays(
        arrays.floating_dtypes() | arrays.integer_dtypes(),
        arrays.array_shapes(min_dims=0, min_side=0),
    )
)
def test_arrays_survive(array):
    np.testing.assert_array_equal(round_trip(array.T), array.T, strict=True)


tags = st.sampled_from(["array", "int", "dict", "set", "list", "handle", "O", "|O8", "<f8", "V9"])


@seeded
@given(st.recursive(scalars | tags, lambda inner: st.lists(inner, max_size=4), max_leaves=10))
def test_a_forged_reply_is_plain_data_or_an_expected_error(flat):
    with contextlib.suppress(ValueError, TypeError):
        value = restore(flat, str)
        assert not isinstance(value, np.ndarray) or value.dtype.kind in "biufc"
