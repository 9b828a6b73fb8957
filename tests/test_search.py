import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gcor_cli.engine.levels.levels import code_type
from gcor_cli.engine.levels.search import FEWEST_ROWS, distinct, search


def assert_finds_what_numpy_does(tops, values):
    np.testing.assert_array_equal(search(tops, values, code_type(len(tops))), tops.searchsorted(values))


@given(
    arrays(
        st.sampled_from([np.float64, np.float32, np.int64, np.uint64, np.int8, np.uint8]),
        st.integers(1, 40),
        elements={"allow_nan": False},
    ),
    st.integers(1, 3),
)
@example(np.array([-0.0, 0.0, 1.0, -1.0]), 1)
@example(np.array([-np.inf, np.inf, np.inf]), 1)
@example(np.array([-1.7e308, 1.7e308, 1.6e308]), 1)
@example(np.array([0.0, np.inf]), 1)
@example(np.int8([-128, 0, 1, 100]), 1)
@example(2**62 + np.arange(9), 1)
def test_any_numbers_fall_in_the_bins_that_a_binary_search_finds(values, step):
    tops = np.unique(values)[::-step][::-1]
    for zero in (0.0, -0.0):
        assert_finds_what_numpy_does(
            np.where(tops == 0, zero, tops).astype(tops.dtype) if tops.dtype.kind == "f" else tops,
            np.tile(values, FEWEST_ROWS),
        )


@given(
    arrays(
        st.sampled_from([np.float64, np.float32, np.int64, np.uint64, np.int8, np.bool_]),
        st.integers(0, 40),
        elements={"allow_nan": False},
    )
)
@example(np.array([0.0, -0.0, 5e-324, 0.0, -5e-324]))
@example(np.array([np.inf, 1.7e308, -np.inf, np.inf, -1.7e308]))
@example(2**62 - np.arange(9) % 4)
@example(1 - np.arange(9) * 2.0**-53)
def test_the_distinct_values_are_those_that_numpy_finds(values):
    expected = np.unique(values, return_inverse=True, return_counts=True)
    for found, wanted in zip(distinct(values), expected, strict=True):
        np.testing.assert_array_equal(found, wanted)


@pytest.mark.parametrize("bins", [2, 256, 5_000])
def test_a_long_tail_falls_in_the_right_bins(random, bins):
    values = np.exp(5 * random.normal(size=150_000))
    assert_finds_what_numpy_does(np.sort(values)[::-1][:: len(values) // bins][:bins][::-1], values)
