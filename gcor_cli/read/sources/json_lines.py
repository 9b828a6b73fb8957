"""JSON Lines. Python's parser takes NaN and mixed types, and builds no schema of what is nested.

pyarrow's is four times as fast. It reads each block that holds only the keys and types already seen.
"""

from collections.abc import Iterable, Iterator, Mapping
from io import BytesIO
from typing import Any
lazy from json import JSONDecodeError, loads

import polars as pl
lazy import pyarrow as pa
lazy from pyarrow import json

from gcor_cli.core.errors import GcorError, NoRowsError
from gcor_cli.core.limits import MAX_LINE_BYTES
from gcor_cli.read.batches import CELL_BYTES, OBJECT_BYTES, Batch, batch_bytes, from_objects
from gcor_cli.read.body import Chosen, is_nested, side_by_side
from gcor_cli.read.sheet import Sheet, Workspace, require_width
from gcor_cli.read.sources.files import File
from gcor_cli.read.stacked import stacked
from gcor_cli.read.unify import EXACT_FLOATS

NAME = "JSON Lines"
SIGNATURES: tuple[bytes, ...] = (b'{"', b'\xef\xbb\xbf{"')
EXTENSIONS: tuple[str, ...] = (".jsonl", ".ndjson", ".json")

# Python reads this much in the time that pyarrow takes to load.
FIRST_BLOCK = 2**20

Record = dict[str, Any]


def read(file: File, workspace: Workspace) -> Sheet:
    types: dict[str, pl.DataType] = {}
    parts, limit, lines_above = [], batch_bytes(workspace.executor), 0
    for block in _blocks(file, workspace, limit // 16):
        if (known := _as_before(block, types, limit)) is not None:
            batches: Iterable[tuple[list[str], pl.DataFrame]] = [(list(types), known)]
        else:
            batches = _batches(_records(file, block.split("\n"), lines_above), limit)
        for keys, frame in batches:
            for key, dtype in zip(keys, frame.dtypes, strict=False):
                # Whole numbers fit a column of floats.
                if types.get(key, pl.Null) == pl.Null or dtype not in (pl.Null, pl.Int64):
                    types[key] = dtype
            require_width(file.label, len(types))
            parts.append(({key: at for at, key in enumerate(keys)}, Batch(frame, workspace.executor)))
        lines_above += block.count("\n")
    if not types:
        raise NoRowsError(f"{file.label} is empty.")
    bodies = [Chosen(batch, [positions.get(name) for name in types]) for positions, batch in parts]
    return Sheet.of(file.label, types, stacked(bodies))


def _blocks(file: File, workspace: Workspace, size: int) -> Iterator[str]:
    """Each ends with a line, unless that is too long."""
    with file.path.open(encoding=workspace.reading.encoding or "utf-8") as text:
        block = text.read(min(size, FIRST_BLOCK))
        while block:
            yield block + text.readline(MAX_LINE_BYTES)
            block = text.read(size)


def _as_before(block: str, types: Mapping[str, pl.DataType], limit: int) -> pl.DataFrame | None:
    """None unless each line is one record of these types, and Python would read the same values."""
    if not types or any(is_nested(dtype) or dtype == pl.Int128 for dtype in types.values()):
        return None
    rows = block.count("\n", 0, -1) + 1
    if block[0] != "{" or block.count("\n{") + 1 < rows or CELL_BYTES * rows * len(types) > limit:
        return None
    schema = pl.DataFrame(schema=types).to_arrow(compat_level=pl.CompatLevel.oldest()).schema
    options = json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
    try:
        table = json.read_json(BytesIO(block.encode()), parse_options=options)
    except pa.ArrowException:
        return None
    frame = side_by_side([pl.Series(values).rechunk() for values in table.columns])
    is_rounded = pl.any_horizontal(False, (pl.col(pl.Float64).abs().max() >= EXACT_FLOATS))
    return frame if frame.height == rows and not frame.select(is_rounded).item() else None


def _records(file: File, lines: Iterable[str], lines_above: int) -> Iterator[tuple[Record, int]]:
    """Each with the length of its line."""
    for number, text in enumerate(lines, start=lines_above + 1):
        if not (line := text.lstrip("\ufeff").strip()):
            continue
        if number == 1 and (line == "{" or line.startswith("[")):
            raise GcorError(
                f"{file.label} is one JSON document, and a table needs a record on each line: jq -c '.[]'"
            )
        if len(text) >= MAX_LINE_BYTES:
            raise _bad_line(file, number, f"is over {MAX_LINE_BYTES >> 20} MB long")
        try:
            record = loads(line)
        except JSONDecodeError as error:
            raise _bad_line(file, number, f"is not JSON ({error.msg})") from error
        except RecursionError as error:
            raise _bad_line(file, number, "is nested too deeply") from error
        if not isinstance(record, dict):
            raise _bad_line(file, number, "is not an object")
        if "[" in line or line.count("{") > 1:
            record = {key: () if type(value) in (list, dict) else value for key, value in record.items()}
        yield record, len(line)


def _batches(records: Iterable[tuple[Record, int]], limit: int) -> Iterator[tuple[list[str], pl.DataFrame]]:
    """Each with the keys that it has. A key that only some records have is a cell in all of them."""
    keys: Record = {}
    batch, text = [], 0
    for record, length in records:
        batch.append(record)
        keys.update(record)
        if (text := text + length) + OBJECT_BYTES * len(keys) * len(batch) > 2 * limit:
            yield list(keys), _frame(keys, batch)
            keys, batch, text = {}, [], 0
    if batch:
        yield list(keys), _frame(keys, batch)


def _frame(keys: Iterable[str], records: list[Record]) -> pl.DataFrame:
    columns = [from_objects([record.get(key) for record in records]) for key in keys]
    # A column of nothing gives rows even to a batch of empty records.
    return side_by_side(columns or [pl.Series([None] * len(records))])


def _bad_line(file: File, number: int, problem: str) -> GcorError:
    return GcorError(f"Cannot read {file.label} as {NAME}: line {number:,} {problem}.")
