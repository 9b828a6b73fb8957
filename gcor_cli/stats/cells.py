"""Many pairs' contingency tables, held whole or as their occupied cells.

Formulas see both alike: they transform `counts` cell by cell, by any function that keeps 0
at 0, and then take weighted sums.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gcor_cli.core.arrays import Floats, Ints, dot

SHORT_ROW = 32
# Tables with more levels than these are long enough for numpy as they are.
STACKED_LEVELS = 64


def lies_across(values: NDArray[np.generic]) -> bool:
    """Whether the first axis is the one that is contiguous in memory, as in `StackedCells`."""
    return values.flags.fnc


def taken[Item: np.generic](values: NDArray[Item], rows: Ints) -> NDArray[Item]:
    """`values[rows]`, laid out as `values` is."""
    found: NDArray[Item] = (
        values.T.take(rows, axis=-1).T if lies_across(values) else values.take(rows, axis=0)
    )
    return found


def running_sums(values: Floats) -> Floats:
    """Along each row."""
    return (np.tri(values.shape[1]) @ values.T).T if lies_across(values) else values.cumsum(axis=1)


class Cells(ABC):
    def __init__(self, counted: Ints | Floats) -> None:
        self._counted = counted

    @property
    def counts(self) -> Floats:
        self._counted = counts = self._counted.astype(np.float64, copy=False)
        return counts

    @cached_property
    def squares(self) -> Floats:
        """They are all that the plain scores need."""
        return np.square(self._counted, dtype=np.float64)

    @abstractmethod
    def row_sums(self, terms: Floats, y_weights: Floats) -> Floats:
        """Σⱼ termsᵢⱼ · y_weightsⱼ, for each pair and each level i of x."""

    @abstractmethod
    def column_sums(self, terms: Floats, x_weights: Floats) -> Floats:
        """Σᵢ termsᵢⱼ · x_weightsᵢ, for each pair and each level j of y."""

    @abstractmethod
    def products(self, x_terms: Sequence[Floats], y_terms: Sequence[Floats]) -> Floats:
        """Σₘ x_termsₘᵢ · y_termsₘⱼ for each cell, in the shape of `counts`."""

    @abstractmethod
    def running(self) -> Floats:
        """Each cell's count plus those before it in its row: a new array in the shape of `counts`."""

    @abstractmethod
    def transposed(self) -> Cells:
        """With x and y exchanged."""

    @abstractmethod
    def split(self, parts: int) -> Cells:
        """Each table cut across its rows into so many tables."""

    @abstractmethod
    def whole(self) -> Floats:
        """Every cell's count."""

    def as_array(self) -> Ints:
        return self.whole().round().astype(np.int64)

    def margins(self, shape: tuple[int, int, int]) -> tuple[Floats, Floats]:
        """The sums at each level of x, and of y."""
        tables, height, width = shape
        return (
            self.row_sums(self.counts, np.ones((tables, width))),
            self.column_sums(self.counts, np.ones((tables, height))),
        )

    def total(self, terms: Floats, x_weights: Floats, y_weights: Floats) -> Floats:
        """Σᵢⱼ termsᵢⱼ · x_weightsᵢ · y_weightsⱼ, for each pair."""
        return dot(self.row_sums(terms, y_weights), x_weights)


class DenseCells(Cells):
    # Long sums use einsum, not matmul: BLAS adds in an order that depends on its thread count.

    def row_sums(self, terms: Floats, y_weights: Floats) -> Floats:
        sums: Floats = np.einsum("pij,pj->pi", terms, y_weights)
        return sums

    def column_sums(self, terms: Floats, x_weights: Floats) -> Floats:
        sums: Floats = np.einsum("pij,pi->pj", terms, x_weights)
        return sums

    def products(self, x_terms: Sequence[Floats], y_terms: Sequence[Floats]) -> Floats:
        if len(x_terms) == 1:
            return x_terms[0][:, :, None] * y_terms[0][:, None, :]
        products: Floats = np.stack(x_terms, axis=2) @ np.stack(y_terms, axis=1)
        return products

    def running(self) -> Floats:
        width = self.counts.shape[2]
        # On short rows a product is up to three times quicker.
        return self.counts @ np.tri(width).T if width <= SHORT_ROW else self.counts.cumsum(axis=2)

    def transposed(self) -> Cells:
        return DenseCells(self.counts.transpose(0, 2, 1))

    def split(self, parts: int) -> Cells:
        pairs, height, width = self._counted.shape
        tables: NDArray[Any] = self._counted.reshape(pairs * parts, height // parts, width)
        if max(tables.shape[1:]) > min(parts, STACKED_LEVELS):
            return DenseCells(tables)
        return StackedCells(np.asfortranarray(tables))

    def whole(self) -> Floats:
        return self.counts


class StackedCells(DenseCells):
    """Many small tables, with the same cell of all of them side by side in memory.

    numpy's inner loops then run over the tables, and not over a few levels, which is several times as fast.
    """

    def products(self, x_terms: Sequence[Floats], y_terms: Sequence[Floats]) -> Floats:
        x, y = (np.stack([term.T for term in terms]) for terms in (x_terms, y_terms))
        products: Floats = np.einsum("mip,mjp->pij", x, y)
        return products

    def running(self) -> Floats:
        running = self.counts.copy(order="K")
        for level in range(1, running.shape[2]):
            running[:, :, level] += running[:, :, level - 1]
        return running

    def transposed(self) -> Cells:
        return StackedCells(self.counts.transpose(0, 2, 1))

    def margins(self, shape: tuple[int, int, int]) -> tuple[Floats, Floats]:
        return self.counts.sum(axis=2), self.counts.sum(axis=1)


class SparseCells(Cells):
    def __init__(self, shape: tuple[int, int, int], occupied: Ints, counts: Ints | Floats) -> None:
        """`occupied` are positions in the flattened `shape`, in ascending order."""
        super().__init__(counts.astype(np.float64))
        self._pairs, self._height, self._width = shape
        self._x_level, y_level = np.divmod(occupied.astype(np.intp), self._width)
        self._y_level = self._x_level // self._height * self._width + y_level

    def row_sums(self, terms: Floats, y_weights: Floats) -> Floats:
        return self._gather(self._x_level, self._height, terms * y_weights.take(self._y_level))

    def column_sums(self, terms: Floats, x_weights: Floats) -> Floats:
        return self._gather(self._y_level, self._width, terms * x_weights.take(self._x_level))

    def products(self, x_terms: Sequence[Floats], y_terms: Sequence[Floats]) -> Floats:
        terms = (x.take(self._x_level) * y.take(self._y_level) for x, y in zip(x_terms, y_terms, strict=True))
        return sum(terms, np.zeros_like(self.counts))

    def running(self) -> Floats:
        rows = np.bincount(self._x_level, self.counts)
        running: Floats = self.counts.cumsum() - (rows.cumsum() - rows).take(self._x_level)
        return running

    def transposed(self) -> Cells:
        occupied = self._y_level * self._height + self._x_level % self._height
        order = np.argsort(occupied)
        return SparseCells((self._pairs, self._width, self._height), occupied[order], self.counts[order])

    def split(self, parts: int) -> Cells:
        occupied = self._x_level * self._width + self._y_level % self._width
        return SparseCells((self._pairs * parts, self._height // parts, self._width), occupied, self.counts)

    def whole(self) -> Floats:
        counts = np.zeros((self._pairs * self._height, self._width))
        counts[self._x_level, self._y_level % self._width] = self.counts
        return counts.reshape(self._pairs, self._height, self._width)

    def _gather(self, level: Ints, levels: int, terms: Floats) -> Floats:
        sums = np.bincount(level, terms, minlength=self._pairs * levels)
        return sums.astype(np.float64, copy=False).reshape(self._pairs, levels)
