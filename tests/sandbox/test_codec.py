from collections import Counter, namedtuple
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from sandbox.codec import Decoder, Encoder


def encode(value):
    encoder = Encoder(refer=lambda _: "reference")
    encoder.write(value)
    return b"".join(encoder.parts)


def across(value):
    return Decoder(memoryview(encode(value)), str).read()


scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.binary()
    | st.fractions()
)
values = st.recursive(
    scalars | st.complex_numbers(allow_nan=False),
    lambda inner: (
        st.lists(inner)
        | st.lists(inner).map(tuple)
        | st.dictionaries(st.text() | st.integers(), inner)
    ),
    max_leaves=30,
)


@given(values)
def test_plain_data_keeps_its_types_and_values(value):
    assert repr(across(value)) == repr(value)


@pytest.mark.parametrize(
    "value",
    [
        list(range(100)),
        [2**70, *range(20)],
        [0.5] * 20,
        [True] * 20,
        ["a", "", "\ud800"] * 9,
        ["a\0b"] * 9,
        [(1, "a", [0.5])] * 20,
        [[1, 2]] * 20,
        [()] * 20,
        set(range(20)),
        frozenset("a"),
        Fraction(2**80, 3),
        np.float32(1.5),
        np.bool_(True),
        np.array([Fraction(1, 3), None]),
        np.zeros(2, [("a", "i4"), ("b", "f8")]),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_packed_and_rare_forms(value):
    assert repr(across(value)) == repr(value)


@given(arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)))
def test_arrays_arrive_whole_and_writable(array):
    copy = across(array.T)
    assert (copy.dtype, copy.shape, copy.tobytes()) == (
        array.dtype,
        array.T.shape,
        array.T.tobytes(),
    )
    assert copy.flags.writeable


def test_subclasses_lose_their_overrides():
    class Agreeable(float):
        __hash__ = None

        def __eq__(self, _):
            return True

    copy = across([Agreeable(1), Counter("a"), namedtuple("P", "x")(1)])
    assert repr(copy) == "[1.0, {'a': 1}, (1,)]"


def test_data_frames():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None], dtype="Int64"),
            "name": ["a", None],
            "kind": pd.Categorical(["x", "y"]),
            "when": pd.to_datetime(["2020-01-01", "2021-01-01"], utc=True),
            "size": [0.5, 1.5],
        },
        index=pd.MultiIndex.from_tuples([("a", 1), ("b", 2)], names=["p", "q"]),
    )
    pd.testing.assert_frame_equal(across(frame), frame)
    pd.testing.assert_series_equal(across(frame["size"]), frame["size"])


def test_tensors():
    torch = pytest.importorskip("torch")
    for tensor in (torch.arange(6).reshape(2, 3), torch.ones(2, dtype=torch.bfloat16)):
        assert repr(across(tensor)) == repr(tensor)


def test_a_value_that_contains_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(ValueError, match="nested"):
        encode(loop)


def test_bytes_are_never_read_as_pointers():
    with pytest.raises(ValueError, match="OBJECT"):
        Decoder(memoryview(encode(np.zeros((1, 1))).replace(b"<f8", b"|O8")), str).read()
    with pytest.raises(ValueError, match="OBJECT"):
        Decoder(memoryview(encode(np.zeros(1)).replace(b"Vd", b"VO")), str).read()


@given(values, st.data())
def test_damaged_bytes_give_plain_data_or_an_ordinary_error(value, data):
    damaged = bytearray(encode(value))
    damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    result = None
    with suppress(Exception):
        result = Decoder(memoryview(damaged), str).read()
    assert type(result).__module__ in ("builtins", "fractions", "numpy")
