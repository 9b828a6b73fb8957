"""JSON, at full precision, with names exactly as they are. A long list has an item on each line."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import singledispatch
from typing import Any

import polars as pl

from gcor_cli.analyses.by_group import ByGroup
from gcor_cli.analyses.columns import Columns
from gcor_cli.analyses.explain import Explanation
from gcor_cli.analyses.groups import Groups
from gcor_cli.analyses.matrix import Matrix
from gcor_cli.analyses.pairs import Pairs
from gcor_cli.analyses.select import Selection
from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.engine.run import Run
from gcor_cli.gate.results import Diff, Verdict
from gcor_cli.present import class_of, findings, notes
from gcor_cli.present.text import in_flags
lazy from gcor_cli.gate.baseline import file

SCHEMA = 1
# JSON allows these as they are, but a terminal would act on them.
RAW_CONTROLS = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
CHUNK_CELLS = 2**18
OF_EACH_GROUP = ("n", "k", "scan", "skipped", "constant")

Document = dict[str, object]


def render(result: Any) -> Iterator[bytes]:
    # A baseline spells its own file.
    for text in file.lines(result) if class_of(result) == "Baseline" else _object(document(result)):
        yield (text if text.isascii() else RAW_CONTROLS.sub(_escape, text)).encode()


@singledispatch
def document(result: object) -> Document:
    raise NotImplementedError(type(result))


@document.register
def _matrix(matrix: Matrix) -> Document:
    return {
        **_run(matrix.run),
        "measure": matrix.measure,
        "columns": matrix.columns,
        "matrix": _rows(matrix.values),
        "thin": matrix.thin,
        "top_pairs": _records(matrix.top_pairs.table) if matrix.top_pairs else [],
    }


@document.register
def _pairs(pairs: Pairs) -> Document:
    return {**_run(pairs.run), "target": pairs.target, "total": pairs.total, "pairs": _records(pairs.table)}


@document.register
def _columns(columns: Columns) -> Document:
    return {**_run(columns.run), "columns": _records(notes.columns_table(columns))}


@document.register
def _explanation(explanation: Explanation) -> Document:
    return {
        **_run(explanation.run),
        **explanation.pair,
        "measures": explanation.measures,
        "published": explanation.published,
        "chance": explanation.chance,
        "without_missing": explanation.without_missing,
        "r_squared": explanation.r_squared,
        "mse": explanation.mse,
        "x_labels": explanation.grid.x_labels,
        "y_labels": explanation.grid.y_labels,
        "counts": _rows(explanation.grid.counts),
        "cells": _records(explanation.cells),
        "across_k": _records(explanation.across_k),
    }


@document.register
def _of_the_gate(result: Verdict | Diff) -> Document:
    members = findings.members(result).items()
    return _run(result.run) | {name: _items(own) if isinstance(own, list) else own for name, own in members}


@document.register
def _groups(groups: Groups) -> Document:
    listed = ({"columns": [*group.keep, *group.drop], **asdict(group)} for group in groups.groups)
    return {**_run(groups.run), "min": groups.least, "groups": _items(listed), "drop": groups.drop}


@document.register
def _selection(selection: Selection) -> Document:
    steps = _records(selection.to_polars())
    return {**_run(selection.run), "target": selection.target, "selected": selection.selected, "steps": steps}


@document.register(ByGroup)
def _by_group(result: ByGroup[Any]) -> Document:
    """Lists of records are joined, with the group in each record. The rest stays with its group."""
    answers = result.groups
    common = _run(result.run)
    joined = {Pairs: "pairs", Columns: "columns", Selection: "steps"}.get(type(next(iter(answers.values()))))
    records, groups = [], []
    for label, answer in answers.items():
        own = json.loads("".join(_object(document(answer))))
        records += [{"group": label, **record} for record in own.pop(joined, [])]
        kept = {name: own[name] for name in own if name in OF_EACH_GROUP or name not in common}
        groups.append({"group": label, **kept})
    contrasts = _items(map(asdict, result.contrasts))
    return {**common, "by": result.by, "groups": _items(groups), "contrasts": contrasts} | (
        {joined: _items(records)} if joined else {}
    )


def _items(items: Iterable[object]) -> Iterator[list[str]]:
    return ([json.dumps(item, ensure_ascii=False, allow_nan=False)] for item in items)


def _run(run: Run) -> Document:
    return {
        "schema": SCHEMA,
        "n": run.n,
        "k": run.k,
        "scan": run.ladder if run.method.k == "scan" else None,
        **{name: getattr(run.method, name) for name in ("missing", "estimator", "cell_size", "min_support")},
        **{name: getattr(run.reading, name) for name in ("where", "sample", "seed")},
        **{name: getattr(run.method, name) for name in ("count", "weight", "given")},
        "skipped": [asdict(skipped) for skipped in run.skipped],
        "constant": run.constant,
        "notes": [in_flags(note) for note in run.notes],
    }


def _records(table: pl.DataFrame) -> Iterator[list[str]]:
    for rows in table.iter_slices(CHUNK_CELLS // table.width):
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
        if isinstance(value, Iterator):
            yield from _array(value)
        else:
            yield json.dumps(value, ensure_ascii=False, allow_nan=False)
    yield "\n}\n"


def _array(chunks: Iterable[list[str]]) -> Iterator[str]:
    opening = "["
    for items in chunks:
        yield f"{opening}\n    " + ",\n    ".join(items)
        opening = ","
    yield "[]" if opening == "[" else "\n  ]"


def _escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"
