"""Parquet. polars reads it fastest, but a whole row group at a time, and not every type or encoding.

So any column can instead be streamed by pyarrow, once, when it is first asked for.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import polars as pl
lazy import pyarrow as pa
lazy from pyarrow import OSFile, parquet

from gcor_cli.core.errors import GcorError, first_line
from gcor_cli.core.names import distinct_names
from gcor_cli.read.batches import batch_bytes, batch_rows
from gcor_cli.read.body import POLARS_ERRORS, Body, Scan, is_nested, side_by_side
from gcor_cli.read.sheet import Sheet, Workspace
from gcor_cli.read.sources.files import File, extension
from gcor_cli.read.sources.frames import as_frames, to_polars
from gcor_cli.read.sources.small import Joined
lazy from gcor_cli.read.sources.arrow_types import fields_of, is_plain
lazy from gcor_cli.read.sources.remote import open_object

NAME = "Parquet"
SIGNATURES: tuple[bytes, ...] = (b"PAR1\x15",)
EXTENSIONS: tuple[str, ...] = (".parquet", ".pq")

# A smaller file in a bucket is downloaded, which takes fewer requests than a column at a time.
RANGED_BYTES = 2**26
BUFFER_BYTES = 2**22
# Guesses that save loading pyarrow where no column can be too long for the budget.
USUAL_RATIO, UTMOST_RATIO, LONG_ROW_BYTES = 4, 1000, 2**12
# A name that no file is likely to use.
PATH_COLUMN = "\0path"


def read(file: File, workspace: Workspace) -> Sheet:
    body = ParquetBody(file, workspace)
    return Sheet.of(file.label, body.names, body)


def join(files: Sequence[File], workspace: Workspace) -> Joined | None:
    """polars refuses files whose names or types differ."""
    paths = [str(file.path) for file in files]
    if len(set(paths)) < len(paths):
        return None
    with suppress(OSError, *POLARS_ERRORS):
        if not (first := _scanned(files[0])) or any(map(is_nested, first.dtypes)):
            return None
        if not all(_polars_reads(file, lambda: first.dtypes) for file in files):
            return None
        # A small file can hold any number of rows, if they repeat.
        most = batch_rows(workspace.executor, len(first.dtypes))
        scan = pl.scan_parquet(paths, glob=False, hive_partitioning=False, include_file_paths=PATH_COLUMN)
        if 0 < (frame := scan.head(most).collect()).height < most:
            counts = Counter(dict(frame.drop_in_place(PATH_COLUMN).value_counts().iter_rows()))
            return Joined(distinct_names(frame.columns), frame, [counts[path] for path in paths])
    return None


def is_read_in_ranges(file: File, always: bool) -> bool:
    if file.scheme != "s3" or extension(file.label) not in EXTENSIONS:
        return False
    with _opened(file) as content:
        return bool(content.size() > (0 if always else RANGED_BYTES))


class ParquetBody:
    def __init__(self, file: File, workspace: Workspace) -> None:
        self._file, self._workspace = file, workspace
        self._streamed: dict[int, Body] = {}
        self._scan = None if file.is_url else _scanned(file)
        self.dtypes: Sequence[pl.DataType]
        if self._scan:
            self.names, self.rows = self._scan.frame.collect_schema().names(), self._scan.rows
            self.dtypes = self._scan.dtypes
        else:
            empty = self._footer.schema.to_arrow_schema().empty_table()
            self.names, self.rows = empty.column_names, self._footer.num_rows
            self.dtypes = to_polars(file.label, self.names, empty.columns, workspace).dtypes
        self._varying = {
            position
            for position, dtype in enumerate(self.dtypes)
            if dtype in (pl.String, pl.Binary) or is_nested(dtype)
        }

    @cached_property
    def most_bytes(self) -> int:
        if not (self._varying and self._scan):
            return sum(self.sizes(list(self._varying)))
        size = self._file.size
        return max(USUAL_RATIO * size, min(UTMOST_RATIO * size, LONG_ROW_BYTES * self.rows))

    def sizes(self, positions: Sequence[int]) -> list[int]:
        return [sum(self._chunk_sizes(position)) for position in positions]

    def read(self, positions: Sequence[int], start: int, stop: int) -> pl.DataFrame:
        if self._scan and not any(
            position in self._streamed or position in self._long for position in positions
        ):
            with suppress(*POLARS_ERRORS):
                return self._scan.read(positions, start, stop)
        if len(positions) > 1:
            return side_by_side([self.read([position], start, stop).to_series() for position in positions])
        [position] = positions
        if position not in self._streamed:
            frames = as_frames(self._file.label, self._batches(position), self._workspace)
            self._streamed[position] = self._workspace.gathered(frames)
        if self._streamed[position].rows != self.rows:
            raise GcorError(f"{self._file.label} is corrupt, or changed while it was read.")
        return self._streamed[position].read([0], start, stop)

    @cached_property
    def _long(self) -> set[int]:
        """The columns of which a row group is too much to hold."""
        executor = self._workspace.executor
        if self.most_bytes <= executor.budget.working:
            return set()
        return {
            at for at in self._varying if max(self._chunk_sizes(at), default=0) > 4 * batch_bytes(executor)
        }

    @cached_property
    def _footer(self) -> Any:
        with _opened(self._file) as content:
            return parquet.read_metadata(content)

    @cached_property
    def _leaves(self) -> list[range]:
        """For each column, those in the file that make it up: a record has one for each field."""
        counts = map(_count_leaves, self._footer.schema.to_arrow_schema().types)
        return [range(*ends) for ends in pairwise([0, *accumulate(counts)])]

    def _chunk_sizes(self, position: int) -> list[int]:
        if position not in self._varying:
            return []
        groups = map(self._footer.row_group, range(self._footer.num_row_groups))
        chunks = ([group.column(leaf) for leaf in self._leaves[position]] for group in groups)
        # A list of few distinct numbers is small in the file, and not in memory.
        return [
            sum(max(leaf.total_uncompressed_size, 8 * leaf.num_values) for leaf in chunk) for chunk in chunks
        ]

    def _batches(self, position: int) -> Iterator[Any]:
        rows = batch_rows(self._workspace.executor, 1, self.sizes([position])[0] / self.rows)
        try:
            with _opened(self._file) as content:
                file = parquet.ParquetFile(
                    content, metadata=self._footer, buffer_size=BUFFER_BYTES, pre_buffer=False
                )
                for group in range(file.num_row_groups):
                    yield from file.reader.iter_batches(rows, [group], list(self._leaves[position]), False)
        except (pa.ArrowException, OSError) as error:
            raise GcorError(
                f"Cannot read the column {self.names[position]!r} of {self._file.label}: {first_line(error)}."
            ) from error


def _scanned(file: File) -> Scan | None:
    """None if polars cannot read the file's schema, or would lose part of it."""
    frame = pl.scan_parquet(file.path, glob=False, hive_partitioning=False)
    with suppress(*POLARS_ERRORS):
        if _polars_reads(file, lambda: frame.collect_schema().dtypes()):
            return Scan(frame, frame.select(pl.len()).collect().item())
    return None


def _polars_reads(file: File, dtypes: Callable[[], Sequence[pl.DataType]]) -> bool:
    footer = _footer_bytes(file)
    # A list may be a list view, on whose very schema polars panics.
    if b"\x04list" in footer and not _is_plain(file):
        return False
    if any(type(dtype) is pl.Decimal and dtype.precision > 38 for dtype in dtypes()):
        return False
    # polars drops the order of categories, unless it wrote them. pandas says whether there is one.
    may_have_order = b'"ordered": true' in footer if b"pandas_version" in footer else b"parquet-cpp" in footer
    return not (may_have_order and pl.Categorical in map(type, dtypes())) or _is_plain(file)


def _is_plain(file: File) -> bool:
    return all(map(is_plain, parquet.read_schema(file.path).types))


def _footer_bytes(file: File) -> bytes:
    with file.path.open("rb") as content:
        end = content.seek(max(file.size - 8, 0))
        length, mark = int.from_bytes(content.read(4), "little"), content.read()
        content.seek(max(end - length, 0))
        return content.read() if mark == b"PAR1" else b""


def _opened(file: File) -> Any:
    return open_object(file.location) if file.is_url else OSFile(str(file.path))


def _count_leaves(dtype: Any) -> int:
    return sum(_count_leaves(field.type) for field in fields_of(dtype)) or 1
