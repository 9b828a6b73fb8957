"""JSON Lines, by Python's parser: it takes NaN and mixed types, and builds no schema of what is nested."""

from collections.abc import Iterable, Iterator
from typing import Any

from gcor_cli.core.errors import GcorError
from gcor_cli.core.limits import MAX_LINE_BYTES
from gcor_cli.read.batches import OBJECT_BYTES, Batch, batch_bytes, from_objects
from gcor_cli.read.body import Chosen, side_by_side
from gcor_cli.read.sheet import Sheet, Workspace, require_width
from gcor_cli.read.sources.files import File
from gcor_cli.read.stacked import stacked

NAME = "JSON Lines"
SIGNATURES: tuple[bytes, ...] = (b'{"', b'\xef\xbb\xbf{"')
EXTENSIONS: tuple[str, ...] = (".jsonl", ".ndjson", ".json")

Record = dict[str, Any]


def read(file: File, workspace: Workspace) -> Sheet:
    names: dict[str, None] = {}
    parts = []
    for keys, records in _batches(_records(file, workspace), batch_bytes(workspace.executor)):
        names |= dict.fromkeys(keys)
        require_width(file.label, len(names))
        # A last column of nothing gives rows even to a batch of empty records.
        columns = [from_objects([record.get(key) for record in records]) for key in [*keys, None]]  # type: ignore[arg-type]
        parts.append(
            ({key: at for at, key in enumerate(keys)}, Batch(side_by_side(columns), workspace.executor))
        )
    if not names:
        raise GcorError(f"{file.label} is empty.")
    bodies = [Chosen(batch, [positions.get(name) for name in names]) for positions, batch in parts]
    return Sheet.of(file.label, names, stacked(bodies))


def _records(file: File, workspace: Workspace) -> Iterator[tuple[Record, int]]:
    """Each with the length of its line."""
    from json import JSONDecodeError, loads

    with file.path.open(encoding=workspace.reading.encoding or "utf-8") as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_BYTES), ""), start=1):
            if not (line := line.lstrip("\ufeff").strip()):
                continue
            if number == 1 and (line == "{" or line.startswith("[")):
                raise GcorError(
                    f"{file.label} is one JSON document, and a table needs a record on each line: jq -c '.[]'"
                )
            try:
                record = loads(line)
            except JSONDecodeError as error:
                is_long = len(line) >= MAX_LINE_BYTES - 1
                problem = (
                    f"is over {MAX_LINE_BYTES >> 20} MB long" if is_long else f"is not JSON ({error.msg})"
                )
                raise _bad_line(file, number, problem) from error
            except RecursionError as error:
                raise _bad_line(file, number, "is nested too deeply") from error
            if not isinstance(record, dict):
                raise _bad_line(file, number, "is not an object")
            if "[" in line or line.count("{") > 1:
                record = {
                    key: () if isinstance(value, list | dict) else value for key, value in record.items()
                }
            yield record, len(line)


def _batches(records: Iterable[tuple[Record, int]], limit: int) -> Iterator[tuple[list[str], list[Record]]]:
    """Each with the keys that it has. A key that only some records have is a cell in all of them."""
    keys: Record = {}
    batch, text = [], 0
    for record, length in records:
        batch.append(record)
        keys.update(record)
        if (text := text + length) + OBJECT_BYTES * len(keys) * len(batch) > 2 * limit:
            yield list(keys), batch
            keys, batch, text = {}, [], 0
    if batch:
        yield list(keys), batch


def _bad_line(file: File, number: int, problem: str) -> GcorError:
    return GcorError(f"Cannot read {file.label} as {NAME}: line {number:,} {problem}.")
