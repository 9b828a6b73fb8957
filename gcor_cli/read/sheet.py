"""A source's raw columns, before they are typed, and the stacking of several sources into one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path
from typing import Any, Literal

import polars as pl

from gcor_cli.core.arrays import runs_within
from gcor_cli.core.errors import GcorError, first_line, scratch_errors
from gcor_cli.core.frozen import frozen
from gcor_cli.core.limits import MAX_COLUMNS
from gcor_cli.core.names import distinct_names, listed
from gcor_cli.core.options import Reading
from gcor_cli.core.scratch import Scratch
from gcor_cli.execute import Executor
from gcor_cli.read.batches import CELL_BYTES, Batch, batch_bytes, batch_rows
from gcor_cli.read.body import POLARS_ERRORS, Body, Chosen, Scan
from gcor_cli.read.stacked import stacked

# Bytes of memory allowed for each byte of text. A parsed cell takes up to sixteen, however short.
PARSED_BYTES = 4
SPILLED_ROWS = 2**17
# Columns times row groups in a file. Its writer holds some 4 kB for each.
FILE_CHUNKS = 2**13
FEW_FILES = 8

Points = Literal["likely", "shown"] | None
"""A decimal point is likely in a file with commas between its fields, and shown once a column needs one."""


@frozen
class Workspace:
    """What a reader works with."""

    reading: Reading
    scratch: Scratch
    executor: Executor
    is_part: bool = False
    """Whether other files hold more of the rows. Then text must stay text: this file cannot tell its type."""

    def parser_for(self, text: Path) -> Callable[[pl.LazyFrame], pl.LazyFrame]:
        """Runs a query over a text file once: into memory if that fits, and else into a temporary file.

        Either way, a column can then be read without parsing the text again.
        """
        if self.executor.store.reserve(PARSED_BYTES * text.stat().st_size):
            return lambda query: query.collect().lazy()
        return partial(self._spilled, _line_bytes(text))

    def _spilled(self, line_bytes: float, query: pl.LazyFrame) -> pl.LazyFrame:
        """As Parquet: polars maps an Arrow file, whose pages then count as memory."""
        folder, width = self.scratch.new_path(), len(query.collect_schema())
        # Larger than other batches: only one exists at a time, and each adds to the cost of every read.
        rows = min(3 * batch_rows(self.executor, width, line_bytes), SPILLED_ROWS)
        files = pl.PartitionBy(
            folder, max_rows_per_file=rows * max(FILE_CHUNKS // width, 1), approximate_bytes_per_file=None
        )
        with scratch_errors():
            query.sink_parquet(
                files, compression="uncompressed", statistics=False, row_group_size=rows, mkdir=True
            )
        paths = sorted(folder.glob("*"))
        if not paths:
            return query.clear()
        # Without the schema, polars would hold every file's footer.
        return pl.scan_parquet(paths, schema=query.collect_schema(), glob=False, hive_partitioning=False)

    def gathered(self, frames: Iterable[pl.DataFrame]) -> Body:
        """The rows of a source that gives them once, a batch at a time."""
        batches = [Batch(frame, self.executor) for frame in frames if frame.height]
        return stacked(batches) if batches else Scan(pl.LazyFrame(), 0)

    def looks_inside(self, name: str) -> bool:
        """Whether the values of this column, which is nested, may be wanted."""
        return name in (self.reading.where or "")


@frozen
class Sheet:
    label: str
    """The source, as messages name it."""
    names: Sequence[str]
    body: Body
    notes: Sequence[str] = ()
    sources: Sequence[str] = ()
    """The paths as the user gave them."""
    reopen: Callable[[], Sheet] | None = None
    parts: Sequence[tuple[str, int]] = ()
    """The label and the row count of each file, in order, if several were stacked."""
    points: Points = None
    doubt: str | None = None
    """Where the names were found, if they could be a row of data."""
    remedy: str = ""
    """What to try if the table turns out to have too few rows or columns."""
    written: Callable[[], Body] | None = None
    """The body as text, if its reader parsed some of that as numbers."""

    @classmethod
    def of(cls, label: str, names: Iterable[str], body: Body) -> Sheet:
        return cls(label, distinct_names(names), body)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker is sent the paths and opens them itself: a query plan does not travel well."""
        return self.reopen, ()

    @property
    def rows(self) -> int:
        return self.body.rows

    @property
    def files(self) -> Sequence[tuple[str, int]]:
        return self.parts or [(self.label, self.rows)]

    def select(self, positions: Sequence[int]) -> Sheet:
        if list(positions) == list(range(len(self.names))):
            return self
        return self._with([self.names[at] for at in positions], positions)

    def with_constants(self, constants: Mapping[str, str | None]) -> Sheet:
        present = set(self.names)
        if not (new := {name: value for name, value in constants.items() if name not in present}):
            return self
        return self._with([*self.names, *new], [*range(len(self.names)), *new.values()])

    def _with(self, names: Sequence[str], columns: Sequence[int | str | None]) -> Sheet:
        text = self.written
        written = (lambda: Chosen(text(), columns)) if text else None
        return replace(self, names=names, body=Chosen(self.body, columns), written=written)


@contextmanager
def explained(label: str) -> Iterator[None]:
    """Decoders raise errors of many unrelated classes; to the user they all mean the same."""
    try:
        with scratch_errors():
            yield
    except GcorError, MemoryError:
        raise
    except UnicodeError as error:
        raise GcorError(
            f"Cannot read {label}: it is not {getattr(error, 'encoding', 'such').upper()} text. "
            "Name its encoding with `encoding`, such as cp1252, cp932 or utf-16."
        ) from error
    except (Exception, *POLARS_ERRORS) as error:
        raise GcorError(f"Cannot read {label}: {first_line(error)}.") from error


def require_width(label: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise GcorError(
            f"{label} has {columns:,} columns; the limit is {MAX_COLUMNS:,}. "
            "If its rows are the variables, transpose it; else split it."
        )


def stack(sheets: Sequence[Sheet], packing: Executor | None) -> Sheet:
    """One table from several, whose columns match by name. One with no rows may have any columns."""
    filled = [sheet for sheet in sheets if sheet.rows] or sheets[:1]
    first = filled[0]
    if len(parts := [part for sheet in sheets for part in sheet.files]) == 1:
        return first
    bodies = [_in_order_of(first, sheet).body for sheet in filled]
    if packing and len(bodies) > FEW_FILES:
        bodies = _compacted(bodies, packing)
    return Sheet(
        label=f"{first.label} and {len(parts) - 1:,} more",
        names=first.names,
        body=stacked(bodies),
        notes=[note if sheet.parts else f"{sheet.label}: {note}" for sheet in sheets for note in sheet.notes],
        parts=parts,
        points=first.points if all(sheet.points for sheet in filled) else None,
        # The names are the same in all, so one file that is sure of them is enough.
        doubt=first.doubt if all(sheet.doubt for sheet in filled) else None,
        remedy=first.remedy,
    )


def _compacted(bodies: Sequence[Body], executor: Executor) -> list[Body]:
    """Small files are read once, into batches. Else each batch of columns would open them all again."""
    positions = range(len(bodies[0].dtypes))
    is_light = sum(body.most_bytes for body in bodies) <= executor.budget.working

    def size(body: Body) -> float:
        if isinstance(body, Batch):
            return inf
        return CELL_BYTES * body.rows * len(positions) + (0 if is_light else sum(body.sizes(positions)))

    runs = runs_within(batch_bytes(executor), bodies, size)
    return [body for run in executor.map(partial(_as_one, executor), runs) for body in run]


def _as_one(executor: Executor, run: Sequence[Body]) -> Sequence[Body]:
    # A column that cannot be read stops the run only if it is asked for.
    with suppress(GcorError, *POLARS_ERRORS):
        if len(run) > 1:
            whole = stacked(run)
            return [Batch(whole.read(range(len(whole.dtypes)), 0, whole.rows), executor)]
    return run


def _in_order_of(first: Sheet, sheet: Sheet) -> Sheet:
    positions = {name: position for position, name in enumerate(sheet.names)}
    expected = set(first.names)
    problems = [
        f"{verb} {listed(names)}"
        for verb, names in (
            ("lacks", [name for name in first.names if name not in positions]),
            ("adds", [name for name in sheet.names if name not in expected]),
        )
        if names
    ]
    if problems:
        raise GcorError(
            f"{sheet.label} does not have the columns of {first.label}: it {' and '.join(problems)}."
        )
    return sheet.select([positions[name] for name in first.names])


def _line_bytes(text: Path) -> float:
    """The mean length of a line, in whichever of a few stretches of the file has the longest."""
    size, stretch, longest = text.stat().st_size, 2**18, 0.0
    with text.open("rb") as file:
        for start in range(0, size, size // 16 + stretch):
            file.seek(start)
            block = file.read(stretch)
            longest = max(longest, len(block) / (block.count(b"\n") + 1))
    return longest
