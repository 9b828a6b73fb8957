"""The quick ways of counting and cutting give what the plain ones do."""

import numpy as np
import pytest

from gcor_cli.core.arrays import ratio
from gcor_cli.engine.count import dense, grouped
from gcor_cli.engine.count.tiles import lone_pair
from gcor_cli.engine.levels.levels import Levels, code_type
from gcor_cli.engine.strata import _bin_ends, _finer_in_the_tails
from gcor_cli.stats.cells import DenseCells, StackedCells, running_sums, taken


@pytest.mark.parametrize("rows", [1, 63, 64, 65, 1000, 70_001])
@pytest.mark.parametrize("sizes", [(3, 5), (256, 2), (300, 257), (2, 70_000)])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_every_row_reaches_its_cell(random, rows, sizes, is_weighted):
    codes = [random.integers(size, size=rows).astype(code_type(size)) for size in sizes]
    columns = [Levels(own, np.bincount(own, minlength=size)) for own, size in zip(codes, sizes, strict=True)]
    weights, expected = random.integers(1, 9, rows) / 4 if is_weighted else None, np.zeros(sizes)
    np.add.at(expected, tuple(codes), weights if is_weighted else 1)
    tile = lone_pair(columns)
    np.testing.assert_array_equal(dense.tables(columns, tile, weights)[0], expected)
    np.testing.assert_array_equal(grouped.occupied_cells(columns, tile, weights).whole()[0], expected)


def test_stacked_tables_give_the_same_sums(random):
    counts = random.integers(9, size=(2, 10 * 3, 4))
    stacked, plain = DenseCells(counts).split(10), DenseCells(counts.reshape(20, 3, 4))
    assert isinstance(stacked, StackedCells)
    x, y = random.random((2, 20, 3)), random.random((2, 20, 4))
    for measure in (
        lambda cells: cells.products(list(x), list(y)),
        lambda cells: cells.running(),
        lambda cells: cells.transposed().running(),
        lambda cells: running_sums(cells.margins((20, 3, 4))[0]),
        lambda cells: taken(cells.margins((20, 3, 4))[1], np.array([7, 0, 7])),
    ):
        np.testing.assert_allclose(measure(stacked), measure(plain))


@pytest.mark.parametrize("warp", [np.asarray, _finer_in_the_tails])
@pytest.mark.parametrize(("levels", "bins"), [(4, 3), (64, 6), (100, 37)])
def test_a_stratum_is_cut_at_its_mid_ranks(random, warp, levels, bins):
    counts = random.poisson(random.exponential(size=(50, 1)), (50, levels)).astype(np.uint16)
    counts[0] = 0
    ranks = ratio(counts.cumsum(axis=1) - counts / 2, counts.sum(axis=1, keepdims=True), 0)
    bin_of = np.minimum(warp(ranks) * bins + 1e-9, bins - 1).astype(int)
    np.testing.assert_array_equal(
        _bin_ends(counts, bins, warp), (bin_of[:, :, None] <= np.arange(bins)).sum(axis=1)
    )
