"""Tables that come from Python: polars, pandas and Arrow, held or streamed."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime
from typing import Any

import polars as pl
lazy import pyarrow as pa

from gcor_cli.core.errors import GcorError, first_line
from gcor_cli.read.batches import Batch, batch_bytes, batch_rows
from gcor_cli.read.body import POLARS_ERRORS, Scan, hollow, is_nested, side_by_side
from gcor_cli.read.sheet import Sheet, Workspace
from gcor_cli.read.stacked import stacked
lazy from gcor_cli.read.sources.arrow_types import to_series

# Without this, polars panics on a fixed offset such as +05:30. Only the instants are used.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")

LABEL = "the table"
# What a query's text is taken to weigh, for want of a way to ask.
TEXT_BYTES = 256


def read(data: Any, workspace: Workspace) -> Sheet:
    if isinstance(data, pl.LazyFrame):
        return from_query(LABEL, data, workspace)
    if isinstance(data, pl.DataFrame):
        return _held(data.columns, data)
    if (pandas := sys.modules.get("pandas")) and isinstance(data, pandas.DataFrame):
        # An index that has a name holds data, as it would in a file.
        levels = [at for at, name in enumerate(data.index.names) if name is not None and name not in data]
        columns = [
            *(data.index.get_level_values(at).to_series() for at in levels),
            *(own for _, own in data.items()),
        ]
        names = [str(own.name) for own in columns]
        return _held(names, to_polars(LABEL, names, map(_from_pandas, columns), workspace))
    if not hasattr(data, "__arrow_c_stream__"):
        raise GcorError(f"Expected paths, or a polars, pandas or Arrow table, not {type(data).__name__}.")
    if isinstance(data, pa.Table):
        return _held(data.column_names, to_polars(LABEL, data.column_names, data.columns, workspace))
    return from_batches(LABEL, pa.RecordBatchReader.from_stream(data), workspace)


def from_query(label: str, query: pl.LazyFrame, workspace: Workspace) -> Sheet:
    """Runs it once, since a query may give its rows in another order each time."""
    schema = query.collect_schema()
    unwanted = [
        hollow(pl.nth(position).is_not_null()).alias(name)
        for position, (name, dtype) in enumerate(schema.items())
        if is_nested(dtype) and not workspace.looks_inside(name)
    ]
    rows = batch_rows(workspace.executor, len(schema), TEXT_BYTES * schema.dtypes().count(pl.String()))
    batches: list[Batch] = []

    def keep(frame: pl.DataFrame) -> None:
        if frame.height:
            batches.append(Batch(frame, workspace.executor))

    # Not collect_batches, which takes a panic over a damaged file for the end of the rows.
    query.with_columns(unwanted).sink_batches(keep, chunk_size=rows)
    return Sheet.of(label, schema.names(), stacked(batches) if batches else workspace.gathered([]))


def from_batches(label: str, reader: Any, workspace: Workspace) -> Sheet:
    """From anything that has an Arrow schema, and yields record batches."""
    return Sheet.of(label, reader.schema.names, workspace.gathered(as_frames(label, reader, workspace)))


def as_frames(label: str, batches: Iterable[Any], workspace: Workspace) -> Iterator[pl.DataFrame]:
    """Arrow's record batches, joined or cut to the size that the budget suits."""
    limit = batch_bytes(workspace.executor)
    waiting: list[Any] = []
    size = 0
    for batch in batches:
        step = max(batch.num_rows * limit // max(batch.nbytes, 1), 1)
        for start in range(0, batch.num_rows, step):
            waiting.append(piece := batch.slice(start, step))
            if (size := size + batch.nbytes * piece.num_rows // batch.num_rows) > limit // 2:
                yield _joined(label, waiting, workspace)
                waiting, size = [], 0
    if waiting:
        yield _joined(label, waiting, workspace)
    # Arrow's allocator would keep its pages for the rest of the run, where polars cannot use them.
    pa.default_memory_pool().release_unused()


def to_polars(label: str, names: Iterable[str], columns: Iterable[Any], workspace: Workspace) -> pl.DataFrame:
    series = []
    for name, values in zip(names, columns, strict=True):
        try:
            series.append(to_series(values, workspace.looks_inside(name)))
        except (pa.ArrowException, *POLARS_ERRORS) as error:
            raise GcorError(f"Cannot read the column {name!r} of {label}: {first_line(error)}.") from error
    return side_by_side(series)


def _joined(label: str, batches: list[Any], workspace: Workspace) -> pl.DataFrame:
    table = pa.Table.from_batches(batches)
    return to_polars(label, table.column_names, table.columns, workspace)


def _held(names: Iterable[str], frame: pl.DataFrame) -> Sheet:
    return Sheet.of(LABEL, names, Scan(frame.lazy(), frame.height))


def _from_pandas(values: Any) -> Any:
    if values.dtype.name == "category":
        # By their labels, since categories may be intervals or other objects.
        codes = values.cat.codes.to_numpy()
        labels = pa.array([str(label) for label in values.cat.categories], pa.string())
        return pa.DictionaryArray.from_arrays(
            pa.array(codes, mask=codes < 0), labels, ordered=values.cat.ordered
        )
    if values.dtype != object or not _mixes_dates_and_times(values):
        with suppress(pa.ArrowException, TypeError, OverflowError):
            return pa.array(values, from_pandas=True)
    # A column of mixed objects is typed from its text, as it would be in a CSV file.
    return pa.array(values.astype("string"), from_pandas=True)


def _mixes_dates_and_times(values: Any) -> bool:
    """pyarrow would give them all the type of the first, and so cut off the times."""
    kinds = set(map(type, values.dropna()))
    return date in kinds and any(issubclass(kind, datetime) for kind in kinds)
