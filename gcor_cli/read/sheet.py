"""A source's raw columns, before they are typed, and the stacking of several sources into one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from gcor_cli.core.errors import GcorError, first_line, scratch_errors
from gcor_cli.core.limits import MAX_COLUMNS
from gcor_cli.core.names import distinct_names, listed
from gcor_cli.core.options import Reading
from gcor_cli.core.scratch import Scratch
from gcor_cli.execute import Executor

# Bytes of memory allowed for each byte of text. A parsed cell takes up to sixteen, however short.
PARSED_BYTES = 4
PANDAS_INDEX = "__index_level_0__"

# A panic is not an Exception.
POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


@dataclass(frozen=True, eq=False)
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

        def spill(query: pl.LazyFrame) -> pl.LazyFrame:
            path, cells = self.scratch.new_path(), len(query.collect_schema())
            with scratch_errors():
                query.sink_parquet(
                    path,
                    compression="uncompressed",
                    statistics=False,
                    row_group_size=max(2**20 // cells, 2**9),
                )
            return pl.scan_parquet(path, glob=False)

        return spill


@dataclass(frozen=True, eq=False)
class Sheet:
    label: str
    """The source, as messages name it."""
    names: Sequence[str]
    frame: pl.LazyFrame
    """Its columns are only ever addressed by position: polars reads some names as patterns."""
    rows: int
    notes: Sequence[str] = ()
    rescue: Callable[[], pl.LazyFrame] | None = None
    """Reads the same columns another way, should polars fail on them."""
    sources: Sequence[str] = ()
    """The paths as the user gave them."""
    reopen: Callable[[], "Sheet"] | None = None

    @classmethod
    def of(cls, scan: pl.LazyFrame, label: str) -> "Sheet":
        return cls(
            label, distinct_names(scan.collect_schema().names()), scan, scan.select(pl.len()).collect().item()
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker is sent the paths and opens them itself: a query plan does not travel well."""
        return self.reopen, ()

    def select(self, positions: Sequence[int]) -> "Sheet":
        columns = [pl.nth(old).alias(str(new)) for new, old in enumerate(positions)]
        names = [self.names[position] for position in positions]
        return self._through(lambda frame: frame.select(columns), names)

    def with_constants(self, constants: Mapping[str, str | None]) -> "Sheet":
        if not (new := {name: value for name, value in constants.items() if name not in self.names}):
            return self
        columns = [pl.lit(value, pl.String).alias(f"\0{index}") for index, value in enumerate(new.values())]
        return self._through(lambda frame: frame.with_columns(columns), [*self.names, *new])

    def _through(self, step: Callable[[pl.LazyFrame], pl.LazyFrame], names: Sequence[str]) -> "Sheet":
        rescue = self.rescue
        return replace(self, names=names, frame=step(self.frame), rescue=rescue and (lambda: step(rescue())))


def scanned(scan: pl.LazyFrame, label: str, by_pyarrow: Callable[[], Sheet] | None) -> Sheet:
    """A file that carries its own types, without pandas' index. What polars cannot decode, pyarrow may."""
    try:
        sheet = replace(Sheet.of(scan, label), rescue=by_pyarrow and cache(lambda: by_pyarrow().frame))
    except POLARS_ERRORS:
        if by_pyarrow is None:
            raise
        sheet = by_pyarrow()
    kept = [position for position, name in enumerate(sheet.names) if name != PANDAS_INDEX]
    return sheet if len(kept) == len(sheet.names) else sheet.select(kept)


@contextmanager
def explained(label: str) -> Iterator[None]:
    """Decoders raise errors of many unrelated classes; to the user they all mean the same."""
    try:
        with scratch_errors():
            yield
    except (GcorError, MemoryError):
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


def stack(sheets: Sequence[Sheet]) -> Sheet:
    """One table from several, whose columns match by name."""
    first = sheets[0]
    if len(sheets) == 1:
        return first
    aligned = [_in_order_of(first, sheet) for sheet in sheets]

    def rescue() -> pl.LazyFrame:
        frames = [sheet.rescue() if sheet.rescue else sheet.frame for sheet in aligned]
        return _concatenate(aligned, frames)

    return Sheet(
        label=f"{first.label} and {len(sheets) - 1:,} more",
        names=first.names,
        frame=_concatenate(aligned, [sheet.frame for sheet in aligned]),
        rows=sum(sheet.rows for sheet in sheets),
        notes=[f"{sheet.label}: {note}" for sheet in sheets for note in sheet.notes],
        rescue=cache(rescue),
    )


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


def _concatenate(sheets: Sequence[Sheet], frames: Sequence[pl.LazyFrame]) -> pl.LazyFrame:
    """A column whose type differs between files becomes text, and is typed again as a whole."""
    types_by_file = [frame.collect_schema().dtypes() for frame in frames]
    as_text = []
    for position, types in enumerate(zip(*types_by_file, strict=True)):
        known = [dtype for dtype in types if dtype != pl.Null]
        if len(set(known)) < 2 or all(dtype.is_numeric() for dtype in known):
            continue
        if all(dtype.is_nested() for dtype in known):
            as_text.append(pl.struct(nested=pl.nth(position).is_null()).alias(str(position)))
        elif odd := [sheet.label for sheet, dtype in zip(sheets, types, strict=True) if dtype.is_nested()]:
            raise GcorError(f"{sheets[0].names[position]!r} is nested in {odd[0]} but not in every file.")
        else:
            as_text.append(pl.nth(position).cast(pl.String))
    return pl.concat([frame.with_columns(as_text) for frame in frames], how="vertical_relaxed")
