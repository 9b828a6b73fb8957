"""Markdown, in GitHub's dialect."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import singledispatch
from math import isnan
from typing import Any

import polars as pl

from gcor_cli.analyses.explain import Explanation
from gcor_cli.analyses.matrix import Matrix
from gcor_cli.engine.run import Run
from gcor_cli.gate.results import Diff, Verdict
from gcor_cli.present import findings, notes
from gcor_cli.present.text import number, printable

# An underscore within a word is no emphasis, and names are full of them.
MARKUP = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=[\w/])|(?<=www)\.")


def render(result: object) -> Iterator[bytes]:
    return (f"{line}\n".encode() for line in lines(result))


@singledispatch
def lines(result: Any) -> Iterator[str]:
    yield from _frame(notes.respelt(result.as_rows()))
    remarks = (
        findings.diff_summary(result)
        if isinstance(result, Diff)
        else [f"{result.heading()}.", *result.remarks()]
    )
    yield from _footer(result.run, remarks)


@lines.register
def _matrix(matrix: Matrix) -> Iterator[str]:
    rows = (
        [
            _text(name),
            *(_cell(value) + "†" * thin for value, thin in zip(values.tolist(), marks.tolist(), strict=True)),
        ]
        for name, values, marks in zip(matrix.columns, matrix.values, matrix.is_thin, strict=True)
    )
    yield from _table([matrix.title, *matrix.columns], [False] + [True] * len(matrix.columns), rows)
    legend = [f"†: {matrix.thin_meaning}."] if matrix.is_thin.any() else []
    yield from _footer(matrix.run, legend)


@lines.register
def _explanation(explanation: Explanation) -> Iterator[str]:
    grid, pair = explanation.overview, explanation.pair
    counts = [
        [label, *(f"{count:,}" for count in row)]
        for label, row in zip(grid.x_labels, grid.counts, strict=True)
    ]
    tables = {
        f"x: {pair['x']}, y: {pair['y']}": notes.score_table(explanation),
        "Rows in each cell": (["x", *grid.y_labels], counts),
        **({"Seen in other ways": views} if (views := notes.view_table(explanation)) else {}),
        **notes.explanation_tables(explanation),
    }
    for index, (title, (titles, rows)) in enumerate(tables.items()):
        yield from ([""] if index else []) + [f"### {_text(title)}", ""]
        is_numeric = [title not in notes.LABEL_TITLES for title in titles]
        yield from _table(titles, is_numeric, ([_text(cell) for cell in row] for row in rows))
    yield from _footer(explanation.run, notes.pair_remarks(replace(explanation, is_detailed=True)))


@lines.register
def _verdict(verdict: Verdict) -> Iterator[str]:
    yield f"**{findings.verdict_line(verdict)}**"
    if verdict.findings:
        yield ""
        yield from _frame(verdict.as_rows())
    yield from _footer(verdict.run, [])


def _frame(table: pl.DataFrame) -> Iterator[str]:
    rows = ([_cell(value) for value in row] for row in table.iter_rows())
    return _table(table.columns, [dtype.is_numeric() for dtype in table.dtypes], rows)


def _table(names: Sequence[str], is_numeric: Sequence[bool], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    yield f"| {' | '.join(map(_text, names))} |"
    yield f"|{'|'.join('--:' if right else '---' for right in is_numeric)}|"
    yield from (f"| {' | '.join(row)} |" for row in rows)


def _footer(run: Run, remarks: Sequence[str]) -> Iterator[str]:
    yield ""
    yield from (f"- {_text(note)}" for note in [notes.summary(run), *remarks, *notes.run_notes(run)])


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if isnan(value) else number(value)
    if isinstance(value, list):
        return _text("; ".join(value))
    return "" if value is None else _text(str(value))


def _text(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", printable(text))
