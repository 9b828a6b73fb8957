"""Markdown, in GitHub's dialect."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import singledispatch
from math import isnan

import polars as pl

from gcor_cli.present import Screen, findings, notes
from gcor_cli.present.text import number, printable
from gcor_cli.results import Columns, Diff, Explanation, Groups, Matrix, Pairs, Run, Verdict

# An underscore within a word is no emphasis, and names are full of them.
MARKUP = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=[\w/])|(?<=www)\.")


def render(result: object, screen: Screen) -> Iterator[bytes]:
    return (f"{line}\n".encode() for line in lines(result))


@singledispatch
def lines(result: object) -> Iterator[str]:
    raise NotImplementedError(type(result))


@lines.register
def _matrix(matrix: Matrix) -> Iterator[str]:
    rows = (
        [
            _text(name),
            *(_cell(value) + "†" * thin for value, thin in zip(values.tolist(), marks.tolist(), strict=True)),
        ]
        for name, values, marks in zip(matrix.columns, matrix.values, matrix.is_thin, strict=True)
    )
    yield from _table(
        [notes.matrix_heading(matrix), *matrix.columns], [False] + [True] * len(matrix.columns), rows
    )
    legend = [f"† thin: {notes.thin_meaning(matrix.estimator)}."] if matrix.is_thin.any() else []
    yield from _footer(matrix.run, legend)


@lines.register
def _pairs(pairs: Pairs) -> Iterator[str]:
    yield from _frame(pairs.table)
    yield from _footer(pairs.run, [f"{notes.pairs_heading(pairs)}."])


@lines.register
def _columns(columns: Columns) -> Iterator[str]:
    yield from _frame(columns.table.drop("histogram"))
    yield from _footer(columns.run, [])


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
        **notes.explanation_tables(explanation),
    }
    for index, (title, (titles, rows)) in enumerate(tables.items()):
        yield from ([""] if index else []) + [f"### {_text(title)}", ""]
        is_numeric = [title not in notes.LABEL_TITLES for title in titles]
        yield from _table(titles, is_numeric, ([_text(cell) for cell in row] for row in rows))
    yield from _footer(explanation.run, notes.pair_remarks(explanation))


@lines.register
def _verdict(verdict: Verdict) -> Iterator[str]:
    yield f"**{findings.verdict_line(verdict)}**"
    if verdict.findings:
        yield ""
        yield from _frame(findings.findings_table(verdict))
    yield from _footer(verdict.run, [])


@lines.register
def _diff(diff: Diff) -> Iterator[str]:
    yield from _frame(findings.changes_table(diff))
    yield from _footer(diff.run, findings.diff_summary(diff))


@lines.register
def _groups(groups: Groups) -> Iterator[str]:
    yield from _frame(groups.to_polars())
    yield from _footer(groups.run, [f"{notes.groups_heading(groups)}."])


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
