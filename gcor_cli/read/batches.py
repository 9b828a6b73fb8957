"""Rows that can be read only once. Each batch stays in memory while the budget lasts, or else is spilled."""

from collections.abc import Sequence
from io import BytesIO
from itertools import groupby
from typing import Any

import polars as pl

from gcor_cli.execute import Executor
from gcor_cli.read.body import hollowed, side_by_side
from gcor_cli.read.unify import Part, common_type, converted

CELL_BYTES = 16
# What a cell takes while it is a Python object.
OBJECT_BYTES = 100
LARGEST_BATCH_BYTES = 2**26
# Short columns are spilled together, since each write and read has a fixed cost.
BLOCK_CELLS = 2**14


class Batch:
    def __init__(self, frame: pl.DataFrame, executor: Executor) -> None:
        frame = side_by_side(frame.get_columns())
        self.rows, self.dtypes = frame.height, frame.dtypes
        self._sizes = [_size(values) for values in frame.get_columns()]
        self.most_bytes = sum(self._sizes)
        is_held = executor.store.reserve(self.most_bytes + CELL_BYTES * frame.height * frame.width)
        self._held = frame if is_held else None
        self._width = max(BLOCK_CELLS // max(self.rows, 1), 1)
        self._blocks = [
            executor.store.spill(_packed(frame[:, start : start + self._width]))
            for start in range(0, 0 if is_held else frame.width, self._width)
        ]

    def sizes(self, positions: Sequence[int]) -> list[int]:
        return [self._sizes[position] for position in positions]

    def read(self, positions: Sequence[int], start: int, stop: int) -> pl.DataFrame:
        if self._held is not None:
            columns = list(map(self._held.to_series, positions))
        else:
            columns = []
            for block, within in groupby(positions, lambda position: position // self._width):
                frame = pl.read_ipc_stream(self._blocks[block][:].tobytes())
                columns += [frame.to_series(position % self._width) for position in within]
        return pl.DataFrame(columns).slice(start, stop - start)


def batch_bytes(executor: Executor) -> int:
    """How large a batch should be. It exists in several forms while it is converted and stored."""
    return min(executor.budget.working // 16, LARGEST_BATCH_BYTES)


def batch_rows(executor: Executor, columns: int, text_bytes: float = 0) -> int:
    return max(int(batch_bytes(executor) / (CELL_BYTES * max(columns, 1) + text_bytes)), 1)


def from_objects(values: Sequence[Any]) -> pl.Series:
    """A column of Python's numbers, texts and the like, in any mixture. A tuple stands for a nested value."""
    kinds = set(map(type, values)) - {type(None)}
    if tuple in kinds:
        return hollowed(pl.Series([value is not None for value in values]))
    if len(kinds) < 2:
        return _of_one_kind(values, next(iter(kinds), None))
    layers = [
        _of_one_kind([value if type(value) is kind else None for value in values], kind) for kind in kinds
    ]
    dtype = common_type([Part(layer.dtype, [layer].copy) for layer in layers])
    return (
        side_by_side([converted(layer, dtype) for layer in layers]).select(pl.coalesce(pl.all())).to_series()
    )


def _of_one_kind(values: Sequence[Any], kind: Any) -> pl.Series:
    if kind is not int:
        return pl.Series(values, dtype=kind or pl.Null)
    largest = max(map(abs, filter(None, values)), default=0)
    if largest < 2**127:
        return pl.Series(values, dtype=pl.Int64 if largest < 2**63 else pl.Int128)
    return pl.Series([None if value is None else str(value) for value in values])


def _size(values: pl.Series) -> int:
    return (
        int(values.estimated_size())
        if values.dtype in (pl.String, pl.Binary) or values.dtype.is_nested()
        else 0
    )


def _packed(frame: pl.DataFrame) -> memoryview:
    frame.write_ipc_stream(buffer := BytesIO())
    return buffer.getbuffer()
