"""Parquet."""

from pathlib import Path
from typing import Any

import polars as pl

from gcor_cli.core.errors import GcorError, first_line
from gcor_cli.read.sheet import Sheet, Workspace, scanned
from gcor_cli.read.sources.files import File
from gcor_cli.read.sources.frames import from_arrow

NAME = "Parquet"
SIGNATURES: tuple[bytes, ...] = (b"PAR1\x15",)
EXTENSIONS: tuple[str, ...] = (".parquet", ".pq")


def read(file: File, workspace: Workspace) -> Sheet:
    scan = pl.scan_parquet(file.location, glob=file.is_glob, hive_partitioning=None if file.is_url else False)
    return scanned(scan, file.label, None if file.is_url else lambda: _by_pyarrow(file.path, file.label))


def _by_pyarrow(path: Path, label: str) -> Sheet:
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
