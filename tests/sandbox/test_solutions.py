from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandbox.solutions import decode, encode

SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
    | st.binary() | st.fractions() | st.complex_numbers(allow_nan=False) | st.just("$")
)  # fmt: skip
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(SCALARS, inner),
    max_leaves=8,
)


@given(VALUES)
def test_plain_data_comes_back_the_same(value):
    assert repr(decode(encode([value]))) == repr([value])


def test_sets_and_huge_numbers_come_back_the_same():
    value = [{1, (2, 3)}, frozenset("a"), -(10**5000), Fraction(1, 10**5000)]
    assert decode(encode(value)) == value


@pytest.mark.parametrize(
    "array",
    [
        np.random.default_rng(0).random((3, 2)).astype(np.float32),
        np.array([[1 + 2j]]),
        np.empty((0, 3), np.int8),
        np.array([2**70, Fraction(1, 3)]),
        np.uint64(2**63),
        np.array(True),
    ],
)
def test_arrays_keep_their_type_shape_and_bits(array):
    back = decode(encode(array))
    assert type(back) is type(array)
    np.testing.assert_array_equal(back, array, strict=True)


@pytest.mark.parametrize("value", [object(), [print], "x" * 2**23], ids=["object", "code", "long"])
def test_anything_else_is_refused(value):
    with pytest.raises((TypeError, ValueError), match="solution"):
        encode(value)
