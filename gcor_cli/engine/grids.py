"""A pair's table in a size that can be looked at, with readable labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import ceil

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Floats, Ints, ratio
from gcor_cli.core.frozen import frozen
from gcor_cli.core.names import MISSING_LABEL
from gcor_cli.engine.arrange import meeting_orders, natural_order
from gcor_cli.engine.binned import Binned, Coded
from gcor_cli.engine.count import choose_engine, count
from gcor_cli.engine.count.tiles import lone_pair
from gcor_cli.engine.levels.levels import Levels, Merged
from gcor_cli.execute import Store
from gcor_cli.read.unify import PER_SECOND

OVERVIEW_LEVELS = 15
# polars cannot spell a date much further from 1970 than this.
MOST_DAYS = 90_000_000


@frozen
class Axis:
    levels: Levels
    labels: list[str]
    order: Sequence[int]
    """Its levels as people would list them."""
    free: int
    """How many levels at the start of `order` have no order of their own."""


@frozen
class Grid:
    x_labels: Sequence[str]
    y_labels: Sequence[str]
    counts: Ints
    """A row for each level of x."""

    @property
    def expected(self) -> Floats:
        """The counts under independence."""
        products = np.outer(self.counts.sum(axis=1, dtype=float), self.counts.sum(axis=0))
        return ratio(products.astype(float), np.array(self.counts.sum(), float), 0)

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

    weights = binned.weights

    def grid(pair: tuple[int, int]) -> Grid:
        x, y = (sides[position] for position in pair)
        columns = [x.levels, y.levels]
        counts = count(columns, lone_pair(columns), engine, weights).as_array()[0]
        height, width = (side.size - (side.has_missing and drops_missing) for side in columns)
        return Grid(x.labels[:height], y.labels[:width], counts[:height, :width])

    return binned.executor.map(grid, pairs, lambda pair: [sides[position].levels.codes for position in pair])


def arranged(grid: Grid, x: Axis, y: Axis) -> Grid:
    """With bands such as ages in their natural order, and other categories where they meet their partners."""
    xs, ys = (np.array(side.order[:size], int) for side, size in zip((x, y), grid.counts.shape, strict=True))
    x_moves, y_moves = meeting_orders(grid.counts[xs][:, ys], x.free, y.free)
    xs, ys = xs[x_moves], ys[y_moves]
    return Grid([grid.x_labels[i] for i in xs], [grid.y_labels[j] for j in ys], grid.counts[xs][:, ys])


def extremes(column: Coded) -> list[str]:
    """The least and greatest value of an ordered column, or nothing if one is infinite."""
    levels = next(iter(column.levels.values()))
    ends = np.array([0, len(levels.present) - 1])
    texts = _spell(_bounds(column, levels, ends[:1], ends[1:]), distinct=2)
    return [] if {"inf", "-inf"} & set(texts) else texts


def _axis(k: int, most: int, store: Store, column: Coded) -> Axis:
    levels = column.levels[k]
    size, room = levels.size - levels.has_missing, most - levels.has_missing
    if column.kind == "categorical" and size > room:
        kept = np.sort(np.argsort(-levels.counts[:size], kind="stable")[: room - 1])
        group = np.full(size, room - 1)
        group[kept] = np.arange(room - 1)
        named, labels = _texts(column, levels, kept, kept), [f"({size - len(kept):,} others)"]
    else:
        step = ceil(size / room)
        firsts = np.arange(0, size, step)
        group = np.arange(size) // step
        named, labels = _texts(column, levels, firsts, np.minimum(firsts + step, size) - 1), []
    labels = [*named, *labels]
    if levels.has_missing:
        group = np.concatenate([group, [len(labels)]])
        labels.append(MISSING_LABEL)
    if len(labels) < levels.size:
        counts = np.bincount(group, levels.counts).astype(levels.counts.dtype)
        codes = Merged.of(levels.codes, group).kept_in(store)
        levels = replace(levels, codes=codes, counts=counts, lows=np.empty(0), highs=np.empty(0))
    is_text = not levels.is_ordered and isinstance(column.dtype, pl.String | pl.Categorical)
    order = natural_order(named) if is_text else range(len(named))
    rest = range(len(order or ()), len(labels))
    return Axis(levels, labels, [*(order or ()), *rest], 0 if order else len(named))


def _bounds(column: Coded, levels: Levels, firsts: Ints, lasts: Ints) -> pl.Series:
    """The least values of the levels `firsts`, and then the greatest of `lasts`."""
    bounds = pl.concat([pl.Series(levels.lows[firsts]).alias(""), pl.Series(levels.highs[lasts]).alias("")])
    # Bins within strata have labels, and no bounds.
    is_encoded = bounds.dtype != pl.String and (column.dtype.is_temporal() or column.dtype == pl.Boolean)
    return bounds.cast(column.dtype) if is_encoded else bounds


def _texts(column: Coded, levels: Levels, firsts: Ints, lasts: Ints) -> list[str]:
    texts = _spell(_bounds(column, levels, firsts, lasts), distinct=len(firsts))
    lows, highs = texts[: len(firsts)], texts[len(firsts) :]
    return [low if low == high else f"{low} to {high}" for low, high in zip(lows, highs, strict=True)]


def _spell(values: pl.Series, distinct: int) -> list[str]:
    """As briefly as keeps the first `distinct` of them apart."""
    if values.dtype.is_float():
        numbers = values.to_list()
        for digits in range(3, 18):
            texts = [_number(number, digits) for number in numbers]
            if len(set(texts[:distinct])) == distinct:
                break
        return texts
    if values.dtype == pl.Duration:
        return values.dt.to_string("polars").to_list()
    if values.dtype in (pl.Date, pl.Datetime):
        return _dates(values)
    return values.cast(pl.String).to_list()


def _dates(values: pl.Series) -> list[str]:
    """Databases write the greatest integer for "never". Such dates are spelt by numpy, to the day."""
    dtype = values.dtype
    ticks_in_a_day = 86_400 * PER_SECOND[dtype.time_unit] if isinstance(dtype, pl.Datetime) else 1
    days = values.to_physical().to_numpy().astype(np.int64) // ticks_in_a_day
    # Two days short of the greatest integer, so that a time zone's offset cannot overflow it.
    is_far = np.abs(days) > min(MOST_DAYS, 2**63 // ticks_in_a_day - 2)
    texts, near = np.datetime_as_string(days.astype("datetime64[D]")).astype(object), values.filter(~is_far)
    if isinstance(dtype, pl.Datetime):
        clock = near.dt.time().to_physical()
        pattern = "%F %T%.f" if (clock % (60 * 10**9)).max() else "%F %R" if clock.max() else "%F"
        # Where every interval lasts a week, the time of day only gets in the way.
        is_long = (np.diff(days.reshape(2, -1), axis=0) >= 7).all()
        texts[~is_far] = near.dt.to_string("%F" if is_long else pattern).to_list()
    return list(texts)


def _number(number: float, digits: int) -> str:
    whole_digits = len(f"{abs(number):.0f}")
    return f"{number + 0:.{max(digits, whole_digits) if whole_digits <= 15 else digits}g}"
