"""Formats that carry their own types: Parquet, Arrow IPC and JSON Lines."""

import glob
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from gcor_cli.errors import GcorError, first_line
from gcor_cli.names import distinct_names
from gcor_cli.read.frames import from_arrow
from gcor_cli.read.sheet import POLARS_ERRORS, Sheet, Workspace

PANDAS_INDEX = "__index_level_0__"


def read_parquet(path: Path, label: str) -> Sheet:
    scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    return _scanned(scan, label, lambda: _parquet_by_pyarrow(path, label))


def read_arrow(path: Path, label: str, is_stream: bool) -> Sheet:
    def by_pyarrow() -> Sheet:
        from pyarrow import ipc

        table = (ipc.open_stream if is_stream else ipc.open_file)(path).read_all()
        return from_arrow(label, zip(table.column_names, table.columns, strict=True))

    if is_stream:
        return by_pyarrow()
    return _scanned(pl.scan_ipc(path, glob=False, hive_partitioning=False), label, by_pyarrow)


def read_remote(url: str, label: str, kind: str) -> Sheet:
    # A bucket can be listed, so a glob works there. In a web address, `?` starts the query.
    scan = (pl.scan_parquet if kind == "Parquet" else pl.scan_ipc)(url, glob=url.lower().startswith("s3:"))
    return _without_index(_sheet_of(scan, label))


def read_json_lines(path: Path, label: str, workspace: Workspace) -> Sheet:
    # This reader expands globs in a path, and cannot be told not to.
    scan = pl.scan_ndjson(glob.escape(str(path)), infer_schema_length=None)
    return _sheet_of(workspace.parser_for(path)(scan), label)


def _sheet_of(scan: pl.LazyFrame, label: str) -> Sheet:
    return Sheet(
        label, distinct_names(scan.collect_schema().names()), scan, scan.select(pl.len()).collect().item()
    )


def _scanned(scan: pl.LazyFrame, label: str, by_pyarrow: Callable[[], Sheet]) -> Sheet:
    try:
        return _without_index(replace(_sheet_of(scan, label), rescue=cache(lambda: by_pyarrow().frame)))
    except POLARS_ERRORS:
        return _without_index(by_pyarrow())


def _without_index(sheet: Sheet) -> Sheet:
    if PANDAS_INDEX in sheet.names:
        return sheet.select([position for position, name in enumerate(sheet.names) if name != PANDAS_INDEX])
    return sheet


def _parquet_by_pyarrow(path: Path, label: str) -> Sheet:
    """pyarrow knows encodings and types that polars does not."""
    import pyarrow as pa
    from pyarrow import parquet

    def column(position: int, name: str) -> Any:
        try:
            return file.reader.read_column(position)
        except (pa.ArrowException, OSError) as error:
            raise GcorError(f"Cannot read the column {name!r} of {label}: {first_line(error)}.") from error

    with parquet.ParquetFile(path) as file:
        names = file.schema_arrow.names
        return from_arrow(label, [(name, column(position, name)) for position, name in enumerate(names)])
