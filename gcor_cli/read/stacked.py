"""Bodies of the same columns, one below another."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate

import polars as pl

from gcor_cli.read.body import Body, is_nested, side_by_side
from gcor_cli.read.unify import Part, common_type, converted

FIRST_LOOK_ROWS = 2**10
LONGEST_LOOK_ROWS = 2**20


class Stacked:
    def __init__(self, parts: Sequence[Body]) -> None:
        self._parts = parts
        self._starts = [0, *accumulate(part.rows for part in parts)]
        self._settled: dict[int, pl.DataType] = {}
        self.rows = self._starts[-1]

    @cached_property
    def dtypes(self) -> Sequence[pl.DataType]:
        """Where the parts differ this is a first guess. The values settle it when the column is read."""
        by_column = zip(*(part.dtypes for part in self._parts), strict=True)
        return [next(filter(is_nested, types), types[0]) for types in by_column]

    @property
    def most_bytes(self) -> int:
        return sum(part.most_bytes for part in self._parts)

    def sizes(self, positions: Sequence[int]) -> list[int]:
        return [sum(sizes) for sizes in zip(*(part.sizes(positions) for part in self._parts), strict=True)]

    def read(self, positions: Sequence[int], start: int, stop: int) -> pl.DataFrame:
        types, frames = [self._type(position) for position in positions], []
        for index in range(bisect_right(self._starts, start) - 1, bisect_left(self._starts, stop)):
            part, offset = self._parts[index], self._starts[index]
            frame = part.read(positions, max(start - offset, 0), min(stop - offset, part.rows))
            if frame.dtypes != types:
                frame = side_by_side(list(map(converted, frame.get_columns(), types, strict=True)))
            frame.columns = list(map(str, range(len(types))))
            frames.append(frame)
        return pl.concat(frames, rechunk=True)

    def _type(self, position: int) -> pl.DataType:
        if position not in self._settled:
            parts = [
                Part(_true_type(body, position), partial(_pieces, body, position)) for body in self._parts
            ]
            # Of two threads that both get here, the first decides.
            self._settled.setdefault(position, common_type(parts))
        return self._settled[position]


def stacked(parts: Sequence[Body]) -> Body:
    """None of the parts may be empty."""
    return parts[0] if len(parts) == 1 else Stacked(parts)


def _true_type(body: Body, position: int) -> pl.DataType:
    # A schema says that categories are ordered, but only the data says what they are.
    if isinstance(body, Stacked):
        return body._type(position)
    dtype = body.dtypes[position]
    return body.read([position], 0, 1).dtypes[0] if dtype == pl.Enum else dtype


def _pieces(body: Body, position: int) -> Iterator[pl.Series]:
    """Short at first, since most questions are settled by the first few values."""
    start, step = 0, FIRST_LOOK_ROWS
    while start < body.rows and body.dtypes[position] != pl.Null:
        yield body.read([position], start, stop := min(start + step, body.rows)).to_series().alias("values")
        start, step = stop, min(16 * step, LONGEST_LOOK_ROWS)
