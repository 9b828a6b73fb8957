"""Parquet. polars reads it fastest, but a whole row group at a time, and not every type or encoding.

So any column can instead be streamed by pyarrow, once, when it is first asked for.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, groupby
from typing import Any

import polars as pl
lazy import pyarrow as pa
lazy from pyarrow import OSFile

from gcor_cli.core.errors import GcorError, first_line
from gcor_cli.core.names import distinct_names
from gcor_cli.read.batches import batch_bytes, batch_rows
from gcor_cli.read.body import POLARS_ERRORS, Body, Scan, is_nested, side_by_side
from gcor_cli.read.sheet import Sheet, Workspace
from gcor_cli.read.since import Cutoff
from gcor_cli.read.sources.files import File, extension
from gcor_cli.read.sources.frames import as_frames, to_polars
from gcor_cli.read.sources.small import Joined
lazy from gcor_cli.read.sources.parquet_footer import Footer, opened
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
# How a footer opens the entry of an INT96, of a list, and of 12 bytes, which may be an interval.
INT96 = re.compile(rb"(?s)\x15\x06(\x15.\x15|\x25)[\0\2\4]\x18")
DOUBTFUL_TYPE = re.compile(INT96.pattern + rb"|\x04list|\x15\x0e\x15\x18")


def read(file: File, workspace: Workspace, cutoff: Cutoff | None = None) -> Sheet:
    body = ParquetBody(file, workspace, cutoff)
    return Sheet.of(file.label, body.names, body)


def join(files: Sequence[File], workspace: Workspace) -> Joined | None:
    """polars refuses files whose names or types differ."""
    paths = [str(file.path) for file in files]
    if len(set(paths)) < len(paths):
        return None
    with suppress(OSError, *POLARS_ERRORS):
        if not (first := _scanned(files[0])) or any(map(is_nested, first.dtypes)):
            return None
        int96 = _int96_names(files[0])
        if not all(
            _polars_reads(file, lambda: first.dtypes) and _int96_names(file) == int96 for file in files
        ):
            return None
        # A small file can hold any number of rows, if they repeat.
        most = batch_rows(workspace.executor, len(first.dtypes))
        scan = _scan(paths, first.frame.collect_schema() if int96 else None, PATH_COLUMN)
        if 0 < (frame := scan.head(most).collect()).height < most:
            counts = Counter(dict(frame.drop_in_place(PATH_COLUMN).value_counts().iter_rows()))
            return Joined(distinct_names(frame.columns), frame, [counts[path] for path in paths])
    return None


def is_read_in_ranges(file: File, always: bool) -> bool:
    if file.scheme != "s3" or extension(file.label) not in EXTENSIONS:
        return False
    with _opened(file) as content:
        return bool(content.size() > (0 if always else RANGED_BYTES))


def is_all_before(file: File, cutoff: Cutoff) -> bool:
    """Whether this is Parquet whose footer shows that no row is wanted. A pipe is left untouched."""
    if file.is_url:
        is_parquet = file.scheme == "s3" and extension(file.label) in EXTENSIONS and not file.lake
    else:
        is_parquet = file.location != "-" and file.path.is_file() and file.start.startswith(SIGNATURES)
    # Whatever is wrong with a file is reported when it is read.
    with suppress(OSError, pa.ArrowException):
        return is_parquet and not _footer_of(file).wanted_groups(cutoff)
    return False


class ParquetBody:
    def __init__(self, file: File, workspace: Workspace, cutoff: Cutoff | None = None) -> None:
        self._file, self._workspace, self._cutoff = file, workspace, cutoff
        self._streamed: dict[int, Body] = {}
        self._scan = None if file.is_url else _scanned(file)
        self.dtypes: Sequence[pl.DataType]
        if self._scan:
            self.names, self.dtypes = self._scan.frame.collect_schema().names(), self._scan.dtypes
            self._scan = self._within_groups(self._scan) if cutoff else self._scan
            self.rows = self._scan.rows
        else:
            footer = self._footer
            self.names = footer.schema.names
            self.rows = sum(footer.metadata.row_group(group).num_rows for group in self._groups)
            empty = [footer.as_meant(at, pa.nulls(0, dtype)) for at, dtype in enumerate(footer.schema.types)]
            self.dtypes = to_polars(file.label, self.names, empty, workspace).dtypes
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
    def _footer(self) -> Footer:
        return _footer_of(self._file)

    @cached_property
    def _groups(self) -> list[int]:
        return self._footer.wanted_groups(self._cutoff)

    def _within_groups(self, scan: Scan) -> Scan:
        metadata, wanted = self._footer.metadata, set(self._groups)
        groups = range(metadata.num_row_groups)
        starts = [0, *accumulate(metadata.row_group(group).num_rows for group in groups)]
        runs = [list(run) for is_wanted, run in groupby(groups, wanted.__contains__) if is_wanted]
        spans = [(starts[run[0]], starts[run[-1] + 1] - starts[run[0]]) for run in runs] or [(0, 0)]
        return Scan(pl.concat(scan.frame.slice(*span) for span in spans), sum(rows for _, rows in spans))

    def _chunk_sizes(self, position: int) -> list[int]:
        if position not in self._varying:
            return []
        groups = map(self._footer.metadata.row_group, self._groups)
        chunks = ([group.column(leaf) for leaf in self._footer.leaves[position]] for group in groups)
        # A list of few distinct numbers is small in the file, and not in memory.
        return [
            sum(max(leaf.total_uncompressed_size, 8 * leaf.num_values) for leaf in chunk) for chunk in chunks
        ]

    def _batches(self, position: int) -> Iterator[Any]:
        rows = batch_rows(self._workspace.executor, 1, self.sizes([position])[0] / self.rows)
        try:
            with _opened(self._file) as content:
                footer = self._footer
                file = opened(content, metadata=footer.metadata, buffer_size=BUFFER_BYTES, pre_buffer=False)
                for group in self._groups:
                    for batch in file.reader.iter_batches(
                        rows, [group], list(footer.leaves[position]), False
                    ):
                        yield pa.record_batch(
                            [footer.as_meant(position, batch.column(0))], batch.schema.names
                        )
        except (pa.ArrowException, OSError) as error:
            raise GcorError(
                f"Cannot read the column {self.names[position]!r} of {self._file.label}: {first_line(error)}."
            ) from error


def _scanned(file: File) -> Scan | None:
    """None if polars cannot read the file's schema, or would lose part of it."""
    frame = _scan([str(file.path)])
    with suppress(*POLARS_ERRORS):
        if _polars_reads(file, lambda: frame.collect_schema().dtypes()):
            if int96 := _int96_names(file):
                # In nanoseconds, a time after 2262 would wrap.
                schema = frame.collect_schema() | dict.fromkeys(int96, pl.Datetime("us"))
                frame = _scan([str(file.path)], schema)
            return Scan(frame, frame.select(pl.len()).collect().item())
    return None


def _scan(
    paths: list[str], schema: Mapping[str, pl.DataType] | None = None, path_column: str | None = None
) -> pl.LazyFrame:
    return pl.scan_parquet(
        paths, schema=schema, glob=False, hive_partitioning=False, include_file_paths=path_column
    )


def _int96_names(file: File) -> list[str]:
    return _footer_of(file).int96_names if INT96.search(_footer_bytes(file)) else []


def _polars_reads(file: File, dtypes: Callable[[], Sequence[pl.DataType]]) -> bool:
    footer = _footer_bytes(file)
    # polars panics on the very schema of a list view or an interval, and wraps an INT96 in a record.
    if DOUBTFUL_TYPE.search(footer) and not _footer_of(file).suits_polars:
        return False
    if any(type(dtype) is pl.Decimal and dtype.precision > 38 for dtype in dtypes()):
        return False
    # polars drops the order of categories, unless it wrote them. pandas says whether there is one.
    may_have_order = b'"ordered": true' in footer if b"pandas_version" in footer else b"parquet-cpp" in footer
    # It also gives UUIDs and JSON as mere bytes.
    may_lose = pl.Binary in dtypes() or (may_have_order and pl.Categorical in map(type, dtypes()))
    return not may_lose or _footer_of(file).suits_polars


def _footer_of(file: File) -> Footer:
    with _opened(file) as content:
        return Footer(content)


def _footer_bytes(file: File) -> bytes:
    with file.path.open("rb") as content:
        end = content.seek(max(file.size - 8, 0))
        length, mark = int.from_bytes(content.read(4), "little"), content.read()
        content.seek(max(end - length, 0))
        return content.read() if mark == b"PAR1" else b""


def _opened(file: File) -> Any:
    return open_object(file.location) if file.is_url else OSFile(str(file.path))
