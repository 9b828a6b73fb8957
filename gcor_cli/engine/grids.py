"""A pair's table in a size that can be looked at, with readable labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Floats, Ints, ratio
from gcor_cli.engine.count import choose_engine, count
from gcor_cli.engine.count.tiles import lone_pair
from gcor_cli.engine.dataset import Binned, Coded
from gcor_cli.engine.levels import Levels, merged
from gcor_cli.execute import Store

MISSING_LABEL = "(missing)"
OVERVIEW_LEVELS = 15


@dataclass(frozen=True, eq=False)
class Axis:
    levels: Levels
    labels: list[str]


@dataclass(frozen=True, eq=False)
class Grid:
    x_labels: Sequence[str]
    y_labels: Sequence[str]
    counts: Ints
    """A row for each level of x."""

    @property
    def expected(self) -> Floats:
        """The counts under independence."""
        products = np.outer(self.counts.sum(axis=1, dtype=float), self.counts.sum(axis=0))
        return ratio(products, np.array(self.counts.sum(), float), 0)

    @property
    def lift(self) -> Floats:
        return ratio(self.counts.astype(float), self.expected, np.nan)


def axes(binned: Binned, most: int) -> list[Axis]:
    """With at most `most` levels: neighbouring bins merge, and the rarest categories become one."""
    store, k = binned.executor.store, binned.run.k
    columns = (replace(column, numbers=None) for column in binned.columns)
    return list(
        binned.executor.map(partial(_axis, k, most, store), columns, lambda column: [column.levels[k].codes])
    )


def grids(binned: Binned, sides: Sequence[Axis], pairs: Sequence[tuple[int, int]]) -> Iterator[Grid]:
    engine = choose_engine(binned.dataset.engine, binned.run.n, len(pairs))
    drops_missing = binned.run.method.drops_missing

    def grid(pair: tuple[int, int]) -> Grid:
        x, y = (sides[position] for position in pair)
        columns = [x.levels, y.levels]
        counts = count(columns, lone_pair(columns), engine).as_array()[0]
        height, width = (side.size - (side.has_missing and drops_missing) for side in columns)
        return Grid(x.labels[:height], y.labels[:width], counts[:height, :width])

    return binned.executor.map(grid, pairs, lambda pair: [sides[position].levels.codes for position in pair])


def _axis(k: int, most: int, store: Store, column: Coded) -> Axis:
    levels = column.levels[k]
    size, room = levels.size - levels.has_missing, most - levels.has_missing
    if column.kind == "categorical" and size > room:
        kept = np.sort(np.argsort(-levels.counts[:size], kind="stable")[: room - 1])
        group = np.full(size, room - 1)
        group[kept] = np.arange(room - 1)
        labels = [*_texts(column, levels, kept, kept), f"({size - len(kept):,} others)"]
    else:
        step = ceil(size / room)
        firsts = np.arange(0, size, step)
        group = np.arange(size) // step
        labels = _texts(column, levels, firsts, np.minimum(firsts + step, size) - 1)
    if levels.has_missing:
        group = np.concatenate([group, [len(labels)]])
        labels.append(MISSING_LABEL)
    if len(labels) < levels.size:
        counts = np.bincount(group, levels.counts).astype(np.int64)
        codes = merged(levels.codes, group, store)
        levels = Levels(codes, counts, levels.has_missing, np.empty(0), np.empty(0))
    return Axis(levels, labels)


def _texts(column: Coded, levels: Levels, firsts: Ints, lasts: Ints) -> list[str]:
    bounds = pl.concat([pl.Series(levels.lows[firsts]).alias(""), pl.Series(levels.highs[lasts]).alias("")])
    if column.dtype.is_temporal() or column.dtype == pl.Boolean:
        bounds = bounds.cast(column.dtype)
    texts = _spell(bounds)
    lows, highs = texts[: len(firsts)], texts[len(firsts) :]
    return [low if low == high else f"{low} to {high}" for low, high in zip(lows, highs, strict=True)]


def _spell(values: pl.Series) -> list[str]:
    """As briefly as keeps the labels of different levels apart."""
    if values.dtype.is_float():
        numbers = values.to_list()
        for digits in range(3, 18):
            texts = [_number(number, digits) for number in numbers]
            if len(set(texts[: len(texts) // 2])) == len(texts) // 2:
                break
        return texts
    if values.dtype == pl.Duration:
        return values.dt.to_string("polars").to_list()
    if values.dtype == pl.Datetime:
        clock = values.dt.time().to_physical()
        return values.dt.to_string(
            "%F %T%.f" if (clock % (60 * 10**9)).max() else "%F %R" if clock.max() else "%F"
        ).to_list()
    return values.cast(pl.String).to_list()


def _number(number: float, digits: int) -> str:
    whole_digits = len(f"{abs(number):.0f}")
    return f"{number:.{max(digits, whole_digits) if whole_digits <= 15 else digits}g}"
