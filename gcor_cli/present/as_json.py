"""JSON, at full precision, with names exactly as they are. A long list has an item on each line."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.core.result import Document
from gcor_cli.engine.run import Run
from gcor_cli.present import class_of, notes
from gcor_cli.present.text import in_flags
lazy from gcor_cli.gate.baseline import file

SCHEMA = 1
# JSON allows these as they are, but a terminal would act on them.
RAW_CONTROLS = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
CHUNK_CELLS = 2**18


def render(result: Any) -> Iterator[bytes]:
    # A baseline spells its own file.
    for text in (
        file.lines(result)
        if class_of(result) == "Baseline"
        else _object(_run(result.run) | result.document())
    ):
        yield (text if text.isascii() else RAW_CONTROLS.sub(_escape, text)).encode()


def _run(run: Run) -> Document:
    return {
        "schema": SCHEMA,
        **run.of_its_rows(),
        **{name: getattr(run.method, name) for name in ("missing", "estimator", "cell_size", "min_support")},
        **{name: getattr(run.reading, name) for name in ("where", "sample", "seed")},
        **{name: getattr(run.method, name) for name in ("count", "weight", "given")},
        "design": {"time": run.design.time, "unit": run.design.unit, "copies": run.design.has_copies},
        "notes": [in_flags(note) for note in run.notes],
    }


def _records(table: pl.DataFrame) -> Iterator[list[str]]:
    for rows in notes.respelt(table).iter_slices(CHUNK_CELLS // table.width):
        yield rows.write_ndjson().removesuffix("\n").split("\n")


def _rows(values: Floats | Ints) -> Iterator[list[str]]:
    step = max(1, CHUNK_CELLS // values.shape[1])
    for start in range(0, len(values), step):
        # polars prints floats many times faster than the json module, and NaN as null.
        for lines in _records(pl.DataFrame({"row": values[start : start + step]})):
            yield [line.removeprefix('{"row":').removesuffix("}") for line in lines]


def _object(members: Document) -> Iterator[str]:
    for index, (name, value) in enumerate(members.items()):
        yield f'{"," if index else "{"}\n  "{name}": '
        if isinstance(value, pl.DataFrame | np.ndarray):
            yield from _array(_records(value) if isinstance(value, pl.DataFrame) else _rows(value))
        elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
            yield from _array([_inline(item)] for item in value)
        else:
            yield _inline(value)
    yield "\n}\n"


def _inline(value: object) -> str:
    def plain(own: pl.DataFrame | Floats) -> object:
        return json.loads("".join(_array(_records(own) if isinstance(own, pl.DataFrame) else _rows(own))))

    return json.dumps(value, ensure_ascii=False, allow_nan=False, default=plain)


def _array(chunks: Iterable[list[str]]) -> Iterator[str]:
    opening = "["
    for items in chunks:
        yield f"{opening}\n    " + ",\n    ".join(items)
        opening = ","
    yield "[]" if opening == "[" else "\n  ]"


def _escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"
